/* Nodes and their GPUs. What other people's jobs do on them is left out for a user. */
#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/census.h"
#include "hub/node_list.h"
#include "hub/poller.h"
#include "hub/privacy.h"
#include "hub/twins.h"
#include "report/ailments.h"
#include "report/troubles.h"

enum detail {
    DETAIL_LISTED,
    DETAIL_WHOLE,
    DETAIL_SIFTED, /* to sort all nodes by: of their GPUs it has only the ailing ones' health */
};

struct viewing {
    const struct hub *hub;
    const struct caller *caller;
    const struct node_census *node;
    enum detail detail;
    bool is_stale; /* the jobs that seem to hold its GPUs may have made way for others */
};

static void put_words(json_t *item, const char *key, const char *list)
{
    json_t *array = json_put_array(item, key);
    struct strings words = { 0 };

    strings_split(&words, list, ",");
    vec_each (word, &words)
        json_array_append_new(array, json_text(*word));
    strings_free(&words);
}

static void put_metrics(json_t *item, const struct frame *frame, int subject)
{
    json_t *metrics = json_put_object(item, "metrics");

    for (size_t i = 0; frame && i < frame->samples.count; i++) {
        const struct sample *sample = &frame->samples.items[i];

        if (sample->subject == subject)
            json_put_measure(metrics, metric_info(sample->metric)->name,
                             point_mean(&sample->point));
    }
}

static struct ailments ailments_in(const struct frame *frame, int subject)
{
    struct points points = { 0 };

    if (frame)
        frame_get_points(frame, subject, &points);
    return ailments_of(&points);
}

static void put_health(json_t *item, const struct ailments *found)
{
    json_t *health = json_put_object(item, "health");

    json_put_text(health, "status",
                  found->status == HEALTH_ABSENT ? NULL : health_status_name(found->status));
    json_put_text(health, "text", found->text);
    json_put_text(health, "advice", found->advice);
}

/* The frame is NULL if there is none that the caller may see. */
static void put_readings(json_t *item, const struct frame *frame, int subject)
{
    const struct ailments found = ailments_in(frame, subject);

    put_metrics(item, frame, subject);
    put_health(item, &found);
}

static void add_if_ailing(json_t *devices, const struct frame *frame, int subject)
{
    const struct ailments found = ailments_in(frame, subject);

    if (*found.text)
        put_health(json_append_object(devices), &found);
}

static bool is_held_by_caller(const struct viewing *viewing, const struct seat *seat)
{
    vec_each (holder, &seat->holders) {
        if (auth_may_see(viewing->hub, viewing->caller, &holder->run->job))
            return !viewing->is_stale;
    }
    return false;
}

static bool is_open_to_caller(const struct viewing *viewing, const struct seat *seat)
{
    return auth_sees_all(viewing->hub, viewing->caller) || is_held_by_caller(viewing, seat);
}

static void add_process(json_t *list, const struct viewing *viewing, const struct seat *seat,
                        const struct process *process)
{
    const struct job *job = NULL;
    json_t *item;

    vec_each (holder, &seat->holders)
        job = owner_is(&process->owner, &holder->run->job) ? &holder->run->job : job;
    if (!auth_sees_all(viewing->hub, viewing->caller) &&
        !(job && auth_may_see(viewing->hub, viewing->caller, job)))
        return;
    item = json_append_object(list);
    json_put_int(item, "pid", process->pid);
    json_put_int_if(item, "uid", process->uid >= 0, process->uid);
    json_put_int_if(item, "mem_used", process->memory_bytes >= 0, process->memory_bytes);
    json_put_int_if(item, "raw_id", job || process->owner.job_id > 0,
                    job ? job->job_id : process->owner.job_id);
    json_put_text(item, "sluid", process->owner.sluid);
    json_put_text(item, "owner",
                  job                                      ? "holder"
                  : owner_is_a_job(&process->owner)        ? "other_job"
                  : process->owner.job_id == OWNER_UNKNOWN ? NULL
                                                           : "no_job");
}

static void put_identity(json_t *item, const char *node, const struct gpu *gpu)
{
    json_put_text(item, "name", name_of_gpu(node, gpu->index, gpu->slice).text);
    json_put_int_if(item, "index", gpu->index >= 0, gpu->index);
    json_put_text(item, "uuid", gpu->uuid);
    json_put_text(item, "model", gpu->model);
    json_put_int_if(item, "minor", gpu->minor >= 0, gpu->minor);
    json_put_text(item, "bus", gpu->bus);
}

static bool is_shared(const struct viewing *viewing, const struct seat *seat)
{
    vec_each (holder, &seat->holders) {
        if (holder->allocation->share < 1)
            return true;
    }
    for (size_t i = 0; seat->subject >= 0 && i < viewing->node->frame->processes.count; i++) {
        const struct process *process = &viewing->node->frame->processes.items[i];

        if (process->gpu == seat->subject && process->is_mps_client)
            return true;
    }
    return false;
}

static bool is_private(const struct viewing *viewing, const struct seat *seat)
{
    return seat->holders.count && !is_open_to_caller(viewing, seat) && seat->state != STATE_DOWN;
}

static const struct frame *frame_of(const struct viewing *viewing, const struct seat *seat)
{
    return seat->subject >= 0 && is_open_to_caller(viewing, seat) ? viewing->node->frame : NULL;
}

static void add_gpu(json_t *gpus, const struct viewing *viewing, const struct seat *seat)
{
    static const struct gpu unknown = { .index = -1, .minor = -1 };
    const struct gpu *gpu = seat->placement ? &seat->placement->gpu : &unknown;
    const struct frame *frame = frame_of(viewing, seat);
    json_t *item = json_append_object(gpus);
    json_t *list;
    int64_t hidden;

    put_identity(item, viewing->node->name, gpu);
    json_put_int_if(item, "slice", gpu->slice, gpu->slice - 1);
    json_put_text(item, "parent", gpu->parent);
    json_put_bool(item, "shared", is_shared(viewing, seat));
    json_put_int_if(item, "slurm_index", seat->slurm_index >= 0, seat->slurm_index);
    json_put_text(item, "state", is_private(viewing, seat) ? NULL : state_name(seat->state));
    json_put_bool(item, "allocated", seat->holders.count);
    list = json_put_array(item, "jobs");
    vec_each (holder, &seat->holders) {
        const struct job *job = &holder->run->job;

        if (auth_may_see(viewing->hub, viewing->caller, job)) {
            json_t *entry = json_append_object(list);

            json_put_text(entry, "id", name_of_job(job).text);
            json_put_text(entry, "run", name_of_run(job).text);
            json_put_text(entry, "user", job->user);
            json_put_text(entry, "state", state_name(holder->state));
            json_put_measure(entry, "share", run_allocation_weight(holder->allocation));
        }
    }
    hidden = (int64_t)(seat->holders.count - json_array_size(list));
    json_put_int(item, "hidden_jobs",
                 privacy_hides(viewing->hub, viewing->caller, "jobs") ? hidden > 0 : hidden);
    if (viewing->detail != DETAIL_WHOLE)
        return;
    put_readings(item, frame, seat->subject);
    list = json_put_array(item, "processes");
    for (size_t i = 0; frame && i < frame->processes.count; i++) {
        if (frame->processes.items[i].gpu == seat->subject)
            add_process(list, viewing, seat, &frame->processes.items[i]);
    }
}

static void put_gpus(json_t *item, const struct viewing *viewing)
{
    const struct node_census *node = viewing->node;
    json_t *states = json_put_object(item, "states");
    json_t *gpus = json_put_array(item, "gpus");
    json_t *cards = json_put_array(item, "split_cards");
    struct point util = { 0 };
    bool all_open = true;

    vec_each (seat, &node->seats) {
        const struct gpu *device = seat->placement ? &seat->placement->gpu : &(struct gpu){ 0 };
        const char *state = is_private(viewing, seat) ? "held" : state_name(seat->state);
        struct points points = { 0 };

        if (viewing->detail == DETAIL_SIFTED)
            add_if_ailing(gpus, frame_of(viewing, seat), seat->subject);
        else
            add_gpu(gpus, viewing, seat);
        json_put_int(states, state, json_int_at(states, state) + 1);
        if (seat->subject >= 0)
            frame_get_points(node->frame, seat->subject, &points);
        point_merge_weighted(&util,
                             &points.of[device->slice ? METRIC_GPU_ENGINE_ACTIVE : METRIC_GPU_UTIL],
                             gpu_weight(device->fraction));
        all_open = all_open && is_open_to_caller(viewing, seat);
    }
    vec_each (card, &node->split_cards) {
        const struct frame *frame =
            card->subject >= 0 && auth_sees_all(viewing->hub, viewing->caller) ? node->frame : NULL;
        json_t *entry = json_append_object(cards);

        put_identity(entry, node->name, &card->placement->gpu);
        if (viewing->detail != DETAIL_LISTED)
            put_readings(entry, frame, card->subject);
    }
    json_put_int(item, "gpu_count", (int64_t)node->seats.count);
    json_put_measure(item, "util_mean", point_mean(all_open ? &util : &(struct point){ 0 }));
}

static void put_agent(json_t *item, const struct viewing *viewing)
{
    const struct node_census *node = viewing->node;
    const struct sender *sender = map_get(&viewing->hub->senders, node->name);
    json_t *agent = json_put_object(item, "agent");
    json_t *sources;

    json_put_text(agent, "status", census_agent_status(node));
    json_put_int_if(agent, "time", node->reported,
                    node->reported ? node->reported->newest_ms / SECOND_MS : 0);
    json_put_int_if(agent, "clock_shift", node->frame, sender ? sender->shift_ms / SECOND_MS : 0);
    json_object_set_new(agent, "shared_name", json_boolean(twins_are_at_large(sender)));
    sources = json_put_array(agent, "sources");
    for (size_t i = 0; node->frame && i < node->frame->health.count; i++) {
        const struct health *health = &node->frame->health.items[i];
        json_t *source = json_append_object(sources);

        json_put_text(source, "name", health->source);
        json_put_text(source, "status", health_status_name(health->status));
        json_put_text(source, "message", health->message);
    }
}

/* Call it once the node's GPUs are in item. */
static void mark_sources(json_t *item)
{
    json_t *source;
    size_t i;

    json_array_foreach (json_at(item, "agent.sources"), i, source)
        json_put_bool(source, "at_fault", ailments_source_is_at_fault(item, source));
}

static void put_scheduled(json_t *item, const struct viewing *viewing)
{
    static const struct node unknown = { .partitions = "" };
    const struct node_census *node = viewing->node;
    const struct node *scheduled = node->scheduled ? node->scheduled : &unknown;
    const bool known = node->scheduled;
    const char *type = scheduled->gpu_type;

    if ((!type || !*type) && node->seats.count && node->seats.items[0].placement)
        type = node->seats.items[0].placement->gpu.model;
    json_put_text(item, "state", scheduled->state);
    json_put_text(item, "reason", scheduled->reason);
    put_words(item, "partitions",
              privacy_hides(viewing->hub, viewing->caller, "partitions") ? ""
                                                                         : scheduled->partitions);
    json_put_int_if(item, "cpu_count", known, scheduled->cpu_count);
    json_put_int_if(item, "cpus_allocated", known, scheduled->cpus_allocated);
    json_put_int_if(item, "memory", known, scheduled->memory_bytes);
    json_put_int_if(item, "memory_allocated", known, scheduled->memory_allocated_bytes);
    json_put_text(item, "gpu_type", type);
}

static json_t *node_json(const struct census *census, const struct caller *caller, const char *name,
                         enum detail detail)
{
    struct node_census node;
    const struct viewing viewing = { census->hub, caller, &node, detail,
                                     poller_is_stale(census->hub, census->now_ms) };
    bool is_open = auth_sees_all(census->hub, caller);
    json_t *item = json_object();

    census_node(census, name, &node);
    vec_each (seat, &node.seats)
        is_open = is_open || is_held_by_caller(&viewing, seat);
    json_put_text(item, "name", name);
    json_object_set_new(item, "in_slurm",
                        census->hub->schedule.nodes.count ? json_boolean(node.scheduled)
                                                          : json_null());
    put_scheduled(item, &viewing);
    put_agent(item, &viewing);
    put_metrics(item, is_open ? node.frame : NULL, SUBJECT_NODE);
    put_gpus(item, &viewing);
    mark_sources(item);
    json_put_bool(item, "down", node.scheduled && node_is_down(node.scheduled));
    census_node_free(&node);
    return item;
}

const char *api_seat_state(const struct census *census, const struct caller *caller,
                           const struct seat *seat)
{
    const struct viewing viewing = { census->hub, caller,
                                     .is_stale = poller_is_stale(census->hub, census->now_ms) };

    return is_private(&viewing, seat) ? "held" : state_name(seat->state);
}

/* Enough for a map, at a tenth of the size. */
static json_t *brief_node_json(const struct census *census, const struct caller *caller,
                               const char *name)
{
    struct node_census node;
    const struct viewing viewing = { census->hub, caller, &node, DETAIL_LISTED,
                                     poller_is_stale(census->hub, census->now_ms) };
    json_t *item = json_object();
    json_t *states;

    census_node(census, name, &node);
    json_put_text(item, "name", name);
    put_scheduled(item, &viewing);
    json_put_bool(item, "down", node.scheduled && node_is_down(node.scheduled));
    states = json_put_array(item, "gpu_states");
    vec_each (seat, &node.seats)
        json_array_append_new(states, json_string(api_seat_state(census, caller, seat)));
    census_node_free(&node);
    return item;
}

/* From each node's name to an array of its findings. */
static json_t *findings_by_node(const struct census *census, const struct caller *caller)
{
    json_t *all = api_node_findings(census, caller, NULL);
    json_t *by_node = json_object();
    json_t *finding;
    size_t i;

    json_array_foreach (all, i, finding) {
        const json_t *names = json_at(finding, "nodes");

        for (size_t j = 0; j < json_array_size(names); j++) {
            const char *name = json_string_value(json_array_get(names, j));
            json_t *own = json_object_get(by_node, name);

            json_array_append(own ? own : json_put_array(by_node, name), finding);
        }
    }
    json_decref(all);
    return by_node;
}

struct listing {
    struct census census;
    const struct caller *caller;
    const char *partitions; /* NULL for any */
    struct node_filter nodes;
    bool is_brief, with_troubles;
    json_t *findings; /* as findings_by_node has them, if troubles are needed */
};

static bool is_listed(const struct listing *listing, const char *name)
{
    const struct node *node = map_get(&listing->census.hub->schedule.nodes, name);

    return (!listing->nodes.names.count || map_get(&listing->nodes.set, name)) &&
           (!listing->partitions ||
            (node && text_lists_meet(listing->partitions, node->partitions)));
}

static json_t *troubled_node_json(const struct listing *listing, const char *name,
                                  enum detail detail)
{
    json_t *item = node_json(&listing->census, listing->caller, name, detail);

    troubles_put(item, json_object_get(listing->findings, name));
    return item;
}

static json_t *item_of(const struct listing *listing, const char *name)
{
    return listing->is_brief ? brief_node_json(&listing->census, listing->caller, name)
           : listing->with_troubles
               ? troubled_node_json(listing, name, DETAIL_WHOLE)
               : node_json(&listing->census, listing->caller, name, DETAIL_LISTED);
}

/* This looks at no node beyond the page. */
static void fill_by_name(const struct listing *listing, const struct page *page)
{
    const char *last = NULL;

    vec_each (name, &listing->census.names) {
        if ((*page->cursor && text_compare_natural(*name, page->cursor) <= 0) ||
            !is_listed(listing, *name))
            continue;
        if (json_array_size(page->items) == page->limit) {
            json_put_text(page->answer, "next", last);
            break;
        }
        json_array_append_new(page->items, item_of(listing, *name));
        last = *name;
    }
}

static void fill_from_list(const struct listing *listing, struct node_list *list,
                           const struct page *page, size_t offset)
{
    vec_each (name, &listing->census.names) {
        json_t *item;

        if (!is_listed(listing, *name))
            continue;
        item = list->needs_troubles ? troubled_node_json(listing, *name, DETAIL_SIFTED)
                                    : brief_node_json(&listing->census, listing->caller, *name);
        node_list_offer(list, *name, item);
        json_decref(item);
    }
    node_list_finish(list, page->answer);
    for (size_t at = offset; at < list->rows.count; at++) {
        if (at - offset == page->limit) {
            json_object_set_new(page->answer, "next", json_sprintf("%zu", at));
            break;
        }
        json_array_append_new(page->items, item_of(listing, list->rows.items[at].name));
    }
}

void api_nodes(struct hub *hub, struct request *request)
{
    struct listing listing = { .caller = &request->caller,
                               .partitions = request_parameter(request, "partition") };
    struct node_list list = { 0 };
    struct page page;
    size_t offset = 0;

    if (privacy_admits(hub, request, "nodes") &&
        (!listing.partitions || privacy_admits(hub, request, "partitions")) &&
        request_flag(request, "brief", &listing.is_brief) &&
        request_flag(request, "troubles", &listing.with_troubles) &&
        request_nodes(request, &listing.nodes) &&
        node_list_read(&list, request, listing.with_troubles) && request_page(request, &page) &&
        (!list.is_asked_for || request_offset(request, &page, &offset))) {
        census_take(&listing.census, hub, request->now_ms);
        if (listing.with_troubles || list.needs_troubles)
            listing.findings = findings_by_node(&listing.census, listing.caller);
        if (list.is_asked_for)
            fill_from_list(&listing, &list, &page, offset);
        else
            fill_by_name(&listing, &page);
        json_object_set_new(page.answer, "scheduler", poller_status(hub, request->now_ms));
    }
    json_decref(listing.findings);
    census_free(&listing.census);
    node_list_free(&list);
    node_filter_free(&listing.nodes);
}

void api_node(struct hub *hub, struct request *request)
{
    const char *name = request->operand;
    struct census census;

    if (!privacy_admits(hub, request, "nodes"))
        return;
    if (!map_get(&hub->schedule.nodes, name) && !store_node(hub->store, name)) {
        request_refuse(request, 404, "not_found", "there is no node %.128s", name);
        return;
    }
    census_take(&census, hub, request->now_ms);
    request_reply(request, 200, node_json(&census, &request->caller, name, DETAIL_WHOLE));
    json_object_set_new(request->answer, "events", api_recent_events(hub, request, name));
    json_object_set_new(request->answer, "findings",
                        api_node_findings(&census, &request->caller, name));
    troubles_put(request->answer, json_at(request->answer, "findings"));
    json_object_set_new(request->answer, "scheduler", poller_status(hub, request->now_ms));
    census_free(&census);
}
