/* Every GPU's state and holders, in few enough bytes to be asked for every few seconds. */
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/census.h"
#include "hub/poller.h"
#include "hub/privacy.h"

struct mapping {
    const struct census *census;
    const struct caller *caller;
    json_t *jobs;
    json_t *positions; /* in jobs, by run */
};

static json_t *position_of(struct mapping *mapping, const struct job *job)
{
    const struct name run = name_of_run(job);

    if (!json_object_get(mapping->positions, run.text)) {
        json_t *item;

        json_put_int(mapping->positions, run.text, (int64_t)json_array_size(mapping->jobs));
        item = json_append_object(mapping->jobs);
        json_put_text(item, "id", name_of_job(job).text);
        json_put_text(item, "name", job->name);
        json_put_text(item, "user", job->user);
    }
    return json_object_get(mapping->positions, run.text);
}

static json_t *gpu_json(struct mapping *mapping, const struct seat *seat)
{
    const struct gpu *gpu = seat->placement ? &seat->placement->gpu : &(struct gpu){ .index = -1 };
    json_t *item = json_pack("[ss]", name_of_index(gpu->index, gpu->slice).text,
                             api_seat_state(mapping->census, mapping->caller, seat));

    vec_each (holder, &seat->holders) {
        if (auth_may_see(mapping->census->hub, mapping->caller, &holder->run->job))
            json_array_append(item, position_of(mapping, &holder->run->job));
    }
    return item;
}

static void add_node(json_t *nodes, struct mapping *mapping, const struct node_census *node)
{
    json_t *item = json_append_object(nodes);
    json_t *gpus;

    json_put_text(item, "name", node->name);
    if (node->scheduled && node_is_down(node->scheduled)) {
        json_put_text(item, "state", node->scheduled->state);
        json_put_text(item, "reason", node->scheduled->reason);
    }
    gpus = json_put_array(item, "gpus");
    vec_each (seat, &node->seats)
        json_array_append_new(gpus, gpu_json(mapping, seat));
}

void api_map(struct hub *hub, struct request *request)
{
    struct census census;
    struct mapping mapping = { &census, .caller = &request->caller };
    json_t *nodes;

    if (!privacy_admits(hub, request, "nodes"))
        return;
    request_reply(request, 200, json_object());
    nodes = json_put_array(request->answer, "nodes");
    mapping.jobs = json_put_array(request->answer, "jobs");
    mapping.positions = json_object();
    census_take(&census, hub, request->now_ms);
    vec_each (name, &census.names) {
        struct node_census node;

        census_node(&census, *name, &node);
        if (node.seats.count)
            add_node(nodes, &mapping, &node);
        census_node_free(&node);
    }
    json_object_set_new(request->answer, "scheduler", poller_status(hub, request->now_ms));
    json_decref(mapping.positions);
    census_free(&census);
}
