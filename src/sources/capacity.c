/* How full the local, NFS and Lustre file systems are.
 *
 * Each is asked as a frame starts, and its answer is taken as the frame ends, so nothing is waited
 * for. One that has not answered is not asked again until it has.
 *
 * Agents run on every node for good, and their frames end together. So they ask servers only once a
 * minute, each node at a time of its own, and leave alone what autofs would unmount. */
#include <errno.h>
#include <math.h>

#include "base/text.h"
#include "sources/mounts.h"
#include "sources/probe.h"

/* However short the frames, servers are asked no more often than this. */
#define LEAST_GAP_MS 900
#define SILENT_AFTER_MS (3 * SECOND_MS / 2)
#define SERVER_GAP_MS MINUTE_MS
#define MAX_VOLUMES 512

static const struct family {
    const char *source; /* that its detail goes with */
    const char *types;
    enum part_kind kind;
    enum metric used, total;
} families[] = {
    { "disk", "ext2 ext3 ext4 xfs btrfs f2fs zfs", PART_VOLUME, METRIC_DISK_USED,
      METRIC_DISK_TOTAL },
    { "nfs", "nfs nfs4", PART_NFS, METRIC_NFS_USED, METRIC_NFS_TOTAL },
    { "lustre", "lustre", PART_LUSTRE, METRIC_LUSTRE_USED, METRIC_LUSTRE_TOTAL },
};

/* One file system, however often it is mounted. */
struct volume {
    const struct family *family;
    char device[24];
    char name[128];
    struct probe *probe; /* NULL once its answer has been taken */
    int64_t asked_ms;
    int cause; /* the errno of its last answer */
    bool is_mounted;
};

struct capacity {
    struct gauge *gauge;
    int64_t asked_ms;
    bool is_agents;
    int64_t offset_ms; /* this node's, within SERVER_GAP_MS */
    int64_t turn;      /* which of those gaps servers were last asked in */
    bool servers_are_due;
    struct error trouble; /* of the last frame with answers */
    struct {
        VEC_MEMBERS(struct volume);
    } volumes;
};

static void *capacity_open(const struct source_config *config)
{
    struct capacity *capacity = xcalloc(1, sizeof(*capacity));

    capacity->gauge = gauge_open(config);
    capacity->is_agents = !config->beat.origin_ms;
    capacity->offset_ms = (int64_t)(text_hash(config->settings->node) % SERVER_GAP_MS);
    return capacity;
}

static void capacity_close(void *state)
{
    struct capacity *capacity = state;

    vec_each (volume, &capacity->volumes)
        probe_release(volume->probe);
    vec_free(&capacity->volumes);
    gauge_close(capacity->gauge);
    free(capacity);
}

static const struct family *family_of(const struct mount *mount)
{
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        /* Images are full by design. */
        if (text_list_has(family->types, mount->type))
            return family->kind != PART_VOLUME || mount->is_writable ? family : NULL;
    }
    return NULL;
}

static void start_probe(struct capacity *capacity, struct volume *volume, const char *path)
{
    const struct source_config *config = capacity->gauge->config;
    const bool is_paced = capacity->is_agents && volume->family->kind != PART_VOLUME;
    /* The second half of the frame is left for the answer. */
    const int64_t delay_ms = is_paced ? capacity->offset_ms % config->beat.interval_ms / 2 : 0;

    if (volume->probe || (is_paced && !capacity->servers_are_due))
        return;
    volume->probe = probe_start(config->root_fd, path, delay_ms);
    volume->asked_ms = capacity->asked_ms + delay_ms;
}

static void ask(struct capacity *capacity, const struct mount *mount, const struct family *family)
{
    /* As the statistics name it: a Lustre mount's source is SERVERS:/NAME[/FOLDER]. */
    const char *name = family->kind == PART_LUSTRE ? strstr(mount->source, ":/") : NULL;
    struct volume *volume = NULL;

    vec_each (known, &capacity->volumes) {
        if (known->family == family && text_equal(known->device, mount->device))
            volume = known;
    }
    if (!volume && capacity->volumes.count < MAX_VOLUMES) {
        volume = vec_push(&capacity->volumes);
        volume->family = family;
        text_copy(volume->device, sizeof(volume->device), mount->device);
    }
    if (!volume || volume->is_mounted)
        return;
    volume->is_mounted = true;
    text_copy(volume->name, sizeof(volume->name), name ? name + 2 : mount->path);
    if (name)
        volume->name[strcspn(volume->name, "/")] = '\0';
    start_probe(capacity, volume, mount->path);
}

static int ask_all(struct capacity *capacity, struct error *err)
{
    struct mounts mounts = { 0 };
    const int result = mounts_read(capacity->gauge, &mounts, err);
    const int64_t turn = (clock_now_ms() - capacity->offset_ms) / SERVER_GAP_MS;
    size_t kept = 0;

    capacity->servers_are_due = turn != capacity->turn;
    capacity->turn = turn;
    capacity->asked_ms = clock_steady_ms();
    vec_each (volume, &capacity->volumes)
        volume->is_mounted = false;
    vec_each (mount, &mounts) {
        if (family_of(mount) && mounts_find(&mounts, mount->path) == mount &&
            !(capacity->is_agents && mounts_may_expire(&mounts, mount)))
            ask(capacity, mount, family_of(mount));
    }
    vec_each (volume, &capacity->volumes) {
        if (volume->is_mounted)
            capacity->volumes.items[kept++] = *volume;
        else
            probe_release(volume->probe);
    }
    capacity->volumes.count = kept;
    mounts_free(&mounts);
    return result;
}

/* NANs if it has no answer. False if it is to be left out, because it cannot be entered or has
 * been unmounted. */
static bool take_answer(struct volume *volume, struct space *space, struct error *err)
{
    const int64_t waited_ms = clock_steady_ms() - volume->asked_ms;
    const bool answered = volume->probe && probe_result(volume->probe, space);

    if (answered) {
        probe_release(volume->probe);
        volume->probe = NULL;
        volume->cause = space->cause;
        if (!space->cause)
            return true;
    }
    if (volume->probe && waited_ms >= SILENT_AFTER_MS)
        source_fault(err, "%s does not answer; check its server", volume->name);
    else if (volume->cause == EACCES || volume->cause == ENOENT)
        return false;
    else if (volume->cause)
        source_fault(err, "%s: %s", volume->name, strerror(volume->cause));
    *space = (struct space){ 0, NAN, NAN };
    return true;
}

static void add_space(struct frame *frame, int subject, const struct family *family,
                      const struct space *space, double fullness)
{
    frame_add_value(frame, subject, family->used, space->used_bytes);
    frame_add_value(frame, subject, family->total, space->total_bytes);
    if (family->kind == PART_VOLUME)
        frame_add_value(frame, subject, METRIC_DISK_FULLNESS, fullness);
}

static void add_family(struct capacity *capacity, const struct family *family, struct frame *frame)
{
    struct space all = { 0 };
    double fullest = 0;

    vec_each (volume, &capacity->volumes) {
        struct space space;
        double fullness;

        if (volume->family != family || !take_answer(volume, &space, &capacity->trouble) ||
            space.total_bytes == 0)
            continue;
        fullness = 100 * (space.used_bytes / space.total_bytes);
        add_space(
            frame,
            source_part(capacity->gauge->config, family->source, frame, family->kind, volume->name),
            family, &space, fullness);
        all.used_bytes += space.used_bytes;
        all.total_bytes += space.total_bytes;
        fullest = fmax(fullest, fullness);
    }
    if (all.total_bytes > 0)
        add_space(frame, SUBJECT_NODE, family, &all, fullest);
}

static enum health_status capacity_sample(void *state, struct frame *frame, struct error *err)
{
    struct capacity *capacity = state;

    if (clock_steady_ms() - capacity->asked_ms >= LEAST_GAP_MS || !capacity->volumes.count) {
        capacity->trouble.message[0] = '\0';
        for (size_t i = 0; i < COUNT_OF(families); i++)
            add_family(capacity, &families[i], frame);
        if (ask_all(capacity, err) < 0)
            return HEALTH_FAILED;
    }
    *err = capacity->trouble;
    if (!capacity->volumes.count)
        error_format(err, "no local, NFS or Lustre file system");
    return !capacity->volumes.count ? HEALTH_ABSENT : *err->message ? HEALTH_DEGRADED : HEALTH_OK;
}

const struct source_ops capacity_source = {
    .name = "capacity",
    .may_block = true,
    .needs_baseline = true,
    .open = capacity_open,
    .sample = capacity_sample,
    .close = capacity_close,
};
