/* Slurm forgets as it goes. An ended job has no GPU indices and a shrinking list of nodes, and one
 * being requeued has a new start time. So what was learnt while the job ran is kept. */
#include "model/run_update.h"

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

/* Slurm's times are whole seconds, taken at slightly different moments. */
#define SLACK_S 2

static void replace_job(struct run *run, const struct job *job)
{
    job_free(&run->job);
    job_copy(&run->job, job);
    job_drop_holdings(&run->job);
}

static bool is_held(const struct allocation *allocation, const struct holding *holding)
{
    return !allocation->to_ms && allocation->slurm_index == holding->slurm_index &&
           text_equal(allocation->node, holding->node);
}

/* Both lists keep Slurm's order, so one pass finds the GPUs that a resized job gave back. */
static int64_t follow_holdings(struct run *run, const struct job *job, int64_t last_poll_s)
{
    const int64_t changed_ms = max64(last_poll_s, job->start_s) * SECOND_MS;
    const bool first = !run->allocations.count;
    int64_t from_ms = RUN_UNCHANGED;
    size_t next = 0;

    vec_each (allocation, &run->allocations) {
        if (next < job->holdings.count && is_held(allocation, &job->holdings.items[next])) {
            next++;
        } else if (!allocation->to_ms) {
            allocation->to_ms = changed_ms;
            from_ms = changed_ms;
        }
    }
    for (; next < job->holdings.count; next++) {
        const struct holding *holding = &job->holdings.items[next];

        from_ms = first ? 0 : changed_ms;
        run_allocate(run, holding->node, holding->slurm_index, holding->share)->from_ms = from_ms;
    }
    return from_ms;
}

static int64_t update_allocations(struct run *run, const struct job *job, int64_t last_poll_s)
{
    if (!run->job.start_s)
        return RUN_UNCHANGED;
    if (job->holdings.count) {
        if (run->allocations.count && run->allocations.items[0].slurm_index < 0)
            run_drop_allocations(run);
        return follow_holdings(run, job, last_poll_s);
    }
    if (run->allocations.count || !job->gpu_count)
        return RUN_UNCHANGED;
    /* Only their number is known. */
    for (int64_t i = 0; i < job->gpu_count; i++)
        run_allocate(run, job_only_node(job), -1, 1);
    return 0;
}

static struct pause *open_pause(struct run *run)
{
    return run->pauses.count && !vec_last(&run->pauses)->to_s ? vec_last(&run->pauses) : NULL;
}

static void close_pause(struct pause *pause, int64_t at_s)
{
    pause->to_s = max64(at_s, pause->from_s);
    pause->length_s = pause->to_s - pause->from_s;
}

/* Slurm gives only the time of the last switch and a total. What the total has beyond the pauses
 * already known fell somewhere between seen_s and that switch. */
static int64_t update_pauses(struct run *run, const struct job *job, int64_t seen_s)
{
    struct pause *open = open_pause(run);
    const bool same_pause = open && job->switched_s == open->from_s;
    const int64_t until_s = job->switched_s && !same_pause ? job->switched_s : run->job.end_s;
    int64_t missing_s = job->suspended_s;
    int64_t from_ms = RUN_UNCHANGED;

    if (!run->job.start_s || (same_pause && job_is_suspended(job)))
        return RUN_UNCHANGED;
    vec_each (pause, &run->pauses)
        missing_s -= pause->length_s;
    if (open) {
        const bool unbroken = same_pause || missing_s + SLACK_S >= until_s - open->from_s;

        close_pause(open, unbroken ? until_s : seen_s);
        missing_s -= open->length_s;
        seen_s = open->to_s;
    }
    seen_s = max64(seen_s, run->job.start_s);
    if (missing_s > SLACK_S && until_s > seen_s) {
        *vec_push(&run->pauses) = (struct pause){ seen_s, until_s, missing_s };
        from_ms = seen_s * SECOND_MS;
    }
    if (job_is_suspended(job)) {
        const int64_t since_s = job->switched_s ? job->switched_s : seen_s;

        vec_push(&run->pauses)->from_s = since_s;
        from_ms = min64(from_ms, since_s * SECOND_MS);
    }
    return from_ms;
}

/* A job that ends on fewer nodes than it was last seen on gave the others back in between: at its
 * record's later submit time, if accounting tells that. */
static int64_t release_missing_nodes(struct run *run, const struct job *job, int64_t seen_s)
{
    const int64_t released_ms = max64(seen_s, job->submit_s) * SECOND_MS;
    int64_t from_ms = RUN_UNCHANGED;
    struct strings names = { 0 };
    struct map kept = { 0 };
    struct error ignored;

    if (!text_equal(job->nodes, run->job.nodes))
        hostlist_expand(job->nodes, &names, &ignored);
    vec_each (name, &names)
        map_put(&kept, *name, *name);
    vec_each (allocation, &run->allocations) {
        if (kept.count && *allocation->node && !allocation->to_ms &&
            !map_get(&kept, allocation->node))
            from_ms = allocation->to_ms = released_ms;
    }
    map_free(&kept, NULL);
    strings_free(&names);
    return from_ms;
}

/* Records how a run that was seen running came to its end. */
static int64_t finish(struct run *run, const struct job *job, int64_t seen_s)
{
    const int64_t old_end_s = run->job.end_s;
    const int64_t from_ms = release_missing_nodes(run, job, seen_s);

    xreplace(&run->job.state, job->state);
    xreplace(&run->job.reason, job->reason);
    run->job.exit_code = job->exit_code;
    if (job->end_s || !old_end_s) {
        run->end_guessed = !job->end_s;
        run->job.end_s = max64(job->end_s ? job->end_s : seen_s, run->job.start_s);
    }
    if (run->job.end_s == old_end_s)
        return from_ms;
    return min64(from_ms, min64(old_end_s ? old_end_s : INT64_MAX, run->job.end_s) * SECOND_MS);
}

bool run_is_as_seen(const struct run *run, const struct job *job)
{
    if (!run->listed || run->end_guessed || run->pauses.count || job->suspended_s || job->end_s ||
        job_is_over(job) || job_is_suspended(job) || !job->start_s != job_is_pending(job) ||
        run->allocations.count != job->holdings.count ||
        (job->start_s && job->gpu_count && !job->holdings.count))
        return false;
    for (size_t i = 0; i < job->holdings.count; i++) {
        if (job->holdings.items[i].slurm_index < 0 ||
            !is_held(&run->allocations.items[i], &job->holdings.items[i]))
            return false;
    }
    return job_equal_but_holdings(&run->job, job);
}

int64_t run_seen_in_queue(struct run *run, const struct job *job, int64_t last_poll_s)
{
    const int64_t old_start_s = run->job.start_s;
    const int64_t old_end_s = run->job.end_s;
    const int64_t seen_s = !old_start_s ? 0 : old_end_s ? old_end_s : last_poll_s;
    int64_t from_ms = RUN_UNCHANGED;

    run->listed = true;
    if (old_start_s && job_is_pending(job)) {
        /* Requeued within the second of its submission, or not yet given its new submit time. */
        return run_left_queue(run, true, last_poll_s);
    }
    if (old_start_s && job_is_over(job)) {
        from_ms = finish(run, job, seen_s);
    } else {
        replace_job(run, job);
        run->end_guessed = job_is_over(job) && !job->end_s;
        if (run->end_guessed)
            run->job.end_s = max64(max64(last_poll_s, job->submit_s), job->start_s);
        if (job->start_s != old_start_s) {
            /* Slurm moves the start of a job whose nodes had to boot first. */
            run_drop_allocations(run);
            from_ms = 0;
        } else if (old_start_s && old_end_s) {
            from_ms = old_end_s * SECOND_MS;
        }
    }
    if (job_is_active(job) || !old_start_s)
        from_ms = min64(from_ms, update_allocations(run, job, last_poll_s));
    return min64(from_ms, update_pauses(run, job, seen_s));
}

int64_t run_left_queue(struct run *run, bool requeued, int64_t last_poll_s)
{
    struct pause *open = open_pause(run);

    run->listed = false;
    if (job_is_over(&run->job) && !text_equal(run->job.state, "COMPLETING"))
        return RUN_UNCHANGED;
    xreplace(&run->job.state, requeued ? "REQUEUED" : "ENDED");
    xreplace(&run->job.reason, "");
    if (run->job.end_s)
        return RUN_UNCHANGED;
    run->end_guessed = true;
    run->job.end_s = max64(last_poll_s, max64(run->job.start_s, run->job.submit_s));
    if (open)
        close_pause(open, run->job.end_s);
    return run->job.end_s * SECOND_MS;
}

/* Accounting knows of GPUs only where the site has it track them, which is not Slurm's default.
 * Older releases keep neither a job's files nor how it was submitted. */
static void take_record(struct run *run, const struct job *record)
{
    struct job queued = run->job;

    run->job = (struct job){ 0 };
    replace_job(run, record);
    if (queued.job_id && !record->gpu_count) {
        run->job.gpu_count = queued.gpu_count;
        xreplace(&run->job.gpu_type, queued.gpu_type);
    }
    if (queued.job_id && !*record->sluid)
        xreplace(&run->job.sluid, queued.sluid);
    if (queued.job_id && !record->memory_bytes)
        run->job.memory_bytes = queued.memory_bytes;
    if (queued.job_id && !*record->output) {
        xreplace(&run->job.output, queued.output);
        xreplace(&run->job.errors, queued.errors);
    }
    if (queued.job_id)
        run->job.is_interactive = queued.is_interactive;
    job_free(&queued);
}

int64_t run_seen_in_history(struct run *run, const struct job *job)
{
    const int64_t seen_s = run->job.start_s ? run->job.end_s : 0;
    int64_t from_ms = 0;

    /* The controller's word stands. */
    if (run->job.job_id &&
        (run->listed || (!run->end_guessed && !text_equal(run->job.state, "ENDED"))))
        return RUN_UNCHANGED;
    if (run->job.start_s) {
        from_ms = finish(run, job, seen_s);
    } else {
        take_record(run, job);
        run->end_guessed = false;
        update_allocations(run, &run->job, 0);
    }
    return min64(from_ms, update_pauses(run, job, seen_s));
}
