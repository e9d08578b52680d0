/* The node's CPUs, from /proc/stat. */
#include <stdio.h>

#include "base/text.h"
#include "sources/gauge.h"

/* Guest time follows these, and is already within user and nice. */
enum column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    COLUMNS
};

/* name is "cpu" for all of them. False if the line is cut short. */
static bool add_times(struct gauge *gauge, const char *name, const char *at, struct frame *frame,
                      int subject)
{
    uint64_t ticks[COLUMNS];
    uint64_t kernel, waiting, other;
    struct rates rates;
    char iowait[48];
    double all;

    for (enum column column = 0; column < COLUMNS; column++)
        ticks[column] = counter_scan(&at);
    kernel = counter_sum(ticks[SYSTEM], counter_sum(ticks[IRQ], ticks[SOFTIRQ]));
    other = counter_sum(ticks[USER], counter_sum(ticks[NICE], ticks[STEAL]));
    waiting = counter_sum(ticks[IDLE], ticks[IOWAIT]);
    rates = meters_take(&gauge->meters, name, (uint64_t[]){ kernel, other, waiting }, 3);
    all = rates.of[0] + rates.of[1] + rates.of[2];
    frame_add_value(frame, subject, METRIC_CPU_UTIL, 100 * ((rates.of[0] + rates.of[1]) / all));
    frame_add_value(frame, subject, METRIC_CPU_SYSTEM, 100 * (rates.of[0] / all));
    /* It has a meter of its own, because the kernel may move time from it back to idle. */
    snprintf(iowait, sizeof(iowait), "%s iowait", name);
    rates = meters_take(&gauge->meters, iowait, &ticks[IOWAIT], 1);
    frame_add_value(frame, subject, METRIC_CPU_IOWAIT, 100 * (rates.of[0] / all));
    return ticks[STEAL] != COUNTER_UNKNOWN;
}

static enum health_status cpu_sample(void *state, struct frame *frame, struct error *err)
{
    struct gauge *gauge = state;
    const char *text = gauge_read(gauge, err, "proc/stat");
    const char *at = text;
    struct rates rates;
    int count = 0;

    gauge_begin(gauge, frame);
    if (!text)
        return HEALTH_FAILED;
    if (!text_skip(&at, "cpu ") || !add_times(gauge, "cpu", at, frame, SUBJECT_NODE)) {
        error_format(err, "%s/proc/stat does not start with the CPUs' totals", gauge->config->root);
        return HEALTH_FAILED;
    }
    for (at = strchr(at, '\n'); at && text_skip(&at, "\ncpu"); at = strchr(at, '\n'), count++) {
        const int length = (int)strspn(at, "0123456789");
        char number[16];
        int subject;

        snprintf(number, sizeof(number), "%.*s", length, at);
        subject = source_part(gauge->config, "cpu", frame, PART_CPU, number);
        if (subject != SUBJECT_NONE)
            add_times(gauge, number, at + length, frame, subject);
    }
    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_COUNT, count);
    rates =
        meters_take(&gauge->meters, "events",
                    (uint64_t[]){ counter_find(text, "intr "), counter_find(text, "ctxt ") }, 2);
    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_INTERRUPTS, rates.of[0]);
    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_SWITCHES, rates.of[1]);
    return HEALTH_OK;
}

const struct source_ops cpu_source = {
    .name = "cpu",
    .needs_baseline = true,
    .open = gauge_open,
    .sample = cpu_sample,
    .close = gauge_close,
};
