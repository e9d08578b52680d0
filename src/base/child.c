#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/vec.h"

#define MESSAGES_MAX_BYTES ((size_t)64 << 20)

pid_t child_start(const char *program, const char *const argv[], int out_fd, int err_fd,
                  struct error *err)
{
    return child_start_with_input(program, argv, -1, out_fd, err_fd, err);
}

static pid_t spawn(const char *program, const char *const argv[], char **environment, int in_fd,
                   int out_fd, int err_fd, struct error *err)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t pid;
    int cause;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, out_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, err_fd, STDERR_FILENO);
    if (in_fd >= 0)
        posix_spawn_file_actions_adddup2(&files, in_fd, STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    cause = posix_spawnp(&pid, program, &files, &attributes, (char *const *)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (!cause)
        return pid;
    error_format(err, "cannot run %s: %s", argv[0], strerror(cause));
    errno = cause;
    return -1;
}

pid_t child_start_with_input(const char *program, const char *const argv[], int in_fd, int out_fd,
                             int err_fd, struct error *err)
{
    return spawn(program, argv, environ, in_fd, out_fd, err_fd, err);
}

static pid_t start_command(const struct command *command, int out_fd, int err_fd, struct error *err)
{
    struct {
        VEC_MEMBERS(char *);
    } environment = { 0 };
    pid_t pid;
    int cause;

    for (char **entry = environ; *entry; entry++) {
        const char *rest = *entry;

        if (!command->without || !text_skip(&rest, command->without) || *rest != '=')
            *vec_push(&environment) = *entry;
    }
    *vec_push(&environment) = NULL;
    pid = spawn(command->argv[0], command->argv, environment.items, -1, out_fd, err_fd, err);
    cause = errno;
    vec_free(&environment);
    errno = cause;
    return pid;
}

bool child_reap(pid_t pid)
{
    return waitpid(pid, NULL, WNOHANG) != 0;
}

bool child_kill(pid_t pid)
{
    kill(-pid, SIGKILL);
    for (int64_t wait_ms = 1; wait_ms <= 128; wait_ms *= 2) {
        if (child_reap(pid))
            return true;
        clock_sleep_ms(wait_ms);
    }
    return child_reap(pid);
}

static int check_patience(const struct command *command, int64_t deadline_ms, struct error *err)
{
    if (flag_wait(command->stop_flag, 0))
        return error_set(err, "%s was interrupted", command->argv[0]);
    if (clock_steady_ms() >= deadline_ms)
        return error_set(err, "%s did not finish within %s", command->argv[0],
                         clock_duration_label(command->timeout_ms / SECOND_MS).text);
    return 0;
}

/* Takes what is ready on one pipe, and stops watching it at its end. */
static int drain(struct command *command, struct pollfd *pipe, bool is_output, struct error *err)
{
    char block[65536];
    const ssize_t got = read(pipe->fd, block, sizeof(block));

    if (got <= 0) {
        if (got == 0 || errno != EINTR)
            pipe->fd = -1;
        return 0;
    }
    if (is_output && command->consume)
        return command->consume(command->context, block, got, err);
    if (command->messages.length + got > MESSAGES_MAX_BYTES)
        return error_set(err, "%s printed more than 64 MiB", command->argv[0]);
    buf_append(&command->messages, block, got);
    return 0;
}

static int follow(struct command *command, pid_t pid, int out_fd, int err_fd, int *status,
                  struct error *err)
{
    const int64_t deadline_ms = clock_steady_ms() + command->timeout_ms;
    struct pollfd fds[] = { { out_fd, POLLIN, 0 },
                            { err_fd, POLLIN, 0 },
                            { command->stop_flag, POLLIN, 0 } };

    while (fds[0].fd >= 0 || fds[1].fd >= 0) {
        if (check_patience(command, deadline_ms, err) < 0)
            return -1;
        if (poll(fds, 3, 200) <= 0)
            continue;
        for (int i = 0; i < 2; i++) {
            if (fds[i].revents && drain(command, &fds[i], i == 0, err) < 0)
                return -1;
        }
    }
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (check_patience(command, deadline_ms, err) < 0)
            return -1;
        clock_sleep_ms(2);
    }
    return 0;
}

static int explain_exit(struct command *command, int status, struct error *err)
{
    struct buf *messages = &command->messages;
    const char *last_line;

    while (messages->length && messages->data[messages->length - 1] == '\n')
        buf_truncate(messages, messages->length - 1);
    last_line = strrchr(buf_text(messages), '\n');
    last_line = last_line ? last_line + 1 : buf_text(messages);
    if (WIFSIGNALED(status))
        return error_set(err, "%s was killed by signal %d", command->argv[0], WTERMSIG(status));
    return error_set(err, "%s exited with status %d%s%s", command->argv[0], WEXITSTATUS(status),
                     *last_line ? ": " : "", last_line);
}

int child_run(struct command *command, struct error *err)
{
    int out[2];
    int messages[2];
    int status = 0;
    int result = -1;
    pid_t pid;

    if (pipe2(out, O_CLOEXEC) < 0)
        return error_set(err, "cannot make a pipe: %s", strerror(errno));
    if (pipe2(messages, O_CLOEXEC) < 0) {
        error_format(err, "cannot make a pipe: %s", strerror(errno));
        close(out[0]);
        close(out[1]);
        return -1;
    }
    pid = start_command(command, out[1], messages[1], err);
    command->not_found = pid < 0 && errno == ENOENT;
    close(out[1]);
    close(messages[1]);
    if (pid > 0) {
        if (follow(command, pid, out[0], messages[0], &status, err) == 0)
            result = status == 0 ? 0 : explain_exit(command, status, err);
        else if (!child_kill(pid))
            command->stuck = pid;
    }
    close(out[0]);
    close(messages[0]);
    return result;
}
