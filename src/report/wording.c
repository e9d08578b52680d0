#include "report/wording.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/report.h"

#define NAMES_SHOWN 6

/* Windows at a run's two ends are shared with its neighbours, and are always unknown. */
#define ENDS_MS (2 * WINDOW_MS)

struct wording {
    const json_t *gpus;
    const struct digest *digest;
    const struct rules *rules;
    struct buf headline, evidence, advice;
};

/* Some of a report's GPUs. */
struct selection {
    size_t count;
    struct buf names;
    double processes_max, mem_used_max; /* NAN if unknown */
};

static struct selection select_gpus(const json_t *gpus, bool (*wanted)(const json_t *gpu))
{
    struct selection selection = { .processes_max = NAN, .mem_used_max = NAN };
    const json_t *gpu;
    size_t unnamed = 0;
    size_t named = 0;
    size_t i;

    json_array_foreach (gpus, i, gpu) {
        if (!wanted(gpu))
            continue;
        selection.count++;
        selection.processes_max =
            fmax(selection.processes_max, json_number_at(gpu, "processes_max"));
        selection.mem_used_max = fmax(selection.mem_used_max, json_number_at(gpu, "mem_used_max"));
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

static bool is_idle(const json_t *gpu)
{
    return text_equal(json_text_at(gpu, "verdict"), "idle");
}

static bool was_lost(const json_t *gpu)
{
    return json_number_at(gpu, "states.down") > 0;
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

static void explain_idleness(struct wording *wording)
{
    struct selection idle = select_gpus(wording->gpus, is_idle);
    const size_t total = json_array_size(wording->gpus);
    struct buf *evidence = &wording->evidence;

    if (idle.count && idle.count < total) {
        buf_printf(evidence, "%s%zu of %zu GPUs mostly idle (%s)", evidence->length ? "; " : "",
                   idle.count, total, idle.names.data);
        buf_puts(&wording->advice, "ask for fewer GPUs, or have the program use them all");
    } else if (idle.count && idle.processes_max == 0) {
        buf_join(evidence, "; ", "no process was seen on any of its GPUs");
        buf_puts(&wording->advice, "check that the program can see a GPU, or run without one");
    } else if (idle.count) {
        if (!isnan(idle.mem_used_max))
            buf_printf(evidence, "%sGPU memory in use peaked at %s", evidence->length ? "; " : "",
                       units_label(idle.mem_used_max, "bytes").text);
        buf_puts(&wording->advice, "see in its output what it waits for, or give the GPUs back");
    }
    buf_free(&idle.names);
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
        buf_printf(headline, "%s had work %.0f%% of the time.", subject,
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
    if (!isnan(point_mean(util)))
        buf_printf(&wording->evidence, "utilisation averaged %.0f%% and peaked at %.0f%%",
                   point_mean(util), point_max(util));
    explain_idleness(wording);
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

    note_gpus(report, was_lost, "the driver lost it; tell the cluster's administrators.");
    note_gpus(report, was_never_named,
              "Slurm was not asked while the job ran, and no process shows which GPU it held.");
    note_gpus(report, has_no_device,
              "no agent has told which device Slurm's index means; see `sweat node`.");
    note_gpus(report, is_by_process, "identified by the job's processes, not by Slurm.");
    note_gpus(report, is_shared, "shared with other jobs; the readings are the whole card's.");
    note_gpus(report, is_slice_without_counters,
              "a MIG slice without activity counters, so it can only be seen to be empty or not.");
    if (tally_verdict(tally) != STATE_UNKNOWN && percent_in(tally, STATE_UNKNOWN) >= 10 &&
        tally->state_ms[STATE_UNKNOWN] > gpu_count * ENDS_MS)
        report_note(report,
                    "%.0f%% of the GPU-time could not be judged; the verdict is about the rest.",
                    percent_in(tally, STATE_UNKNOWN));
}

void wording_add(json_t *report, const struct digest *digest, const struct rules *rules)
{
    struct wording wording = { json_object_get(report, "gpus"), digest, .rules = rules };
    const struct job *job = &digest->job;

    if (digest->has_verdict)
        word_verdict(&wording);
    else if (job_is_pending(job))
        buf_puts(&wording.headline, "The job has not started yet.");
    else if (!job->start_s)
        buf_puts(&wording.headline, "The job is not known to have started.");
    else
        buf_puts(&wording.headline, "Slurm names no GPU for this job.");
    json_put_text(report, "headline", buf_text(&wording.headline));
    json_put_text(report, "evidence", buf_text(&wording.evidence));
    json_put_text(report, "advice", buf_text(&wording.advice));
    add_notes(report, digest);
    buf_free(&wording.headline);
    buf_free(&wording.evidence);
    buf_free(&wording.advice);
}
