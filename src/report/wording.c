#include "report/wording.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "report/report.h"

#define NAMES_SHOWN 6
#define NOTABLE_PERCENT 20
#define NOTABLE_IDLE_MS (5 * MINUTE_MS)

/* Windows at a run's two ends are shared with its neighbours, and are always unknown. */
#define ENDS_MS (2 * WINDOW_MS)

/* A run shorter than this may have done nothing but start. */
#define BRIEF_MS MINUTE_MS

struct wording {
    const json_t *gpus;
    const struct digest *digest;
    const struct dossier *dossier;
    const struct rules *rules;
    struct buf headline, evidence, advice;
};

/* Some of a report's GPUs. */
struct selection {
    size_t count;
    struct buf names;
};

static struct selection select_gpus(const json_t *gpus, bool (*wanted)(const json_t *gpu))
{
    struct selection selection = { 0 };
    const json_t *gpu;
    size_t unnamed = 0;
    size_t named = 0;
    size_t i;

    json_array_foreach (gpus, i, gpu) {
        if (!wanted(gpu))
            continue;
        selection.count++;
        if (text_list_has(buf_text(&selection.names), json_text_at(gpu, "name")))
            continue;
        if (named++ < NAMES_SHOWN)
            buf_join(&selection.names, ", ", json_text_at(gpu, "name"));
        else
            unnamed++;
    }
    if (unnamed)
        buf_printf(&selection.names, " and %zu more", unnamed);
    return selection;
}

static bool was_never_named(const json_t *gpu)
{
    return !*json_text_at(gpu, "basis") && isnan(json_number_at(gpu, "slurm_index"));
}

static bool has_no_device(const json_t *gpu)
{
    return !*json_text_at(gpu, "basis") && !was_never_named(gpu);
}

static bool is_by_process(const json_t *gpu)
{
    return text_equal(json_text_at(gpu, "basis"), "process");
}

static bool is_shared(const json_t *gpu)
{
    return json_is_true(json_at(gpu, "shared"));
}

static bool is_slice_without_counters(const json_t *gpu)
{
    return json_is_integer(json_at(gpu, "slice")) && isnan(json_number_at(gpu, "util_mean"));
}

static double percent_in(const struct tally *tally, enum state state)
{
    const double held_ms = tally_held_ms(tally);

    return held_ms > 0 ? 100 * tally->state_ms[state] / held_ms : 0;
}

/* Its gaps, within its starved time. */
static double percent_waiting(const struct wording *wording)
{
    return percent_in(&wording->digest->tally, STATE_STARVED) *
           fmin(clue_mean(&wording->dossier->clues[CLUE_STARVED], SWING_GAP_SHARE), 100) / 100;
}

static void word_verdict(struct wording *wording)
{
    const struct tally *tally = &wording->digest->tally;
    const struct point *util = &tally->figures[FIGURE_UTIL];
    const enum state verdict = tally_verdict(tally);
    const bool over = job_is_over(&wording->digest->job);
    const char *subject = json_array_size(wording->gpus) == 1 ? "The GPU" : "The GPUs";
    struct buf *headline = &wording->headline;

    if (verdict == STATE_WORKING)
        buf_printf(headline, "%s worked steadily %.0f%% of the time.", subject,
                   percent_in(tally, verdict));
    else if (verdict == STATE_STARVED)
        buf_printf(headline, "%s waited for input %.0f%% of the time.", subject,
                   percent_waiting(wording));
    else if (verdict == STATE_LIGHT)
        buf_printf(headline, "%s had only a light load %.0f%% of the time.", subject,
                   percent_in(tally, verdict));
    else if (verdict == STATE_HUNG)
        buf_printf(headline, "%s looked busy but made no progress %.0f%% of the time.", subject,
                   percent_in(tally, verdict));
    else if (verdict == STATE_IDLE)
        buf_printf(headline, "%s sat unused %.0f%% of the time.", subject,
                   percent_in(tally, verdict));
    else if (verdict == STATE_DOWN)
        buf_printf(headline, "The driver had lost the GPU %.0f%% of the time.",
                   percent_in(tally, verdict));
    else if (verdict == STATE_SUSPENDED)
        buf_puts(headline,
                 "The job spent most of its time suspended, which is not counted as lost.");
    else if (verdict == STATE_STARTUP && over && wording->digest->elapsed_s * SECOND_MS < BRIEF_MS)
        buf_puts(headline, "The job was too short to judge.");
    else if (verdict == STATE_STARTUP && over)
        buf_puts(headline, "The job ended before any sustained GPU work.");
    else if (verdict == STATE_STARTUP)
        buf_printf(headline, "No sustained GPU work yet; start-up may take %s.",
                   clock_duration_label(wording->rules->startup_max_ms / SECOND_MS).text);
    else if (wording->digest->is_contested)
        buf_puts(headline, "The readings cannot be told apart from those of other jobs or GPUs.");
    else if (wording->digest->elapsed_s * SECOND_MS < ENDS_MS + WINDOW_MS)
        buf_puts(headline, over ? "The job was too short to judge." : "It is too early to judge.");
    else
        buf_puts(headline, "There are no readings to judge by.");
    dossier_explain(wording->dossier, wording->rules, verdict, tally->now[verdict] > 0,
                    &wording->evidence, &wording->advice);
    if (!wording->evidence.length && !isnan(point_mean(util)))
        buf_printf(&wording->evidence, "utilisation averaged %.0f%% and peaked at %.0f%%",
                   point_mean(util), point_max(util));
}

static bool has_finding(const json_t *report, enum finding_kind kind)
{
    const json_t *finding;
    size_t i;

    json_array_foreach (json_at(report, "findings"), i, finding) {
        if (text_equal(json_text_at(finding, "kind"), finding_kind_name(kind)))
            return true;
    }
    return false;
}

/* Besides the verdict: any hang, a long idle spell, the state now, and whatever took much of the
 * time, unless a finding tells of it. */
static bool needs_explaining(const json_t *report, const struct wording *wording, enum state state)
{
    const struct tally *tally = &wording->digest->tally;
    const int64_t idle_count = (int64_t)wording->dossier->gpus[CLUE_IDLE].count;

    if (state == tally_verdict(tally) || !(tally->state_ms[state] > 0))
        return false;
    if (state == STATE_IDLE && has_finding(report, FINDING_UNUSED_GPUS))
        return false;
    if (state == STATE_IDLE && idle_count &&
        wording->dossier->clues[CLUE_IDLE].length_ms >= idle_count * NOTABLE_IDLE_MS)
        return true;
    return state == STATE_HUNG || percent_in(tally, state) >= NOTABLE_PERCENT ||
           tally_state_now(tally) == state;
}

static void add_explanations(json_t *report, const struct wording *wording)
{
    static const enum state states[] = { STATE_HUNG, STATE_IDLE, STATE_STARVED, STATE_LIGHT };

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        struct buf evidence = { 0 };
        struct buf advice = { 0 };

        if (needs_explaining(report, wording, states[i]))
            dossier_explain(wording->dossier, wording->rules, states[i],
                            wording->digest->tally.now[states[i]] > 0, &evidence, &advice);
        if (evidence.length) {
            json_t *item = json_append_object(json_object_get(report, "explanations"));

            json_put_text(item, "state", state_name(states[i]));
            json_put_text(item, "evidence", evidence.data);
            json_put_text(item, "advice", buf_text(&advice));
        }
        buf_free(&evidence);
        buf_free(&advice);
    }
}

static void note_doubt(json_t *report, const struct dossier *dossier)
{
    static const char *const reasons[DOUBT_COUNT] = {
        [DOUBT_NONE] = "the readings cannot tell",
        [DOUBT_NO_MEMORY_READINGS] =
            "without memory activity (utilization.memory), that cannot be told",
        [DOUBT_NO_POWER_READINGS] = "without its power and power limit, that cannot be told",
        [DOUBT_SOME_ACTIVITY] =
            "but small kernels can look the same, so see whether its output grows",
        [DOUBT_NETWORK] = "but its node exchanges data, so it may only be waiting for the network",
        [DOUBT_WORKING_RANK] =
            "but another GPU is at work, so it may only be waiting for that rank",
        [DOUBT_OTHER_PROCESSES] = "but the kernel that spins may be somebody else's",
    };
    const struct clue *spin = &dossier->clues[CLUE_MAYBE_HUNG];
    const struct strings *gpus = &dossier->gpus[CLUE_MAYBE_HUNG];
    struct buf names = { 0 };

    if (!gpus->count)
        return;
    finding_name_gpus(&names, gpus);
    report_note(report, "%s: flat at full utilisation for %s, which may be a hang; %s.", names.data,
                clock_duration_label(spin->length_ms / SECOND_MS / (int64_t)gpus->count).text,
                reasons[dossier->doubt]);
    buf_free(&names);
}

static void note_gpus(json_t *report, bool (*wanted)(const json_t *gpu), const char *note)
{
    struct selection selection = select_gpus(json_object_get(report, "gpus"), wanted);

    if (selection.count)
        report_note(report, "%s: %s", selection.names.data, note);
    buf_free(&selection.names);
}

static void add_notes(json_t *report, const struct digest *digest)
{
    const struct tally *tally = &digest->tally;
    const double gpu_count = (double)json_array_size(json_object_get(report, "gpus"));

    note_gpus(report, was_never_named,
              "Slurm was not asked while the job ran, and no process shows which GPU it held.");
    note_gpus(report, has_no_device,
              "no agent has told which device Slurm's index means; see `sweat node`.");
    note_gpus(report, is_by_process, "identified by the job's processes, not by Slurm.");
    note_gpus(report, is_shared, "shared with other jobs; the readings are the whole card's.");
    note_gpus(report, is_slice_without_counters,
              "a MIG slice without activity counters, so it can only be seen to be empty or not.");
    if (job_is_over(&digest->job) && digest->elapsed_s * SECOND_MS < BRIEF_MS &&
        (state_is_work(tally_verdict(tally)) || tally_verdict(tally) == STATE_IDLE))
        report_note(report,
                    "It ran for under a minute, which is too short to judge with confidence.");
    if (tally_verdict(tally) != STATE_UNKNOWN && percent_in(tally, STATE_UNKNOWN) >= 10 &&
        tally->state_ms[STATE_UNKNOWN] > gpu_count * ENDS_MS)
        report_note(report,
                    "%.0f%% of the GPU-time could not be judged; the verdict is about the rest.",
                    percent_in(tally, STATE_UNKNOWN));
}

void wording_add(json_t *report, const struct digest *digest, const struct dossier *dossier,
                 const struct rules *rules)
{
    struct wording wording = { json_object_get(report, "gpus"), digest, dossier, .rules = rules };
    const struct job *job = &digest->job;

    if (digest->has_verdict)
        word_verdict(&wording);
    else if (job_is_pending(job))
        buf_puts(&wording.headline, "The job has not started yet.");
    else if (!job->start_s)
        buf_puts(&wording.headline, "The job is not known to have started.");
    else
        buf_puts(&wording.headline, "Slurm names no GPU for this job.");
    if (job_is_pending(job) && !digest->has_verdict)
        buf_printf(&wording.advice, "`sweat why %s` tells what it waits for",
                   json_text_at(report, "id"));
    json_put_text(report, "headline", buf_text(&wording.headline));
    json_put_text(report, "evidence", buf_text(&wording.evidence));
    json_put_text(report, "advice", buf_text(&wording.advice));
    add_explanations(report, &wording);
    note_doubt(report, dossier);
    if (job->is_interactive && digest->has_verdict)
        report_note(report,
                    "An interactive session or a notebook: it is idle only after %s of quiet.",
                    clock_duration_label(
                        max64(rules->idle_after_ms, rules->interactive_idle_after_ms) / SECOND_MS)
                        .text);
    add_notes(report, digest);
    buf_free(&wording.headline);
    buf_free(&wording.evidence);
    buf_free(&wording.advice);
}
