/* Lustre mounts, from the client's statistics. They count what programs ask for, so reads from the
 * cache are among them. */
#include "base/file.h"
#include "base/text.h"
#include "sources/gauge.h"

/* From release 2.12 on, and before it. */
static const char *const places[] = { "sys/kernel/debug/lustre/llite", "proc/fs/lustre/llite" };

/* The same for writes follow. */
enum counter {
    CALLS,
    BYTES,
    TIMED_CALLS,
    TIME_US,
    WRITING,
    COUNTERS = 2 * WRITING
};

/* NAME COUNT samples [UNIT] MIN MAX SUM. A line is left out while its count is 0. */
static void read_line(const char *text, const char *key, uint64_t *count, uint64_t *sum)
{
    const char *at = counter_line(text, key);

    *count = *sum = 0;
    if (!*at)
        return;
    *count = counter_scan(&at);
    at += strcspn(at, "]\n");
    text_skip(&at, "]");
    for (int i = 0; i < 3; i++)
        *sum = counter_scan(&at);
}

static void add_values(struct frame *frame, int subject, const struct rates *rates)
{
    const double *read = rates->of;
    const double *write = rates->of + WRITING;

    frame_add_value(frame, subject, METRIC_LUSTRE_READ, read[BYTES]);
    frame_add_value(frame, subject, METRIC_LUSTRE_WRITE, write[BYTES]);
    frame_add_value(frame, subject, METRIC_LUSTRE_READ_OPS, read[CALLS]);
    frame_add_value(frame, subject, METRIC_LUSTRE_WRITE_OPS, write[CALLS]);
    frame_add_value(frame, subject, METRIC_LUSTRE_READ_LATENCY,
                    read[TIME_US] / read[TIMED_CALLS] / 1000);
    frame_add_value(frame, subject, METRIC_LUSTRE_WRITE_LATENCY,
                    write[TIME_US] / write[TIMED_CALLS] / 1000);
}

/* client is FILESYSTEM-ID. */
static void add_client(struct gauge *gauge, const char *client, const char *text,
                       struct frame *frame, struct rates *total)
{
    char *name = xstrdup(client);
    char *id = strrchr(name, '-');
    uint64_t counters[COUNTERS];
    struct rates rates;

    read_line(text, "read_bytes ", &counters[CALLS], &counters[BYTES]);
    read_line(text, "read ", &counters[TIMED_CALLS], &counters[TIME_US]);
    read_line(text, "write_bytes ", &counters[WRITING + CALLS], &counters[WRITING + BYTES]);
    read_line(text, "write ", &counters[WRITING + TIMED_CALLS], &counters[WRITING + TIME_US]);
    /* Every sound file has this line, so an empty one does not pass for an idle client. */
    for (int i = 0; i < COUNTERS && !*counter_line(text, "snapshot_time "); i++)
        counters[i] = counters[i] ? counters[i] : COUNTER_UNKNOWN;
    rates = meters_take(&gauge->meters, client, counters, COUNTERS);
    if (id)
        *id = '\0';
    add_values(frame, source_part(gauge->config, "lustre", frame, PART_LUSTRE, name), &rates);
    rates_add(total, &rates);
    free(name);
}

static enum health_status lustre_sample(void *state, struct frame *frame, struct error *err)
{
    struct gauge *gauge = state;
    struct strings clients = { 0 };
    struct rates total = { 0 };
    enum health_status health = HEALTH_OK;

    gauge_begin(gauge, frame);
    for (size_t i = 0; i < COUNT_OF(places) && !meters_any(&gauge->meters); i++) {
        file_list_folders(gauge->config->root_fd, places[i], &clients);
        vec_each (client, &clients) {
            const char *text = gauge_read(gauge, NULL, "%s/stats", *client);

            if (text)
                add_client(gauge, strrchr(*client, '/') + 1, text, frame, &total);
        }
        strings_free(&clients);
    }
    if (meters_any(&gauge->meters)) {
        add_values(frame, SUBJECT_NODE, &total);
        return health;
    }
    file_list_folders(gauge->config->root_fd, "sys/fs/lustre/llite", &clients);
    health = clients.count ? HEALTH_FAILED : HEALTH_ABSENT;
    error_format(err, clients.count
                          ? "Lustre is mounted, but reading its statistics needs root, and "
                            "debugfs mounted on /sys/kernel/debug"
                          : "no Lustre mount");
    strings_free(&clients);
    return health;
}

const struct source_ops lustre_source = {
    .name = "lustre",
    .may_block = true,
    .rests_if_absent = true,
    .needs_baseline = true,
    .open = gauge_open,
    .sample = lustre_sample,
    .close = gauge_close,
};
