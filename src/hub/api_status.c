/* The hub and the cluster as a whole. */
#include "base/text.h"
#include "hub/api.h"
#include "hub/census.h"
#include "hub/poller.h"
#include "report/catalogue.h"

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

static bool is_simulated(const struct hub *hub)
{
    vec_each (node, &hub->schedule.layout.nodes) {
        const char *type = node->gpu_type;

        if (text_skip(&type, SIMULATED_GPU_TYPE))
            return true;
    }
    return false;
}

void api_status(struct hub *hub, struct request *request)
{
    json_t *status = json_object();
    json_t *caller = json_put_object(status, "caller");
    json_t *agents = json_put_object(status, "agents");
    json_t *gpus = json_put_object(status, "gpus");
    json_t *jobs = json_put_object(status, "jobs");
    struct census census;

    json_put_text(status, "version", SWEAT_VERSION);
    json_put_int(status, "time", request->now_ms / SECOND_MS);
    json_put_bool(status, "simulated", is_simulated(hub));
    json_put_text(caller, "role", role_name(request->caller.role));
    json_put_text(caller, "user", request->caller.user);
    json_object_set_new(status, "scheduler", poller_status(hub, request->now_ms));
    census_take(&census, hub, request->now_ms);
    vec_each (name, &census.names) {
        struct node_census node;

        census_node(&census, *name, &node);
        count(agents, census_agent_status(&node), 1);
        vec_each (seat, &node.seats)
            count(gpus, state_name(seat->state), 1);
        census_node_free(&node);
    }
    vec_each (entry, &hub->roster.entries) {
        const struct job *job = &(*entry)->stored.run.job;

        if (!job_is_over(job))
            count(jobs, job->state, job_task_count(job));
    }
    census_free(&census);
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
    json_t *all = json_array();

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
