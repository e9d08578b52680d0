/* A tenant is one job's cgroup on one node: the subject of the job's own metrics. It gets its row
 * when its frames are first compacted. Runs that share an id share a tenant, as they share a GPU,
 * and are told apart by their times. */
#include "base/text.h"
#include "store/internal.h"

#define ROWS_PER_STEP 1000

int64_t tenants_note(struct store *store, const struct store_node *node, const struct owner *owner,
                     int64_t until_ms)
{
    return sql_number(
        store,
        "INSERT INTO tenants VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT (node, job_id, sluid)"
        " DO UPDATE SET until_ms = max(until_ms, ?4) RETURNING id",
        SQL_ARGS(SQL_INT(node->id), SQL_INT(owner->job_id), SQL_TEXT(owner->sluid),
                 SQL_INT(until_ms)));
}

int64_t tenants_find(struct store *store, const struct store_node *node, const struct job *job)
{
    return sql_number(
        store,
        "SELECT id FROM tenants WHERE node = ?1 AND job_id = ?2 AND sluid = '' UNION ALL"
        " SELECT id FROM tenants WHERE node = ?1 AND job_id = 0 AND sluid = ?3",
        SQL_ARGS(SQL_INT(node->id), SQL_INT(job->job_id), SQL_TEXT(job->sluid)));
}

struct subject *tenants_subject(const struct readings *readings, const struct owner *owner)
{
    vec_each (subject, readings) {
        if (subject->domain == DOMAIN_JOB &&
            (*owner->sluid ? text_equal(subject->owner.sluid, owner->sluid)
                           : owner->job_id > 0 && subject->owner.job_id == owner->job_id))
            return subject;
    }
    return NULL;
}

struct series *readings_want_job(struct readings *readings, struct store *store,
                                 const struct store_node *node, const struct job *job,
                                 enum metric metric, struct span span, int64_t step_ms)
{
    /* Only chunks are found by the id. */
    const int64_t id = span.from_ms < node->compacted_ms ? tenants_find(store, node, job) : 0;
    struct series *series = readings_want(readings, DOMAIN_JOB, id, metric, span, step_ms);
    struct owner *owner = &readings_find(readings, DOMAIN_JOB, id)->owner;

    owner->job_id = job->job_id;
    text_copy(owner->sluid, sizeof(owner->sluid), job->sluid);
    return series;
}

bool tenants_expire(struct store *store, int64_t before_ms)
{
    return sql_run(store,
                   "DELETE FROM tenants WHERE id IN (SELECT id FROM tenants WHERE until_ms < ? "
                   "LIMIT ?)",
                   SQL_ARGS(SQL_INT(before_ms), SQL_INT(ROWS_PER_STEP))) > 0;
}
