#include "cli/signal_child.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "model/options.h"

#define WAIT_STEP_MS 100

/* As libsweat(3) has it. */
#define LONGEST_FIRST_WAIT_MS (31 * SECOND_MS)

/* The request points only to constants, which are at the same place in the child. */
struct message {
    enum signal_action action;
    struct signal_request request;
    double value;
    int result;
    struct error err;
};

static int perform(struct sweat *sweat, struct message *message)
{
    const char *name = message->request.name;
    const enum sweat_domain domain = message->request.domain;
    const int index = message->request.index;

    switch (message->action) {
    case ACTION_COUNT_DOMAIN:
        return sweat_domain_count(sweat, domain);
    case ACTION_PUSH:
        return sweat_push_signal(sweat, name, domain, index);
    case ACTION_READ_BATCH:
        return sweat_read_batch(sweat);
    case ACTION_SAMPLE:
        return sweat_sample(sweat, index, &message->value);
    case ACTION_READ:
        return sweat_read_signal(sweat, name, domain, index, &message->value);
    case ACTION_WRITE:
        return sweat_write_control(sweat, name, domain, index, message->value);
    case ACTION_RESET:
        return sweat_reset_control(sweat, name, domain, index);
    default:
        return sweat_keep_control(sweat, name);
    }
}

static _Noreturn void serve(int fd)
{
    const int null = open("/dev/null", O_RDWR);
    struct sweat *sweat = sweat_open();
    struct message message;

    /* A child that lingers in the kernel must not keep the reader of a pipe waiting. */
    for (int standard = 0; standard <= STDERR_FILENO; standard++) {
        if (standard != fd)
            dup2(null, standard);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* These may come to the whole process group, and the parent decides when to end. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    while (recv(fd, &message, sizeof(message), 0) == sizeof(message)) {
        message.result = sweat ? perform(sweat, &message) : SWEAT_ERROR_MEMORY;
        if (message.result < 0)
            error_format(&message.err, "%s", sweat_error_message(sweat));
        send(fd, &message, sizeof(message), MSG_NOSIGNAL);
    }
    sweat_close(sweat);
    _exit(EXIT_SUCCESS);
}

struct signal_child signal_child_start(const struct settings *settings)
{
    const int64_t deadline_ms = settings->agent.driver_deadline_ms;
    struct signal_child child = { -1, -1, deadline_ms, 2 * deadline_ms, { "" } };
    int fds[2] = { -1, -1 };

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) == 0)
        child.pid = fork();
    if (child.pid == 0) {
        close(fds[0]);
        serve(fds[1]);
    }
    if (child.pid < 0) {
        error_format(&child.err, "cannot start a process: %s", strerror(errno));
        close(fds[0]);
    } else {
        child.fd = fds[0];
    }
    close(fds[1]);
    return child;
}

void signal_child_expect(struct signal_child *child, const struct sweat_signal_info *info)
{
    const struct signal_request rate = { .name = "DCGM::FIELD_UPDATE_RATE" };
    double period_s = 0;

    if (signal_is_of_dcgm(info) && !info->is_control &&
        signal_child_call(child, ACTION_READ, &rate, &period_s) == 0)
        child->grace_ms = 2 * child->deadline_ms +
                          min64((int64_t)((period_s + 1) * SECOND_MS), LONGEST_FIRST_WAIT_MS);
}

/* One that hangs may never die, so only one that has closed its socket is waited for. */
static void let_go(struct signal_child *child, bool hangs)
{
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, hangs ? WNOHANG : 0);
    close(child->fd);
    child->fd = -1;
}

/* It counts short waits, so that the time that a job spends suspended is no hang. */
static bool answers_within(const struct signal_child *child, int64_t limit_ms)
{
    for (int64_t waited_ms = 0; waited_ms < limit_ms; waited_ms += WAIT_STEP_MS) {
        if (flag_wait(child->fd, WAIT_STEP_MS))
            return true;
    }
    return false;
}

static int exchange(struct signal_child *child, struct message *message)
{
    const int64_t limit_ms = child->deadline_ms + child->grace_ms;
    const bool sent = send(child->fd, message, sizeof(*message), MSG_NOSIGNAL) > 0;

    if (sent && !answers_within(child, limit_ms)) {
        let_go(child, true);
        return error_set(&child->err,
                         "the driver or nv-hostengine has not answered for %s; a GPU may be hung "
                         "(the limit is driver_deadline under [agent])",
                         clock_duration_label(limit_ms / SECOND_MS).text);
    }
    if (!sent || recv(child->fd, message, sizeof(*message), 0) != sizeof(*message)) {
        let_go(child, false);
        return error_set(&child->err, "the process that calls the driver has died");
    }
    return 0;
}

int signal_child_call(struct signal_child *child, enum signal_action action,
                      const struct signal_request *request, double *value)
{
    struct message message = { .action = action, .value = action == ACTION_WRITE ? *value : NAN };

    if (request)
        message.request = *request;
    if (value)
        *value = NAN;
    if (child->fd < 0 || exchange(child, &message) < 0)
        return SWEAT_ERROR_FAILED;
    if (value)
        *value = message.value;
    if (message.result < 0)
        child->err = message.err;
    return message.result;
}

int signal_child_report(const struct signal_child *child, int result, const char *subject)
{
    log_line("%s%s%s", subject ? subject : "", subject ? ": " : "", child->err.message);
    return result == SWEAT_ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}

void signal_child_stop(struct signal_child *child)
{
    if (child->fd < 0)
        return;
    /* It ends its watch, and exits. */
    shutdown(child->fd, SHUT_WR);
    let_go(child, !answers_within(child, child->deadline_ms));
}
