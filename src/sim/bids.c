/* Jobs start in the order of their submission, so only age sets their priorities apart. */
#include "sim/bids.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

#define PARTITION_WEIGHT 1000
#define AGE_WEIGHT 10000
#define FULL_AGE_S (24 * HOUR_S)

/* The earlier job that will run longest; NULL with none. */
static const struct task *forerunner(const struct cluster *cluster, const struct task *task)
{
    const struct task *last = NULL;

    vec_each (other, &cluster->tasks) {
        if (job_is_active(&(*other)->job) && !(*other)->job.array_id &&
            (*other)->job.job_id < task->job.job_id && (!last || (*other)->stop_s > last->stop_s))
            last = *other;
    }
    return last;
}

static void add_bid(const struct cluster *cluster, const struct task *task,
                    struct snapshot *snapshot)
{
    const struct job *job = &task->job;
    const bool is_held = text_equal(job->reason, "JobHeldUser");
    const bool depends = text_equal(job->reason, "Dependency");
    const struct task *awaited = depends ? forerunner(cluster, task) : NULL;
    const int64_t age_s = is_held || depends ? 0 : cluster->now_s - job->submit_s;
    const int64_t age = AGE_WEIGHT * min64(age_s, FULL_AGE_S) / FULL_AGE_S;
    const char *limit = strchr(job->array_waiting, '%');
    struct bid *bid = vec_push(&snapshot->bids);

    *bid = (struct bid){
        .job_id = job->job_id,
        .priority = is_held ? 0 : PARTITION_WEIGHT + age,
        .eligible_s = is_held || depends ? 0 : job->submit_s,
        .dependency =
            awaited ? xasprintf("afterany:%" PRId64 "(unfulfilled)", awaited->job.job_id) : NULL,
        .tres = xasprintf("gres/gpu:%s=%" PRId64, job->gpu_type, job->gpu_count),
        .cpus = task->script.cpus,
        .memory_bytes = task->script.ram_gib * (int64_t)GIB,
        .gpus = task->script.gpus,
        .gpu_types = xstrdup(job->gpu_type),
    };
    if (limit)
        number_parse(limit + 1, 1, INT32_MAX, &bid->array_limit);
    fields_fill(bid_fields, bid);
    if (bid->eligible_s)
        *vec_push(&snapshot->factors) = (struct factor){ .job_id = job->job_id,
                                                         .partition = xstrdup(job->partition),
                                                         .priority = bid->priority,
                                                         .age = age,
                                                         .partition_factor = PARTITION_WEIGHT };
}

void bids_describe(const struct cluster *cluster, struct snapshot *snapshot)
{
    vec_each (task, &cluster->tasks) {
        if (job_is_pending(&(*task)->job))
            add_bid(cluster, *task, snapshot);
    }
    snapshot->parts |= SNAPSHOT_BIDS | SNAPSHOT_FACTORS;
}
