/* NFS mounts, from /proc/self/mountstats. The kernel keeps these figures for each file system, not
 * for each job, and shows them again for every mount of it. No server is asked. */
#include <errno.h>
#include <limits.h>

#include "base/map.h"
#include "base/text.h"
#include "sources/mounts.h"

/* The same for writes follow. */
enum counter {
    APP_BYTES,
    SERVER_BYTES,
    OPERATIONS,
    ROUND_TRIP_MS,
    TOTAL_MS,
    WRITING,
    COUNTERS = 2 * WRITING
};

struct round {
    struct gauge *gauge;
    struct frame *frame;
    struct mounts mounts;
    struct map counted;
    struct rates total;
};

static void add_values(struct frame *frame, int subject, const struct rates *rates)
{
    static const enum metric metrics[COUNTERS] = {
        METRIC_NFS_APP_READ,     METRIC_NFS_READ,      METRIC_NFS_READ_OPS,
        METRIC_NFS_READ_LATENCY, METRIC_NFS_READ_WAIT, METRIC_NFS_APP_WRITE,
        METRIC_NFS_WRITE,        METRIC_NFS_WRITE_OPS, METRIC_NFS_WRITE_LATENCY,
        METRIC_NFS_WRITE_WAIT,
    };

    for (int counter = 0; counter < COUNTERS; counter++) {
        const int part = counter % WRITING;
        const double operations = rates->of[counter - part + OPERATIONS];

        frame_add_value(frame, subject, metrics[counter],
                        rates->of[counter] / (part > OPERATIONS ? operations : 1));
    }
}

static void scan_line(const char *block, const char *key, uint64_t numbers[8])
{
    const char *at = counter_line(block, key);

    for (int i = 0; i < 8; i++)
        numbers[i] = counter_scan(&at);
}

static void read_counters(const char *block, uint64_t counters[COUNTERS])
{
    uint64_t bytes[8];

    /* Each way: through the cache, direct, and from the server. */
    scan_line(block, "bytes:", bytes);
    for (size_t writing = 0; writing < 2; writing++) {
        uint64_t *of = counters + writing * WRITING;
        uint64_t operation[8];

        scan_line(block, writing ? "WRITE:" : "READ:", operation);
        of[APP_BYTES] = counter_sum(bytes[writing], bytes[2 + writing]);
        of[SERVER_BYTES] = bytes[4 + writing];
        of[OPERATIONS] = operation[0];
        of[ROUND_TRIP_MS] = operation[6];
        of[TOTAL_MS] = operation[7];
    }
}

/* device SOURCE mounted on PATH with fstype TYPE, and then the statistics. */
static void add_block(struct round *round, const char *at)
{
    const struct mount *mount;
    uint64_t counters[COUNTERS];
    struct rates rates;
    const char *key;
    char source[PATH_MAX];
    char path[PATH_MAX];
    char type[24];

    if (!text_skip(&at, "device") || !text_word(&at, source, sizeof(source)) ||
        !text_skip(&at, " mounted on") || !text_word(&at, path, sizeof(path)) ||
        !text_skip(&at, " with fstype") || !text_word(&at, type, sizeof(type)) ||
        !mounts_type_is_nfs(type))
        return;
    mounts_unescape(path);
    mount = mounts_find(&round->mounts, path);
    key = mount && mounts_type_is_nfs(mount->type) ? mount->device : source;
    if (map_get(&round->counted, key))
        return;
    map_put(&round->counted, key, round);
    read_counters(at, counters);
    rates = meters_take(&round->gauge->meters, key, counters, COUNTERS);
    add_values(round->frame, source_part(round->gauge->config, "nfs", round->frame, PART_NFS, path),
               &rates);
    rates_add(&round->total, &rates);
}

static enum health_status nfs_sample(void *state, struct frame *frame, struct error *err)
{
    struct round round = { state, .frame = frame };
    const char *text = gauge_read(round.gauge, err, "proc/self/mountstats");
    const int cause = errno;
    char *blocks;

    gauge_begin(round.gauge, frame);
    if (!text)
        return cause == ENOENT ? HEALTH_ABSENT : HEALTH_FAILED;
    blocks = strstr(text, " with fstype nfs") ? xstrdup(text) : NULL;
    if (blocks)
        mounts_read(round.gauge, &round.mounts, NULL);
    for (char *block = blocks, *next; block; block = next) {
        next = strstr(block, "\ndevice ");
        if (next)
            *next++ = '\0';
        add_block(&round, block);
    }
    free(blocks);
    mounts_free(&round.mounts);
    map_free(&round.counted, NULL);
    if (!meters_any(&round.gauge->meters)) {
        error_format(err, "no NFS mount");
        return HEALTH_ABSENT;
    }
    add_values(frame, SUBJECT_NODE, &round.total);
    return HEALTH_OK;
}

const struct source_ops nfs_source = {
    .name = "nfs",
    .may_block = true,
    .rests_if_absent = true,
    .needs_baseline = true,
    .open = gauge_open,
    .sample = nfs_sample,
    .close = gauge_close,
};
