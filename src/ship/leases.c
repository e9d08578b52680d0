#include "ship/leases.h"

#include "base/number.h"
#include "model/exposed.h"

/* Finding them reads every run that has ended since, so it is done for hours at a time. */
#define FOUND_AHEAD_MS (6 * HOUR_MS)
#define MOST_SAMPLES 100000

struct search {
    struct leases *leases;
    const struct turn *turn;
};

static void add_lease(struct leases *leases, const struct job *job,
                      const struct allocation *allocation, struct span held)
{
    const struct span windows = span_inner(held, WINDOW_MS);
    /* One that ended just before may still need its marker. */
    const struct span span = { leases->span.from_ms - WINDOW_MS, leases->span.to_ms };
    struct lease *lease;

    if (!span_length_ms(span_intersect(windows, span)))
        return;
    lease = vec_push(leases);
    lease->windows = windows;
    lease->labels[LABEL_ACCOUNT] = xstrdup(job->account);
    lease->labels[LABEL_GPU] = xstrdup(name_of_index(allocation->index, allocation->slice).text);
    lease->labels[LABEL_JOB] = xasprintf("%lld", (long long)job->job_id);
    lease->labels[LABEL_NODE] = xstrdup(allocation->node);
    lease->labels[LABEL_PARTITION] = xstrdup(job->partition);
    lease->labels[LABEL_SLUID] = xstrdup(job->sluid);
    lease->labels[LABEL_USER] = xstrdup(job->user);
    lease->labels[LABEL_UUID] = xstrdup(allocation->uuid);
}

/* While a job is known to be suspended, the work on its GPUs is another's. */
static void add_run(void *context, const struct run *run)
{
    const struct search *search = context;

    vec_each (allocation, &run->allocations) {
        struct span left = run_allocation_span(run, allocation, search->turn->holders_ms);

        if (!allocation->gpu_id)
            continue;
        vec_each (pause, &run->pauses) {
            if (pause->to_s && pause->length_s < pause->to_s - pause->from_s)
                continue;
            add_lease(search->leases, &run->job, allocation,
                      (struct span){ left.from_ms, min64(left.to_ms, pause->from_s * SECOND_MS) });
            left.from_ms = pause->to_s ? max64(left.from_ms, pause->to_s * SECOND_MS) : left.to_ms;
        }
        add_lease(search->leases, &run->job, allocation, left);
    }
}

static void add_ended_run(void *context, struct run *run)
{
    add_run(context, run);
}

/* A job that is requeued on the same GPU continues its series. */
static int compare_starts(const void *a, const void *b)
{
    return compare64(((const struct lease *)a)->windows.from_ms,
                     ((const struct lease *)b)->windows.from_ms);
}

static void find(struct leases *leases, const struct turn *turn, int64_t from_ms)
{
    struct search search = { leases, turn };

    leases_free(leases);
    leases->span = (struct span){ from_ms, min64(from_ms + FOUND_AHEAD_MS,
                                                 round_down(turn->holders_ms, WINDOW_MS)) };
    store_visit_ended_runs(turn->store, (from_ms - WINDOW_MS) / SECOND_MS, add_ended_run, &search);
    turn->visit_open_runs(turn->hub, add_run, &search);
    vec_sort(leases, compare_starts);
}

int64_t leases_write(struct leases *leases, const struct turn *turn, struct span span,
                     bool is_whole, struct write *write)
{
    struct labels labels;
    int64_t count = 1;

    if (span.from_ms < leases->span.from_ms || span.to_ms > leases->span.to_ms)
        find(leases, turn, span.from_ms);
    vec_each (lease, leases)
        count += span_length_ms(span_intersect(lease->windows, span)) > 0;
    if (!is_whole)
        span.to_ms = min64(span.to_ms, span.from_ms + max64(MOST_SAMPLES / count, 1) * WINDOW_MS);
    vec_each (lease, leases) {
        const struct span part = span_intersect(lease->windows, span);

        for (int64_t time_ms = part.from_ms; time_ms < part.to_ms; time_ms += WINDOW_MS)
            write_sample(write, time_ms, 1);
        if (lease->windows.to_ms >= span.from_ms && lease->windows.to_ms < span.to_ms)
            write_end_of_window(write, lease->windows.to_ms - WINDOW_MS);
        memcpy(labels.of, lease->labels, sizeof(labels.of));
        labels.of[LABEL_NAME] = EXPOSED_JOB_INFO;
        labels.of[LABEL_CLUSTER] = turn->cluster;
        write_labels(write, &labels);
    }
    return span.to_ms;
}

void leases_free(struct leases *leases)
{
    vec_each (lease, leases) {
        for (enum label_name name = 0; name < LABEL_COUNT; name++)
            free(lease->labels[name]);
    }
    vec_free(leases);
    leases->span = (struct span){ 0 };
}
