#include "report/digest.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

struct usage view_usage(const struct run_view *view, size_t allocation)
{
    const struct allocation *held = &view->run->allocations.items[allocation];
    struct usage usage = { 0 };

    if (view->summary && allocation < view->summary->gpus.count)
        usage = view->summary->gpus.items[allocation];
    else
        usage.state_ms[STATE_UNKNOWN] =
            span_length_ms(run_allocation_span(view->run, held, view->polled_ms));
    /* The summary lags the scheduler by a window. */
    if (job_is_suspended(&view->run->job) && usage.state_now != STATE_DOWN)
        usage.state_now = STATE_SUSPENDED;
    else if (usage.state_now == STATE_SUSPENDED || usage.state_now == STATE_FREE)
        usage.state_now = STATE_UNKNOWN;
    return usage;
}

void view_tally_gpu(const struct run_view *view, size_t allocation, struct tally *tally)
{
    const struct allocation *held = &view->run->allocations.items[allocation];
    const struct usage usage = view_usage(view, allocation);

    tally_add(tally, &usage, run_allocation_weight(held));
    if (job_is_active(&view->run->job) && !held->to_ms)
        tally->now[view->is_current ? usage.state_now : STATE_UNKNOWN] +=
            run_allocation_weight(held);
}

void view_findings(const struct run_view *view, const struct rules *rules,
                   struct findings *findings)
{
    if (view->summary)
        inquest_find(&(struct inquest){ rules, view->run, view->summary, view->incidents },
                     findings);
}

/* Of several tasks' states, the one that ranks highest stands for all. */
static int rank_of(const char *state)
{
    static const char *const order[] = { "REQUEUED", "COMPLETED", NULL,     "COMPLETING",
                                         "PENDING",  "SUSPENDED", "RUNNING" };
    int rank = 2;

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (order[i] && text_equal(order[i], state))
            rank = (int)i;
    }
    return rank;
}

static void count_tasks(struct digest *digest, const struct job *job)
{
    vec_each (tasks, &digest->tasks) {
        if (text_equal(tasks->state, job->state)) {
            tasks->count += job_task_count(job);
            return;
        }
    }
    *vec_push(&digest->tasks) = (struct task_count){ xstrdup(job->state), job_task_count(job) };
}

/* Components run side by side and add up. An array's sizes are those of one task. */
static int64_t fold_size(const struct job *job, int64_t so_far, int64_t size)
{
    return job->array_id ? max64(so_far, size) : so_far + size;
}

static void fold(struct job *all, const struct job *job)
{
    if (rank_of(job->state) > rank_of(all->state)) {
        xreplace(&all->state, job->state);
        xreplace(&all->reason, job->reason);
    }
    all->submit_s = min64(all->submit_s, job->submit_s);
    if (job->start_s && (!all->start_s || job->start_s < all->start_s))
        all->start_s = job->start_s;
    all->end_s = all->end_s && job->end_s ? max64(all->end_s, job->end_s) : 0;
    all->exit_code = max64(all->exit_code, job->exit_code);
    all->gpu_count = fold_size(job, all->gpu_count, job->gpu_count);
    all->node_count = fold_size(job, all->node_count, job->node_count);
    all->cpu_count = fold_size(job, all->cpu_count, job->cpu_count);
    if (!*all->gpu_type)
        xreplace(&all->gpu_type, job->gpu_type);
    else if (*job->gpu_type && !text_equal(all->gpu_type, job->gpu_type) && job->start_s)
        xreplace(&all->gpu_type, "mixed");
}

static int64_t elapsed_s(const struct job *job, int64_t polled_ms)
{
    const int64_t end_s = job->end_s ? job->end_s : polled_ms / SECOND_MS;

    return job->start_s ? max64(end_s - job->start_s, 0) : 0;
}

static void add_job(struct digest *digest, const struct job *job, int64_t run_id, int64_t polled_ms)
{
    if (digest->job.state)
        fold(&digest->job, job);
    else
        job_copy(&digest->job, job);
    if (!digest->first_run_id || run_id < digest->first_run_id)
        digest->first_run_id = run_id;
    digest->elapsed_s = elapsed_s(&digest->job, polled_ms);
    /* A requeued task is counted by its later run. */
    if (digest->folded && !text_equal(job->state, "REQUEUED"))
        count_tasks(digest, job);
}

static void add_usage(struct digest *digest, const struct run_view *view)
{
    const struct run *run = view->run;
    bool maybe;

    /* As in squeue, and as the time limit counts it. */
    if (!digest->folded)
        digest->elapsed_s -=
            run_suspended_ms(run, run_span(run, view->polled_ms), &maybe) / SECOND_MS;
    for (size_t i = 0; i < run->allocations.count; i++) {
        view_tally_gpu(view, i, &digest->tally);
        digest->is_contested |= view_usage(view, i).other_job_ms > 0;
    }
    digest->is_contested |= view->summary && view->summary->unheld.count;
    digest->has_verdict |= run->allocations.count > 0;
}

void digest_add(struct digest *digest, const struct run_view *view)
{
    add_job(digest, &view->run->job, view->run->id, view->polled_ms);
    add_usage(digest, view);
}

void digest_borrow(struct digest *digest, const struct run_view *view)
{
    *digest = (struct digest){ .job = view->run->job, .first_run_id = view->run->id };
    digest->elapsed_s = elapsed_s(&digest->job, view->polled_ms);
    add_usage(digest, view);
}

void digest_merge(struct digest *whole, const struct digest *part, int64_t polled_ms)
{
    add_job(whole, &part->job, part->first_run_id, polled_ms);
    tally_merge(&whole->tally, &part->tally);
    whole->is_contested |= part->is_contested;
    whole->has_verdict |= part->has_verdict;
}

void digest_free(struct digest *digest)
{
    job_free(&digest->job);
    vec_each (tasks, &digest->tasks)
        free(tasks->state);
    vec_free(&digest->tasks);
}

void digest_put_states(json_t *object, const struct tally *tally)
{
    json_t *states = json_put_object(object, "states");

    for (int state = 0; state < STATE_COUNT; state++) {
        if (tally->state_ms[state] > 0)
            json_put_measure(states, state_name(state), tally->state_ms[state] / SECOND_MS);
    }
    json_put_measure(object, "gpu_seconds", tally_held_ms(tally) / SECOND_MS);
    json_put_measure(object, "lost_seconds", tally_lost_ms(tally) / SECOND_MS);
}

static void put_identity(json_t *item, const struct digest *digest)
{
    const struct job *job = &digest->job;

    if (digest->folded) {
        json_object_set_new(item, "id",
                            json_sprintf("%" PRId64, job->array_id ? job->array_id : job->het_id));
    } else {
        json_put_text(item, "id", name_of_job(job).text);
    }
    json_put_text(item, "run", digest->folded ? NULL : name_of_run(job).text);
    json_put_int_if(item, "raw_id", !digest->folded, job->job_id);
    json_object_set_new(item, "name", json_text(job->name));
    json_put_text(item, "user", job->user);
    json_put_int_if(item, "uid", job->uid >= 0, job->uid);
    json_put_text(item, "account", job->account);
    json_put_text(item, "partition", job->partition);
    json_put_text(item, "qos", job->qos);
    json_put_bool(item, "interactive", job->is_interactive);
}

json_t *digest_json(const struct digest *digest)
{
    const struct job *job = &digest->job;
    const struct tally *tally = &digest->tally;
    const bool has_now = digest->has_verdict && job_is_active(job);
    json_t *item = json_object();

    put_identity(item, digest);
    json_put_text(item, "state", job->state);
    json_put_text(item, "reason", job->start_s || job_is_pending(job) ? job->reason : NULL);
    json_put_int_if(item, "exit_code", job->exit_code >= 0 && job_is_over(job), job->exit_code);
    json_object_set_new(item, "tasks", digest->folded ? json_object() : json_null());
    vec_each (tasks, &digest->tasks)
        json_put_int(json_object_get(item, "tasks"), tasks->state, tasks->count);
    json_put_int(item, "submit", job->submit_s);
    json_put_int_if(item, "start", job->start_s, job->start_s);
    json_put_int_if(item, "end", job->end_s, job->end_s);
    json_put_int_if(item, "elapsed", job->start_s, digest->elapsed_s);
    json_put_int_if(item, "time_limit", job->time_limit_s > 0, job->time_limit_s);
    json_put_text(item, "nodes", digest->folded ? NULL : job->nodes);
    json_put_int(item, "node_count", job->node_count);
    json_put_int(item, "cpu_count", job->cpu_count);
    json_put_int(item, "gpu_count", job->gpu_count);
    json_put_text(item, "gpu_type", job->gpu_type);
    json_put_text(item, "verdict", digest->has_verdict ? state_name(tally_verdict(tally)) : NULL);
    json_put_text(item, "state_now", has_now ? state_name(tally_state_now(tally)) : NULL);
    json_put_measure(item, "util_mean", point_mean(&tally->figures[FIGURE_UTIL]));
    digest_put_states(item, tally);
    return item;
}
