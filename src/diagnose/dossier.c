#include "diagnose/dossier.h"

#include <math.h>

#include "base/number.h"
#include "base/units.h"
#include "diagnose/level.h"

/* A CUDA context alone takes up to this much, and the driver with no context the next. */
#define CONTEXT_BYTES (1024 * 1048576.0)
#define NO_CONTEXT_BYTES (64 * 1048576.0)

/* GPUs whose utilisation adds up to about this may be taking turns too quickly to be seen. */
#define ONE_GPU_LEAST 80
#define ONE_GPU_MOST 105

/* A graver state may have been painted over the time of a clue. */
static bool holds(const struct usage *usage, enum clue_kind kind)
{
    const int64_t length_ms = usage_clue(usage, kind)->length_ms;

    return length_ms && !(kind == CLUE_ODD && usage->state_ms[STATE_HUNG]) &&
           !(kind == CLUE_LIGHT && 8 * usage->state_ms[STATE_LIGHT] < length_ms) &&
           !(kind == CLUE_STARVED && !usage->state_ms[STATE_STARVED]);
}

void dossier_add(struct dossier *dossier, const struct run *run, const struct summary *summary)
{
    for (size_t i = 0; i < summary->gpus.count && i < run->allocations.count; i++) {
        const struct allocation *held = &run->allocations.items[i];
        const struct usage *usage = &summary->gpus.items[i];

        dossier->gpu_count++;
        if (usage->doubt > DOUBT_NONE && usage->doubt < DOUBT_COUNT)
            dossier->doubt = usage->doubt;
        dossier->peak_power = fmax(dossier->peak_power, usage->peak_power);
        dossier->stopped += usage_work_ms(usage) && usage_clue(usage, CLUE_IDLE)->length_ms &&
                            summary->began_ms &&
                            usage_clue(usage, CLUE_IDLE)->span.from_ms > summary->began_ms;
        dossier->stalled_ms += usage->stalled_ms;
        for (int kind = 0; kind < CLUE_KIND_COUNT; kind++) {
            if (!holds(usage, kind))
                continue;
            clue_merge(&dossier->clues[kind], usage_clue(usage, kind));
            strings_add(&dossier->gpus[kind],
                        name_of_gpu(held->node, held->index, held->slice).text);
        }
    }
    for (int figure = 0; figure < HOST_KEPT; figure++)
        point_merge(&dossier->starved_hosts[figure], &summary->starved_hosts[figure]);
    dossier->is_interactive |= run->job.is_interactive;
    dossier->gpus_per_node =
        fmax((double)run->allocations.count / (double)max64(run->job.node_count, 1), 1);
}

void dossier_free(struct dossier *dossier)
{
    for (int kind = 0; kind < CLUE_KIND_COUNT; kind++)
        strings_free(&dossier->gpus[kind]);
}

/* Appends nothing where there is only one. */
static void name_gpus(const struct dossier *dossier, enum clue_kind kind, struct buf *out)
{
    if (dossier->gpu_count == 1)
        return;
    buf_puts(out, " on ");
    if (dossier->gpus[kind].count == dossier->gpu_count)
        buf_printf(out, dossier->gpu_count == 2 ? "both GPUs" : "all %zu GPUs", dossier->gpu_count);
    else
        finding_name_gpus(out, &dossier->gpus[kind]);
}

static struct label length_label(const struct dossier *dossier, enum clue_kind kind)
{
    return clock_duration_label(dossier->clues[kind].length_ms /
                                (int64_t)dossier->gpus[kind].count / SECOND_MS);
}

static void explain_idle(const struct dossier *dossier, bool is_now, struct buf *evidence,
                         struct buf *advice)
{
    const struct clue *holding = &dossier->clues[CLUE_IDLE];
    const double processes = clue_mean(holding, HOLDING_PROCESSES);
    const double memory = clue_mean(holding, HOLDING_MEMORY);
    const struct label held = units_label(memory, "bytes");
    const bool has_worked = dossier->stopped == dossier->gpus[CLUE_IDLE].count;
    const size_t advised = advice->length;
    const char *look = is_now ? "see in its output what it waits for, or give the GPUs back"
                              : "see in its output what it waited for";

    finding_say(evidence, "%sno work for %s", has_worked ? "it worked, and then did " : "",
                length_label(dossier, CLUE_IDLE).text);
    name_gpus(dossier, CLUE_IDLE, evidence);
    if (processes < 0.5 || (isnan(processes) && memory <= NO_CONTEXT_BYTES)) {
        finding_say(evidence, isnan(processes) ? "no GPU memory was in use, so there was no process"
                                               : "no process was on the GPU");
        finding_say(advice, has_worked
                                ? "its GPU program had ended: end the job with it, and do what "
                                  "follows in a job without GPUs"
                                : "check that the program can see a GPU, or run without one");
    } else if (memory < CONTEXT_BYTES) {
        finding_say(evidence, "%sonly %s of GPU memory in use",
                    isnan(processes) ? "" : "a process was there, with ", held.text);
        finding_say(advice, "%s",
                    has_worked ? look
                               : "the model is probably still on the CPU: move it and its inputs "
                                 "to the GPU, as with .to(\"cuda\")");
    } else {
        if (!isnan(memory))
            finding_say(evidence, "%s of GPU memory was held, but not used", held.text);
        finding_say(advice, "%s", look);
    }
    if (dossier->has_unused_gpus) {
        buf_truncate(advice, advised);
        finding_say(advice, "see unused_gpus");
    }
}

static void explain_starved(const struct dossier *dossier, struct buf *evidence, struct buf *advice)
{
    const struct clue *swing = &dossier->clues[CLUE_STARVED];
    const double period_s = 60 / clue_mean(swing, SWING_GAP_RATE);
    const bool is_stalled = 2 * dossier->stalled_ms > swing->sums[SWING_GAP_SHARE] / 100;

    if (is_stalled)
        finding_say(evidence,
                    "work stalled, at full utilisation but low power and no memory traffic,");
    else
        finding_say(evidence, "utilisation swung between near zero and %s",
                    units_label(clue_mean(swing, SWING_PEAK), "%").text);
    if (isfinite(period_s))
        buf_printf(evidence, " about every %s", units_label(period_s, "s").text);
    name_gpus(dossier, CLUE_STARVED, evidence);
    buf_printf(evidence, ", with gaps %.0f%% of the time", clue_mean(swing, SWING_GAP_SHARE));
    if (dossier->takes_turns)
        finding_say(advice, "the GPUs wait for one another: see taking_turns");
    else if (dossier->falls_back_to_tcp)
        finding_say(advice, "the GPUs probably wait for the network: see tcp_fallback");
    else
        dossier_name_bottleneck(dossier, evidence, advice);
    if (is_stalled)
        finding_say(advice,
                    "ranks that stall wait for the slowest, so look at that one's input first");
}

static void explain_light(const struct dossier *dossier, const struct rules *rules,
                          struct buf *evidence, struct buf *advice)
{
    const struct clue *load = &dossier->clues[CLUE_LIGHT];
    const struct lightness lightness = level_weigh(rules, load, dossier->peak_power);
    const double limit = clue_mean(load, LOAD_POWER_LIMIT);
    const double together = clue_mean(load, LOAD_UTIL) * dossier->gpus_per_node;

    finding_say(evidence, "utilisation averaged %s",
                units_label(clue_mean(load, LOAD_UTIL), "%").text);
    name_gpus(dossier, CLUE_LIGHT, evidence);
    if (lightness.cause == LIGHT_BY_SMS)
        buf_printf(evidence, ", but only %s of the SMs were active",
                   units_label(lightness.used, "%").text);
    if (!isnan(clue_mean(load, LOAD_POWER)))
        buf_printf(evidence, ", at %s", units_label(clue_mean(load, LOAD_POWER), "W").text);
    if (!isnan(clue_mean(load, LOAD_POWER)) && (limit > 0 || lightness.cause == LIGHT_BY_PEAK))
        buf_printf(evidence, limit > 0 ? " of %s" : " against its own peak of %s",
                   units_label(limit > 0 ? limit : dossier->peak_power, "W").text);
    if (dossier->takes_turns)
        finding_say(advice, "the GPUs wait for one another: see taking_turns");
    else if (dossier->falls_back_to_tcp)
        finding_say(advice, "the GPUs probably wait for the network: see tcp_fallback");
    else if (dossier->is_interactive)
        finding_say(advice,
                    "explore on a MIG slice or a shared GPU, and submit long runs as batch jobs");
    else if (lightness.cause == LIGHT_BY_UTIL)
        finding_say(advice, "larger batches, and loading data while the GPU computes; or a smaller "
                            "GPU, or several runs on one");
    else
        finding_say(advice,
                    "its kernels are small or they wait: try larger batches, and see whether "
                    "it waits for other ranks");
    if (!dossier->takes_turns && together >= ONE_GPU_LEAST && together <= ONE_GPU_MOST &&
        dossier->gpus_per_node > 2 && dossier->gpus[CLUE_LIGHT].count == dossier->gpu_count)
        finding_say(advice,
                    "together they do about one GPU's work, as a model split by layers does");
}

static void name_odd_ranks(const struct dossier *dossier, struct buf *evidence, struct buf *advice)
{
    const struct clue *odd = &dossier->clues[CLUE_ODD];
    const bool is_one = dossier->gpus[CLUE_ODD].count == 1;

    finding_say(evidence,
                is_one ? "the rank that differs is on " : "the ranks that differ are on ");
    finding_name_gpus(evidence, &dossier->gpus[CLUE_ODD]);
    if (isnan(clue_mean(odd, LOAD_UTIL)))
        buf_puts(evidence, ", with no readings");
    else
        buf_printf(evidence, ", at %s utilisation",
                   units_label(clue_mean(odd, LOAD_UTIL), "%").text);
    finding_say(advice, "the rest probably waited in a collective for ");
    finding_name_gpus(advice, &dossier->gpus[CLUE_ODD]);
}

static void explain_hung(const struct dossier *dossier, bool is_now, struct buf *evidence,
                         struct buf *advice)
{
    const struct clue *spin = &dossier->clues[CLUE_HUNG];
    const double power = clue_mean(spin, SPIN_POWER);

    finding_say(evidence, "near 100%% utilisation for %s", length_label(dossier, CLUE_HUNG).text);
    name_gpus(dossier, CLUE_HUNG, evidence);
    buf_printf(evidence, ", at a flat %s", units_label(power, "W").text);
    if (clue_mean(spin, SPIN_PEAK_POWER) > 1.2 * power)
        buf_printf(evidence, " after %s at work",
                   units_label(clue_mean(spin, SPIN_PEAK_POWER), "W").text);
    finding_say(evidence, isnan(clue_mean(spin, SPIN_MEM_ACTIVITY))
                              ? "memory traffic was not measured"
                          : isnan(clue_mean(spin, SPIN_LINKS)) ? "no memory traffic"
                                                               : "no memory or link traffic");
    if (dossier->gpus[CLUE_ODD].count)
        name_odd_ranks(dossier, evidence, advice);
    else
        finding_say(advice, "a kernel spun, probably in a collective that could not finish");
    finding_say(advice, is_now
                            ? "see whether its output still grows, and what the ranks do, as with "
                              "py-spy dump; cancel it if nothing moves"
                            : "see its output from that time, and set a time-out on collectives");
}

void dossier_explain(const struct dossier *dossier, const struct rules *rules, enum state state,
                     bool is_now, struct buf *evidence, struct buf *advice)
{
    if (state == STATE_IDLE && dossier->gpus[CLUE_IDLE].count)
        explain_idle(dossier, is_now, evidence, advice);
    else if (state == STATE_STARVED && dossier->gpus[CLUE_STARVED].count)
        explain_starved(dossier, evidence, advice);
    else if (state == STATE_LIGHT && dossier->gpus[CLUE_LIGHT].count)
        explain_light(dossier, rules, evidence, advice);
    else if (state == STATE_HUNG && dossier->gpus[CLUE_HUNG].count)
        explain_hung(dossier, is_now, evidence, advice);
}
