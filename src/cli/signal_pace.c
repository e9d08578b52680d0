#include "cli/signal_pace.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/thread.h"

#define SECOND_US INT64_C(1000000)

/* Rows that are later than this are left out: a burst of them would all show the same moment. */
#define LATEST_US SECOND_US

int64_t signal_pace_now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND_US + now.tv_nsec / 1000;
}

static bool is_gone(pid_t pid)
{
    return pid && kill(pid, 0) < 0 && errno == ESRCH;
}

int signal_pace_open(struct signal_pace *pace, struct error *err)
{
    pace->pid_fd = pace->stop_flag = -1;
    if (is_gone(pace->pid))
        return error_set(err, "there is no process %d", (int)pace->pid);
#ifdef SYS_pidfd_open
    /* Before Linux 5.3 this fails, and the process is looked for at each row. */
    if (pace->pid)
        pace->pid_fd = (int)syscall(SYS_pidfd_open, pace->pid, 0);
#endif
    return 0;
}

void signal_pace_start(struct signal_pace *pace)
{
    pace->start_us = signal_pace_now_us();
    pace->stop_flag = flag_create_for_signals();
    /* A reader such as head may leave early, which is no news. */
    signal(SIGPIPE, SIG_DFL);
}

static void skip_overdue(struct signal_pace *pace)
{
    const int64_t elapsed_us = signal_pace_now_us() - pace->start_us;
    const int64_t latest_tick = elapsed_us / pace->period_us;

    if (elapsed_us - pace->tick * pace->period_us <= LATEST_US || latest_tick == pace->tick)
        return;
    pace->tick = latest_tick;
    if (!pace->warned)
        log_line("warning: the session has fallen behind, and leaves out the rows that it missed");
    pace->warned = true;
}

bool signal_pace_wait(struct signal_pace *pace)
{
    struct pollfd ends[] = { { pace->stop_flag, POLLIN, 0 }, { pace->pid_fd, POLLIN, 0 } };
    int64_t left_us;

    pace->tick++;
    skip_overdue(pace);
    if (pace->length_us >= 0 && pace->tick * pace->period_us > pace->length_us)
        return false;
    /* Each row is timed from the first, so that delays do not add up. */
    do {
        left_us = max64(pace->start_us + pace->tick * pace->period_us - signal_pace_now_us(), 0);
        if (ppoll(ends, 2, &(struct timespec){ left_us / SECOND_US, left_us % SECOND_US * 1000 },
                  NULL) > 0)
            return false;
    } while (left_us);
    return !is_gone(pace->pid);
}

void signal_pace_close(struct signal_pace *pace)
{
    if (pace->pid_fd >= 0)
        close(pace->pid_fd);
    if (pace->stop_flag >= 0)
        close(pace->stop_flag);
}
