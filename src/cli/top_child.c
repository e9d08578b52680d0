#include "cli/top_child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/child.h"
#include "base/text.h"

#define OUTPUT_MAX_BYTES ((size_t)16 << 20)

/* Tables take a narrower terminal for none at all. */
#define MIN_WIDTH 40

static bool open_terminal(int ends[2], int width)
{
    const struct winsize size = { 24, (unsigned short)(width < MIN_WIDTH ? MIN_WIDTH : width), 0,
                                  0 };
    struct termios modes;
    char name[64];

    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    ends[1] = unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof(name)) == 0
                  ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)
                  : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    if (tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

static void close_ends(struct top_child *child)
{
    for (size_t i = 0; i < COUNT_OF(child->fds); i++) {
        if (child->fds[i] >= 0)
            close(child->fds[i]);
        child->fds[i] = -1;
    }
}

bool top_child_start(struct top_child *child, const struct strings *words, int width)
{
    const char **argv = (const char **)xcalloc(words->count + 1, sizeof(*argv));
    int out[2] = { -1, -1 };
    int messages[2] = { -1, -1 };
    struct error err;
    pid_t pid = -1;

    top_child_free(child);
    for (size_t i = 0; i < words->count; i++)
        argv[i] = words->items[i];
    if (((width && open_terminal(out, width)) || pipe2(out, O_CLOEXEC) == 0) &&
        pipe2(messages, O_CLOEXEC) == 0)
        pid = child_start(text_equal(words->items[0], "sweat") ? "/proc/self/exe" : words->items[0],
                          argv, out[1], messages[1], &err);
    else
        error_format(&err, "cannot make a pipe: %s", strerror(errno));
    free((void *)argv);
    child->fds[0] = out[1];
    child->fds[1] = messages[1];
    close_ends(child);
    child->fds[0] = out[0];
    child->fds[1] = messages[0];
    if (pid < 0) {
        close_ends(child);
        buf_printf(&child->messages, "%s\n", err.message);
        child->failed = true;
        return false;
    }
    child->pid = pid;
    fcntl(out[0], F_SETFL, O_NONBLOCK);
    fcntl(messages[0], F_SETFL, O_NONBLOCK);
    return true;
}

static void drain(int *fd, struct buf *text)
{
    char block[65536];

    while (*fd >= 0 && text->length <= OUTPUT_MAX_BYTES) {
        const ssize_t got = read(*fd, block, sizeof(block));

        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (got > 0) {
            buf_append(text, block, got);
        } else {
            close(*fd);
            *fd = -1;
        }
    }
}

bool top_child_follow(struct top_child *child)
{
    int status = 0;

    if (!child->pid)
        return false;
    drain(&child->fds[0], &child->output);
    drain(&child->fds[1], &child->messages);
    if (child->output.length > OUTPUT_MAX_BYTES || child->messages.length > OUTPUT_MAX_BYTES) {
        child_kill(child->pid);
        buf_puts(&child->messages, "Only the first 16 MiB are shown.\n");
    } else if (child->fds[0] >= 0 || child->fds[1] >= 0 || !waitpid(child->pid, &status, WNOHANG)) {
        return false;
    }
    close_ends(child);
    if (WIFSIGNALED(status))
        buf_printf(&child->messages, "The command was killed by signal %d.\n", WTERMSIG(status));
    child->failed = status != 0;
    child->pid = 0;
    return true;
}

void top_child_free(struct top_child *child)
{
    if (child->pid) {
        child_kill(child->pid);
        close_ends(child);
    }
    buf_free(&child->output);
    buf_free(&child->messages);
    *child = (struct top_child){ 0 };
}
