/* The hub and the cluster as a whole. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/census.h"
#include "hub/courier.h"
#include "hub/poller.h"
#include "hub/privacy.h"
#include "hub/reclaiming.h"
#include "report/catalogue.h"
#include "ship/shipper.h"

void api_health(struct hub *hub, struct request *request)
{
    if (*hub->store_trouble.last.message) {
        request_refuse(request, 503, "store_failed", "the hub's store is failing; see its log");
        return;
    }
    request_reply(request, 200, json_object());
    json_put_text(request->answer, "status", "ok");
}

static void count(json_t *counts, const char *key, int64_t more)
{
    json_put_int(counts, key, json_int_at(counts, key) + more);
}

bool api_is_simulated(const struct hub *hub)
{
    vec_each (node, &hub->schedule.layout.nodes) {
        const char *type = node->gpu_type;

        if (text_skip(&type, SIMULATED_GPU_TYPE))
            return true;
    }
    return false;
}

/* By owner, since a user may get only their own. A requeued job has not ended: it is counted by its
 * later run. */
static void count_if_ended(void *owners, struct run *run)
{
    const struct job *job = &run->job;
    char key[64];
    json_t *owner;

    if (!job_is_over(job) || text_equal(job->state, "REQUEUED"))
        return;
    snprintf(key, sizeof(key), "%" PRId64 " %" PRIx64 " %" PRIx64, job->uid, text_hash(job->user),
             text_hash(job->account));
    owner = json_object_get(owners, key);
    if (!owner) {
        owner = json_put_object(owners, key);
        json_put_int(owner, "uid", job->uid);
        json_put_text(owner, "user", job->user);
        json_put_text(owner, "account", job->account);
        json_put_object(owner, "counts");
    }
    count(json_at(owner, "counts"), job->state, job_task_count(job));
}

/* It reads a day's runs, so all who ask share one count until the scheduler is heard again. */
static void count_ended(struct hub *hub, const struct request *request, json_t *counts)
{
    const int64_t now_ms = request->now_ms;
    const bool only_theirs = privacy_hides(hub, &request->caller, "jobs");
    const char *key, *state;
    const json_t *owner, *number;

    if (!hub->ended || llabs(now_ms - hub->ended_ms) > MINUTE_MS) {
        json_decref(hub->ended);
        hub->ended = json_object();
        hub->ended_ms = now_ms;
        store_visit_bare_runs(hub->store, (now_ms - DAY_MS) / SECOND_MS, count_if_ended,
                              hub->ended);
    }
    json_object_foreach (hub->ended, key, owner) {
        const struct job job = { .uid = json_int_at(owner, "uid"),
                                 .user = (char *)json_text_at(owner, "user"),
                                 .account = (char *)json_text_at(owner, "account") };

        if (only_theirs && !auth_is_theirs(hub, &request->caller, &job))
            continue;
        json_object_foreach (json_at(owner, "counts"), state, number)
            count(counts, state, json_integer_value(number));
    }
}

static void put_allocation(json_t *allocation, const struct totals *totals)
{
    json_put_int(allocation, "cpu_count", totals->of[TOTAL_CPU_COUNT]);
    json_put_int(allocation, "cpus_allocated", totals->of[TOTAL_CPUS_ALLOCATED]);
    json_put_int(allocation, "gpu_count", totals->of[TOTAL_GPU_COUNT]);
    json_put_int(allocation, "gpus_allocated", totals->of[TOTAL_GPUS_ALLOCATED]);
}

static void count_nodes(struct hub *hub, const struct request *request, json_t *status)
{
    json_t *agents = json_put_object(status, "agents");
    json_t *gpus = json_put_object(status, "gpus");
    json_t *allocation = json_put_object(status, "allocation");
    struct totals totals = { 0 };
    struct census census;

    if (privacy_hides(hub, &request->caller, "nodes"))
        return;
    census_take(&census, hub, request->now_ms);
    vec_each (name, &census.names) {
        struct node_census node;

        census_node(&census, *name, &node);
        count(agents, census_agent_status(&node), 1);
        vec_each (seat, &node.seats)
            count(gpus, state_name(seat->state), 1);
        census_count_allocation(&node, &totals);
        census_node_free(&node);
    }
    if (totals.has_nodes)
        put_allocation(allocation, &totals);
    census_free(&census);
}

static void count_jobs(struct hub *hub, const struct request *request, json_t *status)
{
    const bool only_theirs = privacy_hides(hub, &request->caller, "jobs");
    json_t *jobs = json_put_object(status, "jobs");

    vec_each (entry, &hub->roster.entries) {
        const struct job *job = &(*entry)->stored.run.job;

        if (!job_is_over(job) && (!only_theirs || auth_is_theirs(hub, &request->caller, job)))
            count(jobs, job->state, job_task_count(job));
    }
    count_ended(hub, request, json_put_object(status, "jobs_ended"));
}

static void put_login(const struct hub *hub, const struct caller *caller, json_t *login)
{
    static const char *const names[] = {
        [PROOF_BEARER] = "bearer", [PROOF_COOKIE] = "cookie", [PROOF_PROXY] = "proxy"
    };

    json_put_text(login, "by", names[caller->proof]);
    json_put_text(login, "logout_url",
                  caller->proof == PROOF_PROXY ? hub->settings->web.sso_logout_url : NULL);
}

void api_status(struct hub *hub, struct request *request)
{
    json_t *status = json_object();
    json_t *caller = json_put_object(status, "caller");
    json_t *private = json_put_object(status, "private");

    json_put_text(status, "version", SWEAT_VERSION);
    json_put_int(status, "time", request->now_ms / SECOND_MS);
    json_put_bool(status, "simulated", api_is_simulated(hub));
    json_put_text(caller, "role", role_name(request->caller.role));
    json_put_text(caller, "user", request->caller.user);
    put_login(hub, &request->caller, json_put_object(status, "login"));
    json_put_bool(status, "sees_all", auth_sees_all(hub, &request->caller));
    json_put_bool(private, "jobs", privacy_hides(hub, &request->caller, "jobs"));
    json_put_bool(private, "nodes", privacy_hides(hub, &request->caller, "nodes"));
    json_put_text(status, "withheld", snapshot_parameter(&hub->briefing.lists, PARAMETER_WITHHELD));
    json_object_set_new(status, "scheduler", poller_status(hub, request->now_ms));
    json_object_set_new(status, "reclaim", reclaiming_status(hub));
    shipper_put_status(hub->shipper, request->caller.role == ROLE_ADMIN, status);
    count_nodes(hub, request, status);
    count_jobs(hub, request, status);
    json_object_set_new(status, "deliveries",
                        request->caller.role == ROLE_ADMIN ? courier_status(hub, request->now_ms)
                                                           : json_null());
    request_reply(request, 200, status);
}

/* For short lists, whose cursor is a position. Takes over all. */
static void reply_with_part(struct request *request, json_t *all)
{
    struct page page;
    size_t at;

    if (request_page(request, &page) && request_offset(request, &page, &at)) {
        for (; at < json_array_size(all) && json_array_size(page.items) < page.limit; at++)
            json_array_append(page.items, json_array_get(all, at));
        if (at < json_array_size(all))
            json_object_set_new(page.answer, "next", json_sprintf("%zu", at));
    }
    json_decref(all);
}

void api_metrics(struct hub *hub, struct request *request)
{
    (void)hub;
    reply_with_part(request, catalogue_json());
}

void api_partitions(struct hub *hub, struct request *request)
{
    json_t *all;

    if (!privacy_admits(hub, request, "partitions"))
        return;
    all = json_array();
    vec_each (partition, &hub->schedule.layout.partitions) {
        json_t *item = json_append_object(all);

        json_put_text(item, "name", partition->name);
        json_put_text(item, "state", partition->state);
        json_put_text(item, "nodes", partition->nodes);
        json_put_int_if(item, "time_limit", partition->time_limit_s > 0, partition->time_limit_s);
    }
    reply_with_part(request, all);
    if (request->status == 200)
        json_object_set_new(request->answer, "scheduler", poller_status(hub, request->now_ms));
}
