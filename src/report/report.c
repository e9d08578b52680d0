#include "report/report.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "report/findings.h"
#include "report/outliers.h"
#include "report/timeline.h"
#include "report/wording.h"

static const char *const basis_names[] = { NULL, "slurm", "process", "file" };

void report_note(json_t *report, const char *format, ...)
{
    char note[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(note, sizeof(note), format, args);
    va_end(args);
    json_array_append_new(json_object_get(report, "notes"), json_text(note));
}

static void put_figures(json_t *gpu, const struct point *figures)
{
    json_put_measure(gpu, "util_mean", point_mean(&figures[FIGURE_UTIL]));
    json_put_measure(gpu, "util_max", point_max(&figures[FIGURE_UTIL]));
    json_put_measure(gpu, "mem_activity_mean", point_mean(&figures[FIGURE_MEM_ACTIVITY]));
    json_put_measure(gpu, "mem_used_max", point_max(&figures[FIGURE_MEM_USED]));
    json_put_measure(gpu, "mem_total", point_max(&figures[FIGURE_MEM_TOTAL]));
    json_put_measure(gpu, "power_mean", point_mean(&figures[FIGURE_POWER]));
    json_put_measure(gpu, "power_limit", point_max(&figures[FIGURE_POWER_LIMIT]));
    json_put_measure(gpu, "temperature_max", point_max(&figures[FIGURE_TEMPERATURE]));
    json_put_measure(gpu, "processes_max", point_max(&figures[FIGURE_PROCESSES]));
    json_put_measure(gpu, "sm_clock_mean", point_mean(&figures[FIGURE_SM_CLOCK]));
    json_put_measure(gpu, "sm_active_mean", point_mean(&figures[FIGURE_SM_ACTIVE]));
    json_put_measure(gpu, "tensor_active_mean", point_mean(&figures[FIGURE_TENSOR_ACTIVE]));
}

static void add_disagreement(json_t *report, const char *kind, const char *gpu, int64_t length_ms,
                             const char *message)
{
    json_t *item = json_append_object(json_object_get(report, "disagreements"));
    char *sentence =
        xasprintf("%s %s for %s.", gpu, message, clock_duration_label(length_ms / SECOND_MS).text);

    json_put_text(item, "kind", kind);
    json_put_text(item, "gpu", gpu);
    json_put_measure(item, "seconds", (double)length_ms / SECOND_MS);
    json_put_text(item, "message", sentence);
    free(sentence);
}

static void add_gpu(json_t *report, const struct run_view *view, size_t at)
{
    const struct allocation *allocation = &view->run->allocations.items[at];
    const struct name name = name_of_gpu(allocation->node, allocation->index, allocation->slice);
    const struct usage usage = view_usage(view, at);
    const bool has_now = job_is_active(&view->run->job) && !allocation->to_ms;
    json_t *gpu = json_append_object(json_object_get(report, "gpus"));
    struct tally tally = { 0 };

    view_tally_gpu(view, at, &tally);
    json_put_text(gpu, "name", name.text);
    json_put_text(gpu, "node", allocation->node);
    json_put_int_if(gpu, "index", allocation->index >= 0, allocation->index);
    json_put_int_if(gpu, "slice", allocation->slice, allocation->slice - 1);
    json_put_text(gpu, "uuid", allocation->uuid);
    json_put_text(gpu, "model", allocation->model);
    json_put_text(gpu, "job", name_of_job(&view->run->job).text);
    json_put_int_if(gpu, "slurm_index", allocation->slurm_index >= 0, allocation->slurm_index);
    json_put_measure(gpu, "share", run_allocation_weight(allocation));
    json_put_bool(gpu, "shared", allocation->share < 1);
    json_put_text(gpu, "basis", basis_names[allocation->basis % COUNT_OF(basis_names)]);
    json_put_text(gpu, "verdict", state_name(tally_verdict(&tally)));
    json_put_text(gpu, "state_now", has_now ? state_name(tally_state_now(&tally)) : NULL);
    digest_put_states(gpu, &tally);
    put_figures(gpu, usage.figures);
    json_put_measure(gpu, "flop_util_estimate", clue_mean(usage_clue(&usage, CLUE_FLOPS), 0));
    timeline_put_trace(gpu, view->summary, &usage.trace);
    json_put_measure(gpu, "in_use_seconds", (double)usage.own_ms / SECOND_MS);
    /* Other jobs belong on a card that is shared. */
    if (usage.other_job_ms && allocation->share >= 1)
        add_disagreement(report, "other_job", name.text, usage.other_job_ms,
                         "had another job's processes on it");
    if (usage.no_job_ms)
        add_disagreement(report, "no_job", name.text, usage.no_job_ms,
                         "had processes from outside any job's cgroup on it");
}

/* Each node's in the order that nvidia-smi has them; what is unknown goes last. */
static int compare_allocations(const void *left, const void *right)
{
    const struct allocation *a = *(const struct allocation *const *)left;
    const struct allocation *b = *(const struct allocation *const *)right;
    int order =
        *a->node && *b->node ? text_compare_natural(a->node, b->node) : !*a->node - !*b->node;

    if (!order)
        order = compare64((uint32_t)a->index, (uint32_t)b->index);
    if (!order)
        order = compare64(a->slice, b->slice);
    return order ? order : compare64(a - b, 0);
}

static void add_gpus(json_t *report, const struct run_view *view)
{
    struct {
        VEC_MEMBERS(const struct allocation *);
    } order = { 0 };

    vec_each (allocation, &view->run->allocations)
        *vec_push(&order) = allocation;
    vec_sort(&order, compare_allocations);
    vec_each (allocation, &order)
        add_gpu(report, view, *allocation - view->run->allocations.items);
    vec_free(&order);
}

static void add_run(json_t *report, const struct run_view *view, bool folded)
{
    add_gpus(report, view);
    for (size_t i = 0; view->summary && i < view->summary->unheld.count; i++) {
        const struct unheld *unheld = &view->summary->unheld.items[i];

        add_disagreement(
            report, "not_held", name_of_gpu(unheld->node, unheld->index, unheld->slice).text,
            unheld->used_ms, "is not known to be this job's, but had its processes on it");
    }
    if (folded) {
        struct digest part = { 0 };

        digest_add(&part, view);
        json_array_append_new(json_object_get(report, "parts"), digest_json(&part));
        digest_free(&part);
    }
}

/* A card that is shared counts with the run's share. joules is NAN until some power is known. */
static void add_energy(const struct run_view *view, double *joules)
{
    for (size_t i = 0; i < view->run->allocations.count; i++) {
        const struct point power = view_usage(view, i).figures[FIGURE_POWER];

        if (power.covered_ms > 0)
            *joules =
                fmax(*joules, 0) + power.sum / SECOND_MS * view->run->allocations.items[i].share;
    }
}

static void add_findings(json_t *report, const struct run_view *view, const struct rules *rules,
                         struct dossier *dossier)
{
    struct findings findings = { 0 };

    view_findings(view, rules, &findings);
    vec_each (finding, &findings) {
        json_array_append_new(json_object_get(report, "findings"), findings_item_json(finding));
        dossier->has_unused_gpus |= finding->kind == FINDING_UNUSED_GPUS;
        dossier->takes_turns |= finding->kind == FINDING_TAKING_TURNS;
        dossier->falls_back_to_tcp |= finding->kind == FINDING_TCP_FALLBACK;
    }
    findings_free(&findings);
}

static void put_totals(json_t *report, const struct digest *digest, const struct dossier *dossier)
{
    const struct job *job = &digest->job;

    put_figures(report, digest->tally.figures);
    json_put_measure(report, "flop_util_estimate", clue_mean(&dossier->clues[CLUE_FLOPS], 0));
    json_put_text(report, "output", digest->folded ? NULL : job->output);
    json_put_text(report, "errors", digest->folded ? NULL : job->errors);
}

json_t *report_json(const struct run_view *views, size_t count, bool folded,
                    const struct rules *rules)
{
    static const char *const lists[] = { "explanations", "findings", "disagreements", "notes",
                                         "gpus",         "parts",    "outliers" };
    struct digest digest = { .folded = folded };
    struct dossier dossier = { 0 };
    bool catching_up = false;
    bool end_guessed = false;
    double joules = NAN;
    json_t *report;

    for (size_t i = 0; i < count; i++)
        digest_add(&digest, &views[i]);
    report = digest_json(&digest);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_put_array(report, lists[i]);
    for (const struct run_view *view = views; view < views + count; view++) {
        add_run(report, view, folded);
        add_findings(report, view, rules, &dossier);
        add_energy(view, &joules);
        if (view->summary)
            dossier_add(&dossier, view->run, view->summary);
        catching_up |= !view->summary && view->run->allocations.count;
        end_guessed |= view->run->end_guessed && view->run->job.start_s;
    }
    put_totals(report, &digest, &dossier);
    json_put_measure(report, "energy_joules", round(joules));
    timeline_put(report, folded ? NULL : views[0].summary);
    if (digest.job.array_id)
        outliers_put(report);
    wording_add(report, &digest, &dossier, rules);
    dossier_free(&dossier);
    if (catching_up)
        report_note(report, "The hub is still going through this job's readings.");
    if (end_guessed && !folded)
        report_note(report, "Slurm has not told when it ended; that is when it was last seen.");
    digest_free(&digest);
    return report;
}
