/* The node's memory, from /proc/meminfo. */
#include <math.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "sources/source.h"

#define MEMINFO_MAX_BYTES ((size_t)1 << 20)

struct memory {
    int root_fd;
    struct buf text;
};

/* NAN if the line is missing. */
static double bytes_of(const struct buf *text, const char *key)
{
    const char *at = strstr(buf_text(text), key);
    int64_t kibibytes;

    if (!at)
        return NAN;
    at += strlen(key);
    at += strspn(at, " \t");
    return number_scan(&at, &kibibytes) ? (double)kibibytes * 1024 : NAN;
}

static void *memory_open(const struct source_config *config)
{
    struct memory *memory = xcalloc(1, sizeof(*memory));

    memory->root_fd = config->root_fd;
    return memory;
}

static enum health_status memory_sample(void *state, struct frame *frame, struct error *err)
{
    struct memory *memory = state;
    double total;
    double used;

    if (file_read(memory->root_fd, "proc/meminfo", MEMINFO_MAX_BYTES, &memory->text, err) < 0)
        return HEALTH_FAILED;
    total = bytes_of(&memory->text, "MemTotal:");
    used = total - bytes_of(&memory->text, "MemAvailable:");
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_TOTAL, total);
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_USED, used);
    if (!isnan(used))
        return HEALTH_OK;
    error_format(err, "proc/meminfo lacks MemTotal or MemAvailable");
    return HEALTH_DEGRADED;
}

static void memory_close(void *state)
{
    struct memory *memory = state;

    buf_free(&memory->text);
    free(memory);
}

const struct source_ops memory_source = {
    .name = "memory",
    .open = memory_open,
    .sample = memory_sample,
    .close = memory_close,
};
