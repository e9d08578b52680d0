/* sweat run. This process only stands between the caller and the command: a child records. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "cli/cli.h"
#include "cli/run_command.h"
#include "cli/run_record.h"

/* A file system that hangs holds up the command's start, and the exit, no longer than this. */
#define START_WAIT_MS (5 * SECOND_MS)
#define SILENCE_MS (2 * MINUTE_MS)

/* A signal this soon after the command's end is the one that ended it. */
#define ECHO_MS 300

static const struct option_spec flags[] = {
    { "output", 'o', "FILE", NULL, "record to FILE, or into this folder" },
    { "json", 0, NULL, NULL, "print the report as one line of JSON" },
    { "dcgm", 0, NULL, "agent.dcgm", "take profiling counters from DCGM too" },
    { "sysroot", 0, "DIR", "agent.sysroot", "read /proc and /sys under DIR" },
    { "follow", 0, "ID", NULL, "record for a sweat run on another node, until stdin ends" },
    { 0 },
};

struct recorder {
    pid_t pid;
    int fd; /* -1 for none */
};

/* A file must not take the place of a closed stderr. The command finds them closed still. */
static void hold_standard_descriptors(void)
{
    int fd;

    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

static struct recorder start_recorder(struct run_place *place, const struct options *options)
{
    int pair[2] = { -1, -1 };
    const pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0 ? -1 : fork();

    if (pid == 0) {
        close(pair[0]);
        run_record(place, options, pair[1]);
        exit(EXIT_SUCCESS);
    }
    if (pid < 0) {
        log_line("cannot start the recorder: %s; the command runs unrecorded", strerror(errno));
        close(pair[0]);
        pair[0] = -1;
    }
    close(pair[1]);
    if (pid > 0)
        flag_wait(pair[0], START_WAIT_MS);
    return (struct recorder){ pid, pair[0] };
}

static void tell(struct recorder recorder, pid_t pid, int64_t end_ms, int status)
{
    const struct run_news news = { pid, end_ms, status };

    send(recorder.fd, &news, sizeof(news), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* The signals must be blocked. */
static int watch_signals(bool interrupts_too)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    if (interrupts_too)
        sigaddset(&signals, SIGINT);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Whoever does not want to wait for the report can interrupt it. */
static void await_recorder(struct recorder recorder)
{
    const int64_t began_ms = clock_steady_ms();
    struct pollfd fds[] = { { recorder.fd, POLLIN, 0 }, { watch_signals(true), POLLIN, 0 } };
    struct signalfd_siginfo data;
    int status;

    while (recorder.pid > 0) {
        const int ready = poll(fds, COUNT_OF(fds), (int)SILENCE_MS);

        if (!ready || (fds[1].revents && read(fds[1].fd, &data, sizeof(data)) > 0 &&
                       clock_steady_ms() - began_ms > ECHO_MS)) {
            log_line("not waiting for the report; 'sweat explain' gives it from the recording");
            kill(recorder.pid, SIGKILL);
            break;
        }
        if (fds[0].revents && recv(recorder.fd, &data, sizeof(data), 0) <= 0) {
            if (waitpid(recorder.pid, &status, 0) > 0 && WIFSIGNALED(status))
                log_line("the recorder died of signal %d", WTERMSIG(status));
            break;
        }
    }
    close(fds[1].fd);
    close(recorder.fd);
}

/* Signals that Slurm sends to every step, such as those of --signal, are not meant for this one. */
static void await_end_of_input(void)
{
    struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 }, { -1, POLLIN, 0 } };
    char ignored[256];
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    fds[1].fd = watch_signals(false);
    while (poll(fds, COUNT_OF(fds), -1) < 0 ||
           (!fds[1].revents && read(STDIN_FILENO, ignored, sizeof(ignored)) > 0))
        continue;
    close(fds[1].fd);
}

static int run_run(struct options *options, const struct command_spec *spec)
{
    const char *follow = options_get(options, "follow");
    const char *output = options_get(options, "output");
    struct run_command command = { .status = -1 };
    struct recorder recorder;
    struct run_place place;

    if (!follow && !options->operands.count)
        return options_misuse(spec, "COMMAND is missing");
    if (follow && options->operands.count)
        return options_misuse(spec, "--follow takes no command");
    if (output && !*output)
        return options_misuse(spec, "--output: the name is empty");
    hold_standard_descriptors();
    run_place_find(&place, &options->operands, follow);
    recorder = start_recorder(&place, options);
    if (follow) {
        await_end_of_input();
    } else {
        *vec_push(&options->operands) = NULL;
        command = run_command_start(options->operands.items);
        tell(recorder, command.pid, 0, -1);
        run_command_wait(&command);
    }
    tell(recorder, command.pid, clock_now_ms(), command.status);
    await_recorder(recorder);
    run_place_free(&place);
    return follow ? EXIT_SUCCESS : run_command_pass_on(command.status);
}

const struct cli_command run_command = {
    .spec = { .name = "sweat run",
              .operands = "-- COMMAND [ARGUMENT...]",
              .summary = "Run a command, record its GPUs, and report on them.",
              .options = { flags },
              .examples = "  sweat run -- python train.py\n"
                          "  srun sweat run -o train.swf -- python train.py\n"
                          "  sweat run -- srun python train.py\n",
              .operands_end_options = true },
    .optional_count = INT32_MAX,
    .run = run_run,
};
