/* The driver's lines in the kernel's log, from /dev/kmsg. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "sources/kernel_line.h"
#include "sources/lines.h"
#include "sources/source.h"

#define BOOT_ID "proc/sys/kernel/random/boot_id"

/* A prefix is 8 times the facility, and the level. Only the kernel can write facility 0. */
#define KERNEL_PREFIXES 8

/* In a frame, with NVML's. It is enough for storms of two Xids on each of 56 MIG slices, so that
 * what follows them does not wait. The rest of a frame's room is for slurmd's log. */
#define MAX_EVENTS 160

struct kernel_log {
    const struct source_config *config;
    int cause;          /* why it is not open */
    int64_t origin;     /* of this boot */
    int64_t position;   /* of the last record reported */
    int64_t drained_ms; /* when there was last nothing more to read; 0 before that */
    struct lines lines;
};

static int64_t boot_origin(int root_fd)
{
    struct buf id = { 0 };
    struct error ignored;
    int64_t origin = 0;

    if (file_read(root_fd, BOOT_ID, 256, &id, &ignored) == 0 ||
        file_read(AT_FDCWD, "/" BOOT_ID, 256, &id, &ignored) == 0)
        origin = marks_origin(buf_text(&id));
    buf_free(&id);
    return origin;
}

static void open_log(struct kernel_log *log)
{
    const struct source_config *config = log->config;

    log->lines.fd = openat(config->root_fd, "dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    log->cause = log->lines.fd < 0 ? errno : 0;
    if (log->cause)
        return;
    log->origin = boot_origin(config->root_fd);
    if (config->marks) {
        log->position = max64(log->position, marks_position(config->marks, log->origin));
    } else {
        lseek(log->lines.fd, 0, SEEK_END);
        log->drained_ms = clock_now_ms();
    }
}

static void *kernel_log_open(const struct source_config *config)
{
    struct kernel_log *log = xcalloc(1, sizeof(*log));

    log->config = config;
    open_log(log);
    return log;
}

static void kernel_log_close(void *state)
{
    struct kernel_log *log = state;

    if (log->lines.fd >= 0)
        close(log->lines.fd);
    free(log);
}

/* The log's clock counts from the boot, and drifts from the system's over months. But a record that
 * was not there at the last look is no older than that look. */
static int64_t time_of(const struct kernel_log *log, int64_t since_boot_us)
{
    const int64_t now_ms = clock_now_ms();

    return min64(
        max64(now_ms - clock_steady_ms() + since_boot_us / 1000, max64(log->drained_ms, 1)),
        now_ms);
}

/* PREFIX,SEQUENCE,MICROSECONDS,FLAGS[,MORE];TEXT */
static void take_record(struct kernel_log *log, const char *at, struct frame *frame)
{
    int64_t prefix, sequence, since_boot_us;
    struct event event;

    if (!number_scan(&at, &prefix) || prefix >= KERNEL_PREFIXES || !text_skip(&at, ",") ||
        !number_scan(&at, &sequence) || sequence < log->position || !text_skip(&at, ",") ||
        !number_scan(&at, &since_boot_us) || !strchr(at, ';'))
        return;
    event = (struct event){ .lines = 1,
                            .origin = log->origin,
                            .first_position = sequence + 1,
                            .last_position = sequence + 1 };
    if (!kernel_line_parse(strchr(at, ';') + 1, (int)prefix, &event))
        return;
    event.first_ms = event.last_ms = time_of(log, since_boot_us);
    vec_each (gpu, &frame->gpus) {
        if (!gpu->slice && event_is_about(&event, gpu))
            text_copy(event.uuid, sizeof(event.uuid), gpu->uuid);
    }
    events_add(&frame->events, &event);
}

static enum health_status kernel_log_sample(void *state, struct frame *frame, struct error *err)
{
    struct kernel_log *log = state;
    const int64_t first_offset = log->lines.offset;

    if (log->lines.fd < 0)
        open_log(log);
    while (log->lines.fd >= 0 && lines_have_room(&log->lines, first_offset, frame, MAX_EVENTS)) {
        const char *record = lines_next(&log->lines);

        if (!record) {
            log->cause = errno;
            log->drained_ms = clock_now_ms();
            break;
        }
        take_record(log, record, frame);
    }
    if (!log->cause)
        return HEALTH_OK;
    error_format(err, "cannot read %s/dev/kmsg: %s; Xids come only from NVML, without their text",
                 log->config->root,
                 log->cause == EPERM || log->cause == EACCES ? "that needs root or CAP_SYSLOG"
                                                             : strerror(log->cause));
    return log->cause == ENOENT ? HEALTH_ABSENT : HEALTH_FAILED;
}

const struct source_ops kernel_log_source = {
    .name = "kernel_log",
    .open = kernel_log_open,
    .sample = kernel_log_sample,
    .close = kernel_log_close,
};
