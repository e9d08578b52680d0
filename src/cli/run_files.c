#include "cli/run_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "model/codec.h"

#define EXTENSION ".swf"
#define MOST_NUMBERS 100000
#define TAIL_BYTES ((int64_t)256 << 10)

static char *usual_base(const struct run_place *place, const char *folder)
{
    const char *slash = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";

    if (*place->label)
        return xasprintf("%s%ssweat-%s" EXTENSION, folder, slash, place->label);
    return xasprintf("%s%ssweat-%s-%s" EXTENSION, folder, slash, place->node,
                     clock_time_label(place->job.start_s, "%Y%m%d-%H%M%S").text);
}

char *run_files_base(const struct run_place *place, const char *given)
{
    char *here = given && *given == '/' ? NULL : getcwd(NULL, 0);
    char *path =
        xasprintf("%s%s%s", here ? here : "", here && here[1] ? "/" : "", given ? given : "");
    struct stat status;
    char *base;

    free(here);
    if (given && !(stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return path;
    base = usual_base(place, path);
    free(path);
    return base;
}

/* STEM[-NODE][-NUMBER].EXTENSION */
static char *name_for(const char *base, const char *node, int number)
{
    const char *last = basename(base);
    const char *dot = *last ? strrchr(last + 1, '.') : NULL;
    struct buf name = { 0 };

    buf_append(&name, base, dot ? (size_t)(dot - base) : strlen(base));
    if (*node)
        buf_printf(&name, "-%s", node);
    if (number > 1)
        buf_printf(&name, "-%d", number);
    buf_puts(&name, dot ? dot : "");
    return buf_take(&name);
}

/* An empty file of the user's own, as from mktemp, is as good as a new one. The lock keeps two
 * recorders from taking the same. Fails with EEXIST if the name is taken. */
static int claim(const char *path, mode_t mode)
{
    const int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | O_CREAT | O_EXCL, mode);
    const bool is_new = fd >= 0;
    struct stat status;

    if (!is_new && errno != EEXIST)
        return -1;
    if (!is_new && lstat(path, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size &&
        status.st_uid == geteuid())
        fd = open(path, flags);
    if (fd >= 0 && (flock(fd, LOCK_EX | LOCK_NB) == 0 || (is_new && errno != EWOULDBLOCK)) &&
        fstat(fd, &status) == 0 && !status.st_size)
        return fd;
    if (fd >= 0)
        close(fd);
    errno = EEXIST;
    return -1;
}

static int create(const char *base, const char *node, mode_t mode, char **path)
{
    const char *cause = "not a regular file";
    struct stat status;

    if (stat(base, &status) < 0 || S_ISREG(status.st_mode)) {
        for (int number = 1; number <= MOST_NUMBERS; number++) {
            char *name = name_for(base, node, number);
            const int fd = claim(name, mode);
            const int failure = errno;

            if (fd >= 0) {
                *path = name;
                return fd;
            }
            free(name);
            cause = strerror(failure);
            if (failure != EEXIST)
                break;
        }
    }
    *path = xasprintf("cannot write %s: %s", base, cause);
    return -1;
}

int run_files_create(const struct run_place *place, const char *base, char **path)
{
    const bool has_peers =
        !place->is_elsewhere && (place->job.node_count > 1 || place->role == ROLE_COMPANION);
    const char *node = has_peers ? place->node : "";
    int fd = create(base, node, 0666, path);
    char *trouble = fd < 0 ? *path : NULL;

    if (fd < 0) {
        char *spare = usual_base(place, *run_variable("TMPDIR") ? run_variable("TMPDIR") : "/tmp");

        fd = create(spare, node, 0600, path);
        free(spare);
    }
    if (fd >= 0)
        log_line("recording to %s", *path);
    if (trouble)
        log_line("%s", trouble);
    if (fd < 0) {
        log_line("%s; the command runs unrecorded", *path);
        free(*path);
        *path = NULL;
    }
    free(trouble);
    return fd;
}

int64_t run_files_stream(const char *id, const char *node)
{
    char *both = xasprintf("%s/%s", id, node);
    const int64_t stream = (int64_t)(text_hash(both) >> 1);

    free(both);
    return stream;
}

bool run_files_read_last(const char *path, struct frame *frame)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char *tail = xcalloc(TAIL_BYTES, 1);
    size_t last_at = 0, last_size = 0;
    struct error ignored;
    struct stat status;
    ssize_t length = 0;
    bool is_read;

    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        length = max64(pread(fd, tail, TAIL_BYTES, max64(status.st_size - TAIL_BYTES, 0)), 0);
    for (size_t at = 0, size; (size = codec_next(tail, length, &at)); at += size) {
        last_at = at;
        last_size = size;
    }
    is_read = last_size && codec_decode(tail + last_at, last_size, frame, &ignored) == 0;
    if (fd >= 0)
        close(fd);
    free(tail);
    return is_read;
}

char *run_files_find(const char *base, const char *id, const char *node)
{
    struct strings taken = { 0 };
    struct frame frame = { 0 };
    struct stat status;
    char *found = NULL;

    /* A recorder takes the first name that is free, so its file is before the first gap. */
    do {
        *vec_push(&taken) = NULL;
        *vec_last(&taken) = name_for(base, node, (int)taken.count);
    } while (taken.count <= MOST_NUMBERS && lstat(*vec_last(&taken), &status) == 0);
    for (size_t i = taken.count; !found && i-- > 0;) {
        if (run_files_read_last(taken.items[i], &frame) &&
            frame.stream == run_files_stream(id, node))
            found = xstrdup(taken.items[i]);
    }
    frame_free(&frame);
    strings_free(&taken);
    return found;
}
