/* slurmd's warnings and errors, from its log file or from the system's. A file is known by its
 * first line, which holds whether it is rotated by renaming or by being cut short. */
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "sources/lines.h"
#include "sources/source.h"

/* How far back a log is read that has not been reported up to there. */
#define BACKLOG_BYTES ((int64_t)1 << 20)

#define MAX_EVENTS 48 /* in a frame */

struct slurmd_log {
    const struct source_config *config;
    bool has_begun; /* a file has been looked for before */
    int64_t origin; /* of the open file; 0 while that has no whole line */
    struct lines lines;
};

static void *slurmd_log_open(const struct source_config *config)
{
    struct slurmd_log *log = xcalloc(1, sizeof(*log));

    log->config = config;
    log->lines.fd = -1;
    return log;
}

static void slurmd_log_close(void *state)
{
    struct slurmd_log *log = state;

    if (log->lines.fd >= 0)
        close(log->lines.fd);
    free(log);
}

static int64_t origin_of(int fd)
{
    char start[256] = "";
    const ssize_t length = pread(fd, start, sizeof(start) - 1, 0);

    if (!strchr(start, '\n') && length + 1 < (ssize_t)sizeof(start))
        return 0;
    start[strcspn(start, "\n")] = '\0';
    return marks_origin(start);
}

/* 2026-03-01T14:30:00[.123][ZONE], as Slurm and rsyslog write it. Any other form gives now. */
static int64_t time_of(const char *line)
{
    const int64_t now_ms = clock_now_ms();
    struct tm date = { .tm_isdst = -1 };
    const char *at = strptime(line + (*line == '['), "%Y-%m-%dT%H:%M:%S", &date);
    int64_t time_ms = 0;

    if (!at)
        return now_ms;
    if (*at == '.') {
        char *end;

        time_ms = (int64_t)(strtod(at, &end) * 1000 + 0.5) % SECOND_MS;
        at = end;
    }
    if (strchr("+-Z", *at) && *at && strptime(at, "%z", &date)) {
        time_ms -= date.tm_gmtoff * SECOND_MS;
        time_ms += timegm(&date) * SECOND_MS;
    } else {
        time_ms += mktime(&date) * SECOND_MS;
    }
    return time_ms > 0 ? min64(time_ms, now_ms) : now_ms;
}

/* What follows the time: "[TIME] " in slurmd's own file, and "TIME HOST slurmd[PID]: " in the
 * system's. NULL for another program's line. */
static const char *message_of(const char *line)
{
    const char *end = strstr(line, *line == '[' ? "] " : ": ");
    const char *program = end && *line != '[' ? memrchr(line, ' ', end - line) : NULL;

    if (*line != '[' &&
        !(program && (text_skip(&program, " slurmd") || text_skip(&program, " slurmstepd"))))
        return NULL;
    return end ? end + 2 : NULL;
}

/* The level comes first, or after a step's "[123.0] ". */
static bool is_trouble(const char *message)
{
    static const char *const levels[] = { "error:", "fatal:", "warning:" };

    if (*message == '[')
        message += strcspn(message, " ");
    message += strspn(message, " ");
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (!strncasecmp(message, levels[i], strlen(levels[i])))
            return true;
    }
    return false;
}

/* False if there is more than the frame has room for. */
static bool take_lines(struct slurmd_log *log, struct frame *frame)
{
    const int64_t first_offset = log->lines.offset;

    while (lines_have_room(&log->lines, first_offset, frame, MAX_EVENTS)) {
        const char *line = lines_next(&log->lines);
        const char *message = line ? message_of(line) : NULL;
        struct event event;

        if (!line)
            return true;
        if (!message || !is_trouble(message))
            continue;
        event = (struct event){ EVENT_SLURMD, time_of(line), .lines = 1, .origin = log->origin };
        event.last_ms = event.first_ms;
        event.first_position = event.last_position = log->lines.offset;
        text_copy(event.text, sizeof(event.text), message);
        events_add(&frame->events, &event);
    }
    return false;
}

static void follow(struct slurmd_log *log, int fd, int64_t origin, int64_t size)
{
    const struct marks *marks = log->config->marks;
    const int64_t reported = marks ? marks_position(marks, origin) : log->has_begun ? 0 : size;
    const int64_t offset = max64(reported <= size ? reported : 0, size - BACKLOG_BYTES);

    if (log->lines.fd >= 0)
        close(log->lines.fd);
    lseek(fd, offset, SEEK_SET);
    log->origin = origin;
    log->lines = (struct lines){ fd, offset, .is_skipping = offset && offset != reported };
}

static enum health_status slurmd_log_sample(void *state, struct frame *frame, struct error *err)
{
    struct slurmd_log *log = state;
    const char *path = log->config->settings->slurmd_log;
    const int fd = *path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    const int cause = errno;
    struct stat status = { 0 };
    const bool is_file = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    const int64_t origin = is_file ? origin_of(fd) : 0;
    /* A file that was renamed is read to its end. One that was cut short has other lines now. */
    const bool is_done =
        !log->origin || origin_of(log->lines.fd) != log->origin || take_lines(log, frame);

    if (origin && origin != log->origin && is_done) {
        follow(log, fd, origin, status.st_size);
        take_lines(log, frame);
    } else if (fd >= 0) {
        close(fd);
    }
    log->has_begun = true;
    if (is_file)
        return HEALTH_OK;
    if (!*path)
        error_format(err, "Slurm names no SlurmdLogFile; name slurmd's or the system's log as "
                          "slurmd_log under [agent]");
    else
        error_format(err, "cannot read %s: %s", path,
                     fd >= 0           ? "it is not a plain file"
                     : cause == EACCES ? "that needs root"
                                       : strerror(cause));
    return !*path || (fd < 0 && cause == ENOENT) ? HEALTH_ABSENT : HEALTH_FAILED;
}

const struct source_ops slurmd_log_source = {
    .name = "slurmd_log",
    .may_block = true,
    .open = slurmd_log_open,
    .sample = slurmd_log_sample,
    .close = slurmd_log_close,
};
