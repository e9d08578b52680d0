/* Why a job waits, and what the jobs in its way are doing with their GPUs. */
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/stage.h"
#include "hub/tracker.h"
#include "outlook/why.h"

static void add_state(struct hub *hub, const struct request *request, json_t *job)
{
    const struct entry *entry = map_get(&hub->roster.by_run, json_text_at(job, "run"));
    struct digest digest = { 0 };
    struct standing standing;
    json_t *row;

    if (!entry || !job_is_active(&entry->stored.run.job) ||
        !auth_may_see(hub, &request->caller, &entry->stored.run.job))
        return;
    tracker_standing(hub, &entry->stored, request->now_ms, &standing);
    digest_add(&digest, &standing.view);
    row = digest_json(&digest);
    json_object_set(job, "state_now", json_at(row, "state_now"));
    json_decref(row);
    digest_free(&digest);
    summary_free(&standing.summary);
}

void api_why(struct hub *hub, struct request *request)
{
    json_t *answer = stage_answer(hub, request, &why_view);
    json_t *quota, *job;
    size_t q, j;

    if (!answer)
        return;
    add_state(hub, request, json_at(answer, "job"));
    json_array_foreach (json_at(answer, "quotas"), q, quota) {
        json_array_foreach (json_at(quota, "jobs"), j, job)
            add_state(hub, request, job);
    }
}
