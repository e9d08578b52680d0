/* Stand-ins for files, commands, users and VictoriaMetrics. The linker's --wrap puts them in. */
#include <errno.h>
#include <inttypes.h>

#include "base/child.h"
#include "base/number.h"
#include "base/vec.h"
#include "fuzz.h"
#include "ship/link.h"

#define MARK "== "

/* Replies come in pieces that end anywhere. */
#define PIECE_BYTES 61

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_file_read(int dir_fd, const char *path, size_t limit, struct buf *out,
                     struct error *err);
int __wrap_file_read(int dir_fd, const char *path, size_t limit, struct buf *out,
                     struct error *err);
int __wrap_file_list_folders(int dir_fd, const char *path, struct strings *paths);
int __wrap_faccessat(int dir_fd, const char *path, int mode, int flags);
int __real_stat(const char *path, void *status);
int __wrap_stat(const char *path, void *status);
int __wrap_kill(pid_t pid, int signal);
int __wrap_child_run(struct command *command, struct error *err);
int __wrap_link_post(struct link *link, struct post *post, struct error *err);
char *__wrap_user_name(int64_t uid);
int64_t __wrap_user_id(const char *name);
int64_t __wrap_clock_steady_ms(void);
void __wrap_log_line(const char *format, ...);

static struct {
    bool is_set;
    struct strings names, texts;
    int64_t rounds;
} world;

void world_set(const char *text)
{
    strings_free(&world.names);
    strings_free(&world.texts);
    world.is_set = text;
    world.rounds = 0;
    while (text && text_skip(&text, MARK)) {
        const char *body = text_next_line(text);
        const char *next = strstr(text, "\n" MARK);
        const char *end = next ? next + 1 : body + strlen(body);

        *vec_push(&world.names) = xstrndup(text, strcspn(text, "\n"));
        *vec_push(&world.texts) = xstrndup(body, end - body);
        text = end;
    }
}

void world_advance(void)
{
    world.rounds++;
}

/* NULL if there is no such section. */
static const char *world_section(const char *name)
{
    const char *found = NULL;

    for (size_t i = 0; i < world.names.count && (!found || world.rounds); i++) {
        if (text_equal(world.names.items[i], name))
            found = world.texts.items[i];
    }
    return found;
}

static int absent(void)
{
    errno = ENOENT;
    return -1;
}

int __wrap_file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
    const char *text = world_section(path);

    if (!world.is_set)
        return __real_file_read(dir_fd, path, limit, out, err);
    if (!text) {
        error_format(err, "cannot read %s", path);
        return absent();
    }
    /* Room to spare would hide a read past the end. */
    buf_free(out);
    *out = (struct buf){ xstrdup(text), strlen(text), strlen(text) + 1 };
    return 0;
}

int __wrap_file_list_folders(int dir_fd, const char *path, struct strings *paths)
{
    const size_t before = paths->count;
    bool exists = false;

    (void)dir_fd;
    vec_each (name, &world.names) {
        const char *rest = *name;
        const char *end =
            text_skip(&rest, path) && text_skip(&rest, "/") ? strchr(rest, '/') : NULL;
        char *folder = end && end > rest ? xstrndup(*name, end - *name) : NULL;

        exists |= rest > *name && rest[-1] == '/';
        if (folder && (paths->count == before || !text_equal(*vec_last(paths), folder)))
            strings_add(paths, folder);
        free(folder);
    }
    return exists ? 0 : absent();
}

int __wrap_faccessat(int dir_fd, const char *path, int mode, int flags)
{
    (void)dir_fd, (void)mode, (void)flags;
    return world_section(path) ? 0 : absent();
}

/* libFuzzer calls it too. */
int __wrap_stat(const char *path, void *status)
{
    return world.is_set ? absent() : __real_stat(path, status);
}

int __wrap_kill(pid_t pid, int signal)
{
    (void)pid, (void)signal;
    errno = ESRCH;
    return -1;
}

static int feed(const char *text,
                int (*consume)(void *context, const char *data, size_t length, struct error *err),
                void *context, struct error *err)
{
    for (size_t length; (length = strnlen(text, PIECE_BYTES)); text += length) {
        if (consume(context, text, length, err) < 0)
            return -1;
    }
    return 0;
}

int __wrap_child_run(struct command *command, struct error *err)
{
    struct buf start = { 0 };
    const char *text = NULL;

    for (const char *const *word = command->argv; *word && !text; word++) {
        buf_join(&start, " ", *word);
        text = world_section(start.data);
    }
    buf_free(&start);
    if (text && command->consume)
        return feed(text, command->consume, command->context, err);
    /* As 22.05's scontrol says, after which the older commands are tried. */
    buf_puts(&command->messages, text ? text : "unrecognized option '--json'");
    return text ? 0 : error_set(err, "%s failed", command->argv[0]);
}

int __wrap_link_post(struct link *link, struct post *post, struct error *err)
{
    const char *text = world_section("answer");

    (void)link;
    return text ? feed(text, post->receive, post->context, err) : error_set(err, "no answer");
}

char *__wrap_user_name(int64_t uid)
{
    return xasprintf("%" PRId64, uid);
}

int64_t __wrap_user_id(const char *name)
{
    int64_t uid;

    return number_parse(name, 0, UINT32_MAX, &uid) ? uid : -1;
}

int64_t __wrap_clock_steady_ms(void)
{
    return HOUR_MS + world.rounds * WINDOW_MS;
}

void __wrap_log_line(const char *format, ...)
{
    (void)format;
}
/* NOLINTEND(bugprone-reserved-identifier) */
