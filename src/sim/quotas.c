/* Jobs are held by decree, so limits are made up to fit: each is exactly what is in use of it. */
#include "sim/quotas.h"

#include <inttypes.h>

#include "base/text.h"

/* A QOS's limit would take the place of an account's on the same resource, so it is on one type. */
static const struct bound {
    const char *reason, *name;
    enum {
        OF_USER,
        OF_ACCOUNT,
        OF_TYPE
    } scope;
    bool counts_gpus;
} bounds[] = {
    { "QOSMaxGRESPerUser", "MaxTRESPU", OF_USER, true },
    { "QOSMaxJobsPerUserLimit", "MaxJobsPU", OF_USER, false },
    { "AssocGrpGRES", "GrpTRES", OF_ACCOUNT, true },
    { "QOSGrpGRES", "GrpTRES", OF_TYPE, true },
};

static bool is_shared(const struct bound *bound, const struct job *a, const struct job *b)
{
    return bound->scope == OF_USER      ? a->uid == b->uid
           : bound->scope == OF_ACCOUNT ? text_equal(a->account, b->account)
                                        : text_equal(a->gpu_type, b->gpu_type);
}

static struct quota *add(struct quotas *quotas, const struct bound *bound, const struct job *job,
                         int64_t used)
{
    struct quota *quota = vec_push(quotas);

    *quota = (struct quota){
        .name = xstrdup(bound->name),
        .tres = bound->scope == OF_TYPE ? xasprintf("gres/gpu:%s", job->gpu_type)
                                        : xstrdup(bound->counts_gpus ? "gres/gpu" : ""),
        .qos = xstrdup(bound->scope == OF_ACCOUNT ? "" : job->qos),
        .account = xstrdup(bound->scope == OF_ACCOUNT ? job->account : ""),
        .limit = used,
        .used = used,
    };
    fields_fill(quota_fields, quota);
    return quota;
}

static void add_bound(const struct cluster *cluster, const struct bound *bound,
                      struct quotas *quotas)
{
    const size_t known = quotas->count;

    vec_each (task, &cluster->tasks) {
        const struct job *job = &(*task)->job;
        bool is_first = true;
        int64_t used = 0;

        if (!job_is_pending(job) || !text_equal(job->reason, bound->reason))
            continue;
        vec_each (other, &cluster->tasks) {
            if (!is_shared(bound, job, &(*other)->job))
                continue;
            if (job_is_active(&(*other)->job))
                used += bound->counts_gpus ? (*other)->job.gpu_count : 1;
            else if (other < task && text_equal((*other)->job.reason, bound->reason))
                is_first = false;
        }
        if (is_first && (bound->scope != OF_USER || quotas->count == known))
            add(quotas, bound, job, used);
        if (is_first && bound->scope == OF_USER) {
            struct quota *own = add(quotas, bound, job, used);

            free(own->user);
            own->user = xasprintf("%" PRId64, job->uid);
        }
    }
}

void quotas_describe(const struct cluster *cluster, struct snapshot *snapshot)
{
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        add_bound(cluster, &bounds[i], &snapshot->quotas);
    snapshot->parts |= SNAPSHOT_QUOTAS;
}
