#include "base/thread.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "base/number.h"

pthread_t thread_start(void *(*run)(void *context), void *context)
{
    pthread_t thread;

    errno = pthread_create(&thread, NULL, run, context);
    if (errno) {
        perror("cannot start a thread");
        abort();
    }
    return thread;
}

static int checked(int fd)
{
    if (fd < 0) {
        perror("cannot create an event descriptor");
        abort();
    }
    return fd;
}

int flag_create(void)
{
    return checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

static int create_for_signals(bool with_hangup)
{
    sigset_t signals;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (with_hangup)
        sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* Nobody reads it, so the signal stays pending and every thread sees it. */
    return checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

int flag_create_for_signals(void)
{
    return create_for_signals(false);
}

int flag_create_for_signals_or_hangup(void)
{
    struct sigaction action;

    /* A signal that is blocked is delivered to the descriptor even if it is ignored. */
    return create_for_signals(sigaction(SIGHUP, NULL, &action) == 0 &&
                              action.sa_handler != SIG_IGN);
}

void flag_raise(int flag)
{
    eventfd_write(flag, 1);
}

void flag_lower(int flag)
{
    eventfd_t count;

    eventfd_read(flag, &count);
}

bool flag_wait(int flag, int64_t timeout_ms)
{
    struct pollfd wanted = { .fd = flag, .events = POLLIN };
    int ready;

    do {
        ready = poll(&wanted, 1, (int)min64(max64(timeout_ms, 0), INT_MAX));
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}
