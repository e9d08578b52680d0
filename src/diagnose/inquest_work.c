/* Findings on how a run's GPUs work together. */
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "diagnose/inquest.h"
#include "model/rhythm.h"

/* A straggler is behind for half of its work, or for this long and most of a stretch. */
#define LONG_BEHIND_MS (10 * MINUTE_MS)

/* Time in which even the busiest GPU did nothing is not held against another. */
static bool is_left_out(const struct rules *rules, const struct usage *usage,
                        const struct usage *busiest)
{
    const struct point *util = &usage->figures[FIGURE_UTIL];
    const int64_t work_ms = usage_work_ms(busiest);
    const int64_t excess_ms = usage->state_ms[STATE_IDLE] - busiest->state_ms[STATE_IDLE] -
                              busiest->state_ms[STATE_HUNG] -
                              usage_clue(busiest, CLUE_MAYBE_HUNG)->length_ms;
    const bool has_only_blips = util->covered_ms >= (double)max64(work_ms, rules->idle_after_ms) &&
                                point_mean(util) <= (double)rules->idle_util &&
                                point_mean(&busiest->figures[FIGURE_UTIL]) >= RHYTHM_WORK_UTIL;

    return has_only_blips || (2 * excess_ms >= work_ms && 2 * usage_work_ms(usage) < work_ms);
}

static void find_unused_gpus(const struct inquest *inquest, struct findings *findings)
{
    const struct usage *gpus = inquest->summary->gpus.items;
    const size_t count = inquest_gpu_count(inquest);
    const struct usage *busiest = gpus;
    struct finding *finding = NULL;
    struct clue idle = { 0 };
    double lost_ms = 0;
    bool have_stopped = true;

    for (size_t i = 0; i < count; i++)
        busiest = gpus[i].figures[FIGURE_UTIL].sum > busiest->figures[FIGURE_UTIL].sum ? &gpus[i]
                                                                                       : busiest;
    if (!count || usage_work_ms(busiest) < inquest->rules->sustained_work_ms)
        return;
    for (size_t i = 0; i < count; i++) {
        if (!is_left_out(inquest->rules, &gpus[i], busiest))
            continue;
        finding = finding ? finding : findings_add(findings, FINDING_UNUSED_GPUS, idle.span);
        inquest_add_gpu(inquest, finding, i);
        clue_merge(&idle, usage_clue(&gpus[i], CLUE_IDLE));
        have_stopped &= gpus[i].state_ms[STATE_WORKING] >= MINUTE_MS;
        lost_ms += ((double)gpus[i].state_ms[STATE_IDLE] + gpus[i].unused_ms) *
                   run_allocation_weight(&inquest->run->allocations.items[i]);
    }
    if (!finding)
        return;
    finding->span = idle.length_ms ? idle.span : run_span(inquest->run, inquest->summary->until_ms);
    finding->lost_ms = lost_ms;
    buf_printf(&finding->evidence,
               "%zu of %zu GPUs %s while the rest were busy: ", finding->gpus.count, count,
               have_stopped ? "stopped working" : "went unused");
    finding_name_gpus(&finding->evidence, &finding->gpus);
    if (have_stopped)
        buf_puts(&finding->advice,
                 "see why that rank stopped; if the rest show 100%, they may only be "
                 "waiting for it, and else share the work out more evenly");
    else
        buf_printf(&finding->advice,
                   "ask for %zu GPU%s, or start a process for each one, as with torchrun or srun",
                   count - finding->gpus.count, count - finding->gpus.count == 1 ? "" : "s");
}

static bool takes_turns(const struct usage *usage, const struct clue *turns)
{
    return 5 * turns->length_ms >= usage_work_ms(usage);
}

static bool find_turns(const struct inquest *inquest, struct findings *findings)
{
    struct findings found = { 0 };
    struct clue all;
    struct finding *finding =
        inquest_gather(inquest, &found, FINDING_TAKING_TURNS, CLUE_TURNS, takes_turns, &all);

    if (!finding || finding->gpus.count < 2) {
        findings_free(&found);
        return false;
    }
    buf_printf(
        &finding->evidence,
        "for %s, each of %zu GPUs rose as the others fell, and a node's utilisation added up "
        "to %.0f%%: about one GPU's work",
        inquest_length_label(finding, &all).text, finding->gpus.count,
        clue_mean(&all, TURNS_UTIL_SUM));
    buf_puts(
        &finding->advice,
        "one model is probably split by layers, as device_map=\"auto\" does; use one GPU if it "
        "fits, or else tensor parallelism, FSDP or a pipeline with micro-batches");
    *vec_push(findings) = *finding;
    vec_free(&found);
    return true;
}

static bool is_persistent(const struct usage *usage, const struct clue *clue)
{
    return 2 * clue->length_ms >= usage_work_ms(usage) + usage->state_ms[STATE_HUNG] ||
           (clue->length_ms >= LONG_BEHIND_MS && 2 * clue->length_ms >= span_length_ms(clue->span));
}

static bool are_of_one_model(const struct run *run)
{
    vec_each (allocation, &run->allocations) {
        if (!text_equal(allocation->model, run->allocations.items[0].model))
            return false;
    }
    return true;
}

static const struct {
    enum clue_kind clue;
    const char *name, *unit;
} signs[] = {
    { CLUE_BEHIND_UTIL, "utilisation", "%" },
    { CLUE_BEHIND_POWER, "power", "W" },
    { CLUE_BEHIND_CLOCK, "SM clock", "MHz" },
};

static void word_straggler(struct finding *finding, const struct clue *behind)
{
    const struct clue *util = &behind[0], *power = &behind[1], *clock = &behind[2];
    const char *separator = ": ";

    finding_name_gpus(&finding->evidence, &finding->gpus);
    buf_printf(&finding->evidence, " stayed behind %s peers",
               finding->gpus.count == 1 ? "its" : "their");
    for (size_t sign = 0; sign < COUNT_OF(signs); sign++) {
        if (!behind[sign].length_ms)
            continue;
        buf_printf(&finding->evidence, "%s%s %s against %s", separator, signs[sign].name,
                   units_label(clue_mean(&behind[sign], VERSUS_OWN), signs[sign].unit).text,
                   units_label(clue_mean(&behind[sign], VERSUS_PEERS), signs[sign].unit).text);
        separator = ", ";
    }
    if (clock->length_ms)
        buf_puts(&finding->advice,
                 "a slow GPU sets the pace of all: ask the administrators to check "
                 "its cooling, power limit and clocks, and --exclude its node");
    else if (!util->length_ms && clue_mean(power, VERSUS_UTIL) >= 95)
        buf_puts(&finding->advice, "full utilisation at low power is how waiting for other ranks "
                                   "looks: see whether the work is shared out evenly");
    else
        buf_puts(&finding->advice,
                 "see whether that rank has less work, or slower input or fewer cores than the "
                 "rest; if the node is behind in other jobs too, tell the administrators");
}

static void find_stragglers(const struct inquest *inquest, struct findings *findings)
{
    /* Power and clocks tell nothing between different models. */
    const size_t sign_count = are_of_one_model(inquest->run) ? COUNT_OF(signs) : 1;
    struct clue behind[COUNT_OF(signs)] = { { .length_ms = 0 } };
    struct finding *finding = NULL;
    struct clue all = { 0 };

    for (size_t i = 0; i < inquest_gpu_count(inquest); i++) {
        const struct usage *usage = &inquest->summary->gpus.items[i];
        bool is_behind = false;

        for (size_t sign = 0; sign < sign_count; sign++) {
            const struct clue *clue = usage_clue(usage, signs[sign].clue);

            if (!clue->length_ms || !is_persistent(usage, clue))
                continue;
            clue_merge(&behind[sign], clue);
            clue_merge(&all, clue);
            is_behind = true;
        }
        if (!is_behind)
            continue;
        finding = finding ? finding : findings_add(findings, FINDING_STRAGGLER, all.span);
        finding->span = all.span;
        inquest_add_gpu(inquest, finding, i);
    }
    if (finding)
        word_straggler(finding, behind);
}

static void find_tcp_fallback(const struct inquest *inquest, struct findings *findings)
{
    struct findings found = { 0 };
    struct clue all;
    struct finding *finding =
        inquest_gather(inquest, &found, FINDING_TCP_FALLBACK, CLUE_TCP, is_persistent, &all);

    /* On one node alone, the traffic is not between this job's ranks. */
    if (!finding || finding->nodes.count < 2) {
        findings_free(&found);
        return;
    }
    buf_printf(
        &finding->evidence,
        "for %s, each of %zu nodes sent and received %s over TCP, beside %s on its RDMA ports",
        inquest_length_label(finding, &all).text, finding->nodes.count,
        units_label(clue_mean(&all, TRAFFIC_TCP), "bytes/s").text,
        units_label(clue_mean(&all, TRAFFIC_RDMA), "bytes/s").text);
    buf_puts(
        &finding->advice,
        "run with NCCL_DEBUG=INFO and see the transport with `sweat job ID --log`; check "
        "NCCL_IB_DISABLE, NCCL_IB_HCA, and that a container has the RDMA libraries and devices");
    *vec_push(findings) = *finding;
    vec_free(&found);
}

void inquest_find_in_work(const struct inquest *inquest, struct findings *findings)
{
    find_unused_gpus(inquest, findings);
    /* The stages of a split model are never even. */
    if (!find_turns(inquest, findings))
        find_stragglers(inquest, findings);
    find_tcp_fallback(inquest, findings);
}
