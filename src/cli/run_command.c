/* A signal for this process alone must be passed on. One for the whole process group, from the
 * terminal or a shell, or for the whole cgroup, from Slurm, has reached the command already, and a
 * second would cut short its clean exit. Nothing in a signal tells which it is. So two processes,
 * which nobody has a reason to signal by themselves, stand by and say whether they got the signal
 * too. One is in the group. The other is outside it, as the command may be. */
#include "cli/run_command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"

/* It has nothing of sweat's in it, so that pkill does not take it for sweat. */
#define WITNESS_NAME "signal-witness"

/* Slurm signals a job's processes one after another. */
#define SPREAD_MS 100

#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127

int run_command_run_if_witness(int argc, char **argv)
{
    const struct timespec spread = { 0, SPREAD_MS * 1000000L };
    int number;

    if (argc != 1 || !text_equal(argv[0], WITNESS_NAME))
        return -1;
    prctl(PR_SET_NAME, WITNESS_NAME);
    while (read(STDIN_FILENO, &number, sizeof(number)) == sizeof(number)) {
        sigset_t wanted;
        bool got_it;

        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        got_it = sigtimedwait(&wanted, NULL, &spread) == number;
        send(STDIN_FILENO, &got_it, sizeof(got_it), MSG_NOSIGNAL);
    }
    return EXIT_SUCCESS;
}

static void start_witness(struct run_witness *witness, bool leaves_group)
{
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return;
    witness->pid = fork();
    if (witness->pid == 0) {
        if (leaves_group && setpgid(0, 0) < 0)
            _exit(EXIT_FAILURE);
        dup2(pair[1], STDIN_FILENO);
        execl("/proc/self/exe", WITNESS_NAME, NULL);
        _exit(EXIT_FAILURE);
    }
    close(pair[1]);
    witness->fd = pair[0];
}

static void end_witness(const struct run_witness *witness)
{
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    close(witness->fd);
}

static bool ask_witness(const struct run_witness *witness, int number)
{
    bool late_answer;

    while (recv(witness->fd, &late_answer, sizeof(late_answer), MSG_DONTWAIT) > 0)
        continue;
    return send(witness->fd, &number, sizeof(number), MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static bool witness_got_it(const struct run_witness *witness)
{
    bool got_it = false;

    return flag_wait(witness->fd, 2 * SECOND_MS) &&
           recv(witness->fd, &got_it, sizeof(got_it), 0) > 0 && got_it;
}

static void let_go_of(int fd)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (null >= 0) {
        dup2(null, fd);
        close(null);
    }
}

/* Returns why the command could not be run, or 0. */
static int spawn(struct run_command *command, char *const argv[])
{
    const pid_t parent = getpid();
    void (*const on_child)(int) = signal(SIGCHLD, SIG_DFL);
    sigset_t all, mask;
    int cause = 0;
    int pair[2];

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    if (pipe2(pair, O_CLOEXEC) < 0)
        return errno;
    command->pid = fork();
    if (command->pid == 0) {
        /* SIGKILL cannot be passed on in any other way. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        execvp(argv[0], argv);
        cause = errno;
        _exit(write(pair[1], &cause, sizeof(cause)) < 0 ? EXIT_NOT_RUNNABLE : EXIT_FAILURE);
    }
    if (command->pid < 0)
        cause = errno;
    close(pair[1]);
    let_go_of(STDIN_FILENO);
    let_go_of(STDOUT_FILENO);
    /* After the command, so that a signal which came before that is passed on. */
    start_witness(&command->insider, false);
    start_witness(&command->outsider, true);
    if (read(pair[0], &cause, sizeof(cause)) > 0)
        waitpid(command->pid, NULL, 0);
    close(pair[0]);
    return cause;
}

struct run_command run_command_start(char *const argv[])
{
    struct run_command command = { .insider = { -1, -1 }, .outsider = { -1, -1 } };
    const int cause = spawn(&command, argv);

    if (cause) {
        log_line("cannot run %s: %s", argv[0],
                 cause == ENOENT && !strchr(argv[0], '/') ? "command not found" : strerror(cause));
        command.pid = 0;
        command.status = W_EXITCODE(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE, 0);
    }
    return command;
}

static void suffer(int number)
{
    sigset_t one;

    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static bool is_job_control(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_in_foreground(void)
{
    const int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    const bool result = terminal >= 0 && tcgetpgrp(terminal) == getpgrp();

    if (terminal >= 0)
        close(terminal);
    return result;
}

static void pass_on(const struct run_command *command, const siginfo_t *info)
{
    const int number = info->si_signo;
    const bool by_terminal = info->si_code == SI_KERNEL &&
                             (is_job_control(number) || number == SIGINT || number == SIGQUIT);
    /* Both are always asked, or one would keep the signal and tell of it the next time. */
    const bool asked_insider = ask_witness(&command->insider, number);
    const bool asked_outsider = ask_witness(&command->outsider, number);
    const bool for_group = (asked_insider && witness_got_it(&command->insider)) || by_terminal;
    const bool for_all = asked_outsider && witness_got_it(&command->outsider);

    if (info->si_code <= SI_USER && info->si_pid == command->pid)
        return;
    if (getpgid(command->pid) == getpgrp() ? !for_group : !for_all)
        kill(command->pid, number);
}

void run_command_wait(struct run_command *command)
{
    bool told_to_stop = false;
    int stopped_by = 0;
    sigset_t all;

    sigfillset(&all);
    while (command->pid > 0) {
        const pid_t changed =
            waitpid(command->pid, &command->status, WNOHANG | WUNTRACED | WCONTINUED);
        siginfo_t info;

        if (changed && (WIFEXITED(command->status) || WIFSIGNALED(command->status)))
            break;
        if (changed)
            stopped_by = WIFSTOPPED(command->status) ? WSTOPSIG(command->status) : 0;
        /* The shell must see a stop. One that was aimed at the command alone is not copied, since
         * its SIGCONT will be too. */
        if (is_job_control(stopped_by) && (told_to_stop || is_in_foreground())) {
            suffer(stopped_by);
            stopped_by = 0;
        }
        if (sigwaitinfo(&all, &info) < 0 || info.si_signo == SIGCHLD)
            continue;
        pass_on(command, &info);
        if (is_job_control(info.si_signo) || info.si_signo == SIGCONT)
            told_to_stop = info.si_signo != SIGCONT;
    }
    end_witness(&command->insider);
    end_witness(&command->outsider);
}

int run_command_pass_on(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* The command's core dump must not be overwritten. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    prctl(PR_SET_DUMPABLE, 0);
    suffer(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
