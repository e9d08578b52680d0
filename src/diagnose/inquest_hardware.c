/* Findings on the GPUs that a run was given: heat, faults, and other people's processes. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "diagnose/inquest.h"
#include "model/meaning.h"

static size_t incident_count(const struct inquest *inquest)
{
    return inquest->incidents ? inquest->incidents->count : 0;
}

static bool is_on_nodes(const struct incident *incident, const struct strings *nodes)
{
    vec_each (node, nodes) {
        if (text_equal(*node, incident->node))
            return true;
    }
    return false;
}

static void add_node_xids(const struct inquest *inquest, struct finding *finding)
{
    struct buf codes = { 0 };

    for (size_t i = 0; i < incident_count(inquest); i++) {
        const struct incident *incident = &inquest->incidents->items[i];
        char code[24];

        snprintf(code, sizeof(code), "%" PRId64, incident->event.code);
        if (is_on_nodes(incident, &finding->nodes) && !text_list_has(buf_text(&codes), code))
            buf_join(&codes, ", ", code);
    }
    if (codes.length)
        finding_say(&finding->evidence, "the node also had Xid %s", codes.data);
    buf_free(&codes);
}

static void find_cooling(const struct inquest *inquest, struct findings *findings)
{
    struct clue all;
    struct finding *finding =
        inquest_gather(inquest, findings, FINDING_COOLING, CLUE_WARMING, NULL, &all);

    if (!finding)
        return;
    finding_name_gpus(&finding->evidence, &finding->gpus);
    buf_printf(&finding->evidence, " warmed from %s to %s while utilisation stayed near %.0f%%",
               units_label(clue_mean(&all, WARMTH_BEFORE), "°C").text,
               units_label(clue_mean(&all, WARMTH_TEMPERATURE), "°C").text,
               clue_mean(&all, WARMTH_UTIL));
    if (!isnan(clue_mean(&all, WARMTH_POWER)))
        buf_printf(&finding->evidence, " and power near %s",
                   units_label(clue_mean(&all, WARMTH_POWER), "W").text);
    add_node_xids(inquest, finding);
    buf_puts(&finding->advice,
             "save a checkpoint, and ask the administrators to check the node's fans, airflow or "
             "coolant");
}

static void find_throttling(const struct inquest *inquest, struct findings *findings)
{
    static const char *const causes[] = { [THROTTLE_THERMAL] = "heat",
                                          [THROTTLE_HARDWARE] = "hardware slowdown",
                                          [THROTTLE_BRAKE] = "the power supply's brake" };
    struct clue all;
    struct finding *finding =
        inquest_gather(inquest, findings, FINDING_THROTTLED, CLUE_THROTTLED, NULL, &all);
    int cause = THROTTLE_HARDWARE;

    if (!finding)
        return;
    /* Hardware slowdown goes with either of the others, which say more. */
    if (2 * clue_mean(&all, THROTTLE_BRAKE) > fmax(clue_mean(&all, cause), 0))
        cause = THROTTLE_BRAKE;
    else if (2 * clue_mean(&all, THROTTLE_THERMAL) > fmax(clue_mean(&all, cause), 0))
        cause = THROTTLE_THERMAL;
    buf_printf(&finding->evidence, "%s held down the clocks of ", causes[cause]);
    finding_name_gpus(&finding->evidence, &finding->gpus);
    buf_printf(&finding->evidence, " for %.0f%% of %s", clue_mean(&all, cause),
               inquest_length_label(finding, &all).text);
    if (!isnan(clue_mean(&all, THROTTLE_CLOCK)))
        buf_printf(&finding->evidence, ", at %s",
                   units_label(clue_mean(&all, THROTTLE_CLOCK), "MHz").text);
    buf_printf(&finding->advice, "ask the administrators to check the node's %s, and --exclude it",
               cause == THROTTLE_THERMAL ? "cooling"
               : cause == THROTTLE_BRAKE ? "power supply"
                                         : "cooling and power supply");
}

static void word_xid(struct finding *finding, const struct event *event, int64_t count)
{
    const struct meaning *meaning = meaning_of(event);

    buf_printf(&finding->evidence, "Xid %" PRId64 " on ", event->code);
    finding_name_gpus(&finding->evidence, &finding->gpus);
    if (count > 1)
        buf_printf(&finding->evidence, ", %" PRId64 " times", count);
    if (meaning->summary)
        buf_printf(&finding->evidence, ": %s", meaning->summary);
    if (meaning->cause != CAUSE_UNKNOWN)
        finding_say(&finding->evidence, "likely cause: the %s", meaning_cause_name(meaning->cause));
    if (meaning->cause == CAUSE_HARDWARE || meaning->cause == CAUSE_SYSTEM)
        buf_printf(&finding->advice, "tell the administrators%s%s",
                   meaning->advice ? ", who should " : "", meaning->advice ? meaning->advice : "");
    else
        buf_puts(&finding->advice,
                 meaning->advice ? meaning->advice : "see the program's output from that time");
}

static bool is_same_xid(const struct incident *a, const struct incident *b)
{
    return a->allocation && b->allocation && a->event.code == b->event.code;
}

/* One finding for each code. */
static void find_xids(const struct inquest *inquest, struct findings *findings)
{
    const size_t count = incident_count(inquest);
    bool *is_told = xcalloc(count, sizeof(*is_told));
    bool *is_named = xcalloc(inquest->run->allocations.count, sizeof(*is_named));

    for (size_t i = 0; i < count; i++) {
        const struct incident *first = &inquest->incidents->items[i];
        struct finding *finding;
        int64_t times = 0;

        if (is_told[i] || !first->allocation || first->event.code == XID_TORN_DOWN)
            continue;
        finding = findings_add(findings, FINDING_XID,
                               (struct span){ first->event.first_ms, first->event.last_ms });
        memset(is_named, 0, inquest->run->allocations.count * sizeof(*is_named));
        for (size_t next = i; next < count; next++) {
            const struct incident *same = &inquest->incidents->items[next];
            size_t gpu;

            if (!is_same_xid(first, same))
                continue;
            gpu = same->allocation - inquest->run->allocations.items;
            if (!is_named[gpu])
                inquest_add_gpu(inquest, finding, gpu);
            is_told[next] = is_named[gpu] = true;
            times += event_count(&same->event);
            finding->span.from_ms = min64(finding->span.from_ms, same->event.first_ms);
            finding->span.to_ms = max64(finding->span.to_ms, same->event.last_ms);
        }
        word_xid(finding, &first->event, times);
    }
    free(is_told);
    free(is_named);
}

static void find_lost_gpus(const struct inquest *inquest, struct findings *findings)
{
    struct clue all;
    struct finding *finding =
        inquest_gather(inquest, findings, FINDING_GPU_LOST, CLUE_LOST, NULL, &all);

    if (!finding)
        return;
    buf_puts(&finding->evidence, "the driver had lost ");
    finding_name_gpus(&finding->evidence, &finding->gpus);
    buf_printf(&finding->evidence, " for %s", inquest_length_label(finding, &all).text);
    buf_puts(&finding->advice, "tell the administrators, and run it again on another node");
}

/* Where a site keeps no job in a cgroup, every process is outside any job. */
static bool is_tracked(const struct summary *summary)
{
    vec_each (usage, &summary->gpus) {
        if (usage->own_ms)
            return true;
    }
    return summary->hosts[HOST_JOB_MEM_USED].covered_ms > 0;
}

static void find_strays(const struct inquest *inquest, struct findings *findings,
                        enum clue_kind kind)
{
    struct clue all;
    struct finding *finding =
        inquest_gather(inquest, findings, FINDING_STRAY_PROCESS, kind, NULL, &all);

    if (!finding)
        return;
    buf_printf(&finding->evidence, "a process %s was on ",
               kind == CLUE_OTHER_JOB ? "of another job" : "from outside any job");
    finding_name_gpus(&finding->evidence, &finding->gpus);
    buf_printf(&finding->evidence, " for %s", inquest_length_label(finding, &all).text);
    buf_puts(&finding->advice,
             kind == CLUE_OTHER_JOB
                 ? "tell the administrators: ConstrainDevices=yes in cgroup.conf keeps jobs apart"
                 : "if it is yours, from ssh or Docker, start it with srun; else tell the "
                   "administrators");
}

void inquest_find_in_hardware(const struct inquest *inquest, struct findings *findings)
{
    find_lost_gpus(inquest, findings);
    find_xids(inquest, findings);
    find_throttling(inquest, findings);
    find_cooling(inquest, findings);
    find_strays(inquest, findings, CLUE_OTHER_JOB);
    if (is_tracked(inquest->summary))
        find_strays(inquest, findings, CLUE_NO_JOB);
}
