/* Local disks, from /proc/diskstats. Partitions and stacked devices would count the same request
 * again, and are left out. */
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "sources/gauge.h"

#define SECTOR_BYTES 512
#define DIGITS "0123456789"

/* The first columns after the name. IN_FLIGHT is no counter. */
enum column {
    READS,
    READS_MERGED,
    READ_SECTORS,
    READ_MS,
    WRITES,
    WRITES_MERGED,
    WRITE_SECTORS,
    WRITE_MS,
    IN_FLIGHT,
    BUSY_MS,
    COLUMNS
};

static bool is_virtual(const char *name)
{
    static const char *const kinds[] = { "loop", "ram", "zram", "dm-",  "md",     "md_d",
                                         "sr",   "fd",  "zd",   "drbd", "bcache", "emcpower" };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *rest = name;

        if (text_skip(&rest, kinds[i]) && (strspn(rest, DIGITS) || strlen(kinds[i]) > 6))
            return true;
    }
    return false;
}

/* sda1 of sda, or nvme0n1p1 of nvme0n1. The kernel lists partitions straight after their disk. */
static bool is_partition(const char *name, const char *disk)
{
    if (!*disk || !text_skip(&name, disk) ||
        (strchr(DIGITS, disk[strlen(disk) - 1]) && !text_skip(&name, "p")))
        return false;
    return *name && !name[strspn(name, DIGITS)];
}

/* With NVMe multipath, nvme0n1 stands for its paths: nvme0c0n1, nvme0c1n1 and so on. */
static bool has_paths(const char *name, const char *all)
{
    const char *rest = name;
    char path[48];

    if (!text_skip(&rest, "nvme"))
        return false;
    rest += strspn(rest, DIGITS);
    snprintf(path, sizeof(path), " %.*sc", (int)(rest - name), name);
    for (const char *at = strstr(all, path); *rest == 'n' && at; at = strstr(at, path)) {
        at += strlen(path);
        at += strspn(at, DIGITS);
        if (text_skip(&at, rest) && *at == ' ')
            return true;
    }
    return false;
}

/* Busy time is counted in jiffies, so a short frame may seem to hold more of it than it can. */
static double busy_percent(const struct rates *rates)
{
    const double percent = rates->of[BUSY_MS] / 10;

    return percent <= 125 ? fmin(percent, 100) : NAN;
}

static void add_values(struct frame *frame, int subject, const struct rates *rates, double busy)
{
    const double *of = rates->of;

    frame_add_value(frame, subject, METRIC_DISK_READ, of[READ_SECTORS] * SECTOR_BYTES);
    frame_add_value(frame, subject, METRIC_DISK_WRITE, of[WRITE_SECTORS] * SECTOR_BYTES);
    frame_add_value(frame, subject, METRIC_DISK_READ_OPS, of[READS]);
    frame_add_value(frame, subject, METRIC_DISK_WRITE_OPS, of[WRITES]);
    frame_add_value(frame, subject, METRIC_DISK_UTIL, busy);
    frame_add_value(frame, subject, METRIC_DISK_WAIT,
                    (of[READ_MS] + of[WRITE_MS]) / (of[READS] + of[WRITES]));
}

static enum health_status disk_sample(void *state, struct frame *frame, struct error *err)
{
    struct gauge *gauge = state;
    const char *text = gauge_read(gauge, err, "proc/diskstats");
    struct rates total = { 0 };
    char disk[32] = "";
    double busiest = 0;

    gauge_begin(gauge, frame);
    if (!text)
        return HEALTH_FAILED;
    for (const char *at = text; *at; at = text_next_line(at)) {
        uint64_t counters[COLUMNS];
        struct rates rates;
        char name[sizeof(disk)];
        double busy;

        counter_scan(&at);
        if (counter_scan(&at) == COUNTER_UNKNOWN || !text_word(&at, name, sizeof(name)) ||
            is_partition(name, disk))
            continue;
        text_copy(disk, sizeof(disk), name);
        if (is_virtual(name) || has_paths(name, text))
            continue;
        for (enum column column = 0; column < COLUMNS; column++)
            counters[column] = counter_scan(&at);
        counters[IN_FLIGHT] = 0;
        rates = meters_take(&gauge->meters, name, counters, COLUMNS);
        busy = busy_percent(&rates);
        add_values(frame, source_part(gauge->config, "disk", frame, PART_DISK, name), &rates, busy);
        rates_add(&total, &rates);
        busiest = isnan(busy) || busy > busiest ? busy : busiest;
    }
    if (!meters_any(&gauge->meters)) {
        error_format(err, "no local disk");
        return HEALTH_ABSENT;
    }
    add_values(frame, SUBJECT_NODE, &total, busiest);
    return HEALTH_OK;
}

const struct source_ops disk_source = {
    .name = "disk",
    .needs_baseline = true,
    .open = gauge_open,
    .sample = disk_sample,
    .close = gauge_close,
};
