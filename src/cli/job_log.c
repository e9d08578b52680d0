#include "cli/job_log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/job_log_signs.h"
#include "report/print.h"

#define BLOCK_BYTES ((size_t)256 << 10)

/* A line longer than a block is searched in pieces, which overlap by more than any mark. */
#define OVERLAP_BYTES 512

#define TEXT_BYTES 240
#define LEAD_BYTES 80
#define MOST_TRANSPORTS 8
#define SOCKET "Socket"

/* NCCL meets over sockets whatever the network, so "Bootstrap : Using" and "NET/Socket : Using"
 * tell nothing. It names its choice, and then each connection between nodes. */
#define CHOICE_MARK "NCCL INFO Using network "
#define CONNECTION_MARK "] via NET/"

struct tally {
    int64_t count;
    const char *file;
    int64_t line; /* this and the text are the first one's */
    char text[TEXT_BYTES + 1];
};

struct transport {
    char name[32];
    struct tally chosen, connected;
};

struct scan {
    struct tally *signs;
    struct transport transports[MOST_TRANSPORTS];
    const char *file;
    int64_t line;
    bool is_counted; /* an earlier piece of this line was */
};

static void count(struct scan *scan, struct tally *tally, const char *line, const char *mark)
{
    const char *from = mark - line > TEXT_BYTES - LEAD_BYTES ? mark - LEAD_BYTES : line;

    scan->is_counted = true;
    if (tally->count++)
        return;
    tally->file = scan->file;
    tally->line = scan->line;
    text_copy(tally->text, sizeof(tally->text), from + strspn(from, " \t"));
}

/* Ranks write over each other's lines, so a name is taken only if it looks like one. */
static struct transport *transport_named(struct scan *scan, const char *at, char end)
{
    size_t length = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_ ");

    if (at[length] != end)
        return NULL;
    while (length && at[length - 1] == ' ')
        length--;
    for (size_t i = 0; length && i < MOST_TRANSPORTS; i++) {
        struct transport *transport = &scan->transports[i];

        if (!*transport->name && length < sizeof(transport->name))
            memcpy(transport->name, at, length);
        if (strlen(transport->name) == length && !strncmp(transport->name, at, length))
            return transport;
    }
    return NULL;
}

static void take_line(struct scan *scan, const char *line)
{
    const char *choice = strstr(line, CHOICE_MARK);
    const char *connection = choice ? NULL : strstr(line, CONNECTION_MARK);
    struct transport *transport =
        choice       ? transport_named(scan, choice + strlen(CHOICE_MARK), '\0')
        : connection ? transport_named(scan, connection + strlen(CONNECTION_MARK), '/')
                     : NULL;

    if (transport && !scan->is_counted)
        count(scan, choice ? &transport->chosen : &transport->connected, line,
              choice ? choice : connection);
    for (size_t i = 0; i < log_sign_count && !scan->is_counted; i++) {
        for (const char *const *mark = log_signs[i].marks; *mark && !scan->is_counted; mark++) {
            const char *found = strstr(line, *mark);

            if (found)
                count(scan, &scan->signs[i], line, found);
        }
    }
}

/* Takes the whole lines, and returns where the rest starts. A progress bar's carriage return, or a
 * NUL, ends a line's text; only a newline counts as a line, as it does for grep. */
static size_t take_block(struct scan *scan, char *block, size_t length)
{
    size_t start = 0;

    block[length] = '\0';
    for (size_t end; (end = start + strcspn(block + start, "\r\n")) < length; start = end + 1) {
        const bool is_newline = block[end] == '\n';

        block[end] = '\0';
        if (end > start)
            take_line(scan, block + start);
        scan->line += is_newline;
        scan->is_counted = false;
    }
    if (length - start <= BLOCK_BYTES / 2)
        return start;
    take_line(scan, block + start);
    return length - OVERLAP_BYTES;
}

/* A running job may write faster than this reads, so it stops at the size that it found. */
static const char *read_lines(struct scan *scan, int fd, int64_t left)
{
    char *block = xcalloc(BLOCK_BYTES + 1, 1);
    const char *cause = NULL;
    size_t length = 0;

    while (left > 0) {
        const ssize_t got = read(fd, block + length, min64(left, (int64_t)(BLOCK_BYTES - length)));
        size_t used;

        if (got <= 0) {
            cause = got ? strerror(errno) : NULL;
            break;
        }
        left -= got;
        used = take_block(scan, block, length + got);
        length += got - used;
        memmove(block, block + used, length);
    }
    block[length] = '\0';
    take_line(scan, block);
    free(block);
    return cause;
}

/* Returns why it could not be read, or NULL. Merely opening a FIFO or a device has effects. */
static const char *read_file(struct scan *scan, const char *path)
{
    const char *cause = "not a regular file";
    struct stat status;
    int fd;

    if (stat(path, &status) < 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return cause;
    fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    scan->file = path;
    scan->line = 1;
    scan->is_counted = false;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        cause = read_lines(scan, fd, status.st_size);
    close(fd);
    return cause;
}

static void add_file(struct scan *scan, const char *path, json_t *files)
{
    json_t *file = json_append_object(files);

    json_put_text(file, "path", path);
    json_put_text(file, "error", read_file(scan, path));
}

static void add_item(json_t *items, const char *kind, const struct tally *tally,
                     const char *meaning, const char *advice)
{
    json_t *item = json_append_object(items);

    json_put_text(item, "kind", kind);
    json_put_int(item, "count", tally->count);
    json_put_text(item, "file", tally->file);
    json_put_int(item, "line", tally->line);
    json_put_text(item, "text", tally->text);
    json_put_text(item, "meaning", meaning);
    json_put_text(item, "advice", advice);
}

/* On one node NCCL chooses a network too, and sends nothing over it. */
static void add_transport(json_t *items, const struct transport *transport, bool has_nodes)
{
    const bool is_used = has_nodes || transport->connected.count;
    const bool is_slow = is_used && text_equal(transport->name, SOCKET);
    char *meaning = is_slow ? xstrdup("NCCL sends between nodes over TCP sockets, not RDMA.")
                    : is_used
                        ? xasprintf("NCCL sends between nodes over %s.", transport->name)
                        : xasprintf("NCCL chose the network %s, which matters only between nodes.",
                                    transport->name);

    add_item(items, "transport",
             transport->chosen.count ? &transport->chosen : &transport->connected, meaning,
             is_slow ? "if the nodes have InfiniBand, RoCE or EFA: unset NCCL_IB_DISABLE, check "
                       "NCCL_IB_HCA and NCCL_NET, and give a container /dev/infiniband and the "
                       "verbs libraries"
                     : NULL);
    free(meaning);
}

/* Where ranks differ, sockets set the pace. */
static const char *main_transport(const struct scan *scan)
{
    const struct transport *best = &scan->transports[0];

    for (const struct transport *at = best; at < scan->transports + MOST_TRANSPORTS; at++) {
        if (text_equal(at->name, SOCKET))
            return SOCKET;
        if (at->chosen.count + at->connected.count > best->chosen.count + best->connected.count)
            best = at;
    }
    return best->name;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return text_equal(a, b) || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                                first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

void job_log_add(json_t *report, const char *path)
{
    const char *output = path ? path : json_text_at(report, "output");
    const char *errors = path ? path : json_text_at(report, "errors");
    const bool has_nodes = strpbrk(json_text_at(report, "nodes"), "[,");
    struct scan scan = { .signs = xcalloc(log_sign_count, sizeof(*scan.signs)) };
    json_t *log = json_put_object(report, "log");
    json_t *files = json_put_array(log, "files");
    json_t *items;

    if (*output)
        add_file(&scan, output, files);
    if (*errors && !is_same_file(output, errors))
        add_file(&scan, errors, files);
    json_put_text(log, "transport", main_transport(&scan));
    items = json_put_array(log, "items");
    for (size_t i = 0; i < MOST_TRANSPORTS && *scan.transports[i].name; i++)
        add_transport(items, &scan.transports[i], has_nodes);
    for (size_t i = 0; i < log_sign_count; i++) {
        if (scan.signs[i].count)
            add_item(items, log_signs[i].kind, &scan.signs[i], log_signs[i].meaning,
                     log_signs[i].advice);
    }
    free(scan.signs);
}

static void print_item(const json_t *item)
{
    const int64_t more = json_int_at(item, "count") - 1;

    print_line("  %s", json_text_at(item, "meaning"));
    print_line("    Seen   %s", json_text_at(item, "text"));
    if (more)
        print_line("           at %s:%" PRId64 ", and in %" PRId64 " more line%s",
                   json_text_at(item, "file"), json_int_at(item, "line"), more,
                   more == 1 ? "" : "s");
    else
        print_line("           at %s:%" PRId64, json_text_at(item, "file"),
                   json_int_at(item, "line"));
    if (*json_text_at(item, "advice"))
        print_line("    Try    %s", json_text_at(item, "advice"));
}

void job_log_print(const json_t *report)
{
    const json_t *files = json_at(report, "log.files");
    const json_t *entry;
    bool has_read = false;
    bool has_trouble = false;
    size_t i;

    print_line("%s", "");
    if (!json_array_size(files))
        print_line("Log: Slurm has not told where this job's output is; name it with --log-file.");
    json_array_foreach (files, i, entry) {
        const char *cause = json_text_at(entry, "error");

        has_read |= !*cause;
        print_line("Log %s%s%s", json_text_at(entry, "path"), *cause ? " cannot be read: " : "",
                   cause);
    }
    json_array_foreach (json_at(report, "log.items"), i, entry) {
        has_trouble |= !text_equal(json_text_at(entry, "kind"), "transport");
        print_item(entry);
    }
    if (has_read && !has_trouble)
        print_line("  No time-out, lack of memory or NCCL error was found.");
    if (has_read && !*json_text_at(report, "log.transport"))
        print_line("  NCCL names no transport; it does so with NCCL_DEBUG=INFO.");
}
