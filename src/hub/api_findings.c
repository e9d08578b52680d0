/* What is wrong now, with the cluster, its nodes and its running jobs. Xids, processes and failures
 * on a node tell of other people's work, so a user gets those only through their own jobs. */
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/device.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/history.h"
#include "hub/incidents.h"
#include "hub/inspect.h"
#include "hub/lookup.h"
#include "hub/past_findings.h"
#include "hub/poller.h"
#include "hub/privacy.h"
#include "hub/tracker.h"
#include "report/findings.h"

struct search {
    const struct census *census;
    const struct caller *caller;
    const struct map *nodes; /* a set of names; empty for all */
    struct findings findings;
};

static bool is_searched(const struct search *search, const char *node)
{
    return !search->nodes->count || map_get(search->nodes, node);
}

static bool names_searched_node(const struct search *search, const struct finding *finding)
{
    vec_each (node, &finding->nodes) {
        if (is_searched(search, *node))
            return true;
    }
    return false;
}

/* Of the cluster's findings, all but one tell of the queue. */
static bool is_private(const struct search *search, enum finding_kind kind)
{
    const struct hub *hub = search->census->hub;

    return (kind != FINDING_STRANDED_GPUS && privacy_hides(hub, search->caller, "jobs")) ||
           (kind == FINDING_BACKLOG && privacy_hides(hub, search->caller, "partitions"));
}

static void search_cluster(struct search *search)
{
    struct hub *hub = search->census->hub;
    struct cluster cluster = history_cluster(hub);
    struct conditions conditions = { 0 };
    struct findings all = { 0 };

    vec_each (queued, &cluster.queue)
        queued->is_visible = auth_may_see(hub, search->caller, &queued->run->job);
    history_conditions(hub, &conditions);
    cluster_findings(&conditions, &cluster, &all);
    vec_each (finding, &all) {
        if (is_private(search, finding->kind))
            continue;
        *vec_push(&search->findings) = *finding;
        *finding = (struct finding){ 0 };
    }
    findings_free(&all);
    vec_free(&conditions);
    vec_free(&cluster.queue);
}

static void search_node(struct search *search, const char *name)
{
    const bool sees_all = auth_sees_all(search->census->hub, search->caller);
    struct node_census node;

    census_node(search->census, name, &node);
    inspect_lost(search->census, &node, &search->findings);
    if (sees_all)
        inspect_strays(search->census, &node, &search->findings);
    if (sees_all && node.reported)
        inspect_xids(search->census, node.reported, &search->findings);
    census_node_free(&node);
}

static bool is_about_devices(const struct finding *finding)
{
    return (finding->kind == FINDING_GPU_LOST || finding->kind == FINDING_COOLING ||
            finding->kind == FINDING_THROTTLED) &&
           finding->gpus.count;
}

/* A slice's card stands for the slice. */
static struct finding *find_same(const struct findings *findings, enum finding_kind kind,
                                 const char *gpu)
{
    vec_each (finding, findings) {
        for (size_t i = 0; finding->kind == kind && i < finding->gpus.count; i++) {
            const char *rest = gpu;

            if (text_skip(&rest, finding->gpus.items[i]) && (!*rest || *rest == '/'))
                return finding;
        }
    }
    return NULL;
}

/* If all that a job's finding says of its GPUs is listed, those findings are given the job. */
static bool fold_into_listed(const struct findings *findings, const struct finding *finding)
{
    if (!is_about_devices(finding))
        return false;
    vec_each (gpu, &finding->gpus) {
        if (!find_same(findings, finding->kind, *gpu))
            return false;
    }
    vec_each (gpu, &finding->gpus) {
        struct finding *same = find_same(findings, finding->kind, *gpu);

        if (same && !*same->job.text)
            same->job = finding->job;
    }
    return true;
}

static bool has_gpus_there(const struct search *search, const struct run *run)
{
    vec_each (allocation, &run->allocations) {
        if (is_searched(search, allocation->node))
            return true;
    }
    return false;
}

/* An incident without an allocation makes no finding of the job's. That goes for old ones, and for
 * those that the caller gets as the node's. */
static void load_incidents(const struct search *search, const struct run *run,
                           struct incidents *incidents)
{
    const struct census *census = search->census;

    incidents_load(census->hub, run, incidents);
    vec_each (incident, incidents) {
        if (incident->event.last_ms < census->now_ms - DEVICE_XID_SPAN_MS ||
            (device_is_fault(&incident->event) && auth_sees_all(census->hub, search->caller)))
            incident->allocation = NULL;
    }
}

static void search_job(struct search *search, const struct stored_run *stored)
{
    const struct hub *hub = search->census->hub;
    struct incidents incidents = { 0 };
    struct findings own = { 0 };
    struct standing standing;

    if (!job_is_active(&stored->run.job) || !has_gpus_there(search, &stored->run) ||
        !auth_may_see(hub, search->caller, &stored->run.job))
        return;
    tracker_standing(hub, stored, search->census->now_ms, &standing);
    load_incidents(search, &stored->run, &incidents);
    standing.view.incidents = &incidents;
    if (standing.view.is_current)
        view_findings(&standing.view, &hub->settings->rules, &own);
    vec_each (finding, &own) {
        if (fold_into_listed(&search->findings, finding))
            continue;
        *vec_push(&search->findings) = *finding;
        *finding = (struct finding){ 0 };
    }
    findings_free(&own);
    vec_free(&incidents);
    summary_free(&standing.summary);
}

static const char *place_of(const struct finding *finding)
{
    return finding->gpus.count    ? finding->gpus.items[0]
           : finding->nodes.count ? finding->nodes.items[0]
                                  : "";
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    int order = compare64(isnan(b->lost_ms) ? -1 : llround(b->lost_ms),
                          isnan(a->lost_ms) ? -1 : llround(a->lost_ms));

    order = order ? order : compare64(a->span.from_ms, b->span.from_ms);
    order = order ? order : compare64(a->kind, b->kind);
    order = order ? order : text_compare_natural(place_of(a), place_of(b));
    return order ? order : text_compare_natural(a->job.text, b->job.text);
}

/* With some nodes, what is found of others is there too. */
static void search_all(struct search *search)
{
    const struct census *census = search->census;
    const bool shows_nodes = !privacy_hides(census->hub, search->caller, "nodes");

    if (shows_nodes && !poller_is_stale(census->hub, census->now_ms))
        search_cluster(search);
    if (auth_sees_all(census->hub, search->caller))
        inspect_failures(census, &search->findings);
    vec_each (name, &census->names) {
        if (shows_nodes && is_searched(search, *name))
            search_node(search, *name);
    }
    vec_each (entry, &census->hub->roster.entries)
        search_job(search, &(*entry)->stored);
    vec_sort(&search->findings, compare_findings);
}

static bool check_kinds(struct request *request, const char *kinds)
{
    struct strings names = { 0 };
    struct buf known = { 0 };

    strings_split(&names, kinds ? kinds : "", ", ");
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        buf_join(&known, ", ", finding_kind_name(kind));
    if (kinds && !names.count)
        strings_add(&names, kinds);
    vec_each (name, &names) {
        if (finding_kind_named(*name) < 0)
            request_refuse(request, 400, "bad_request", "kind: '%.80s' is not one of %s", *name,
                           known.data);
    }
    strings_free(&names);
    buf_free(&known);
    return !request->status;
}

/* It is left empty if only what is open is asked for. */
static bool read_span(struct request *request, const struct node_filter *nodes, struct span *span)
{
    if (!request_parameter(request, "since") && !request_parameter(request, "until"))
        return true;
    if (!request_parameter(request, "since") || !nodes->set.count ||
        nodes->set.count > PAST_FINDINGS_MOST_NODES) {
        request_refuse(request, 400, "bad_request", "past findings need since, and 1 to %d nodes",
                       PAST_FINDINGS_MOST_NODES);
        return false;
    }
    span->to_ms = CLOCK_MAX_MS;
    if (!request_time(request, "since", &span->from_ms) ||
        !request_time(request, "until", &span->to_ms) ||
        !request_in_order(request, span->from_ms, span->to_ms))
        return false;
    span->to_ms++;
    return true;
}

/* The open ones are the first open_count. */
static void fill_page(const struct search *search, const char *kinds, struct span span,
                      size_t open_count, const struct page *page, size_t offset)
{
    size_t position = 0;

    vec_each (finding, &search->findings) {
        json_t *item;

        if ((kinds && !text_list_has(kinds, finding_kind_name(finding->kind))) ||
            (search->nodes->count && !names_searched_node(search, finding)) ||
            (span.to_ms &&
             (finding->span.to_ms < span.from_ms || finding->span.from_ms >= span.to_ms)) ||
            position++ < offset)
            continue;
        if (json_array_size(page->items) == page->limit) {
            json_object_set_new(page->answer, "next", json_sprintf("%zu", position - 1));
            break;
        }
        item = findings_item_json(finding);
        if (span.to_ms)
            json_put_bool(item, "open", finding < search->findings.items + open_count);
        json_array_append_new(page->items, item);
    }
}

void api_findings(struct hub *hub, struct request *request)
{
    const char *kinds = request_parameter(request, "kind");
    struct node_filter nodes = { 0 };
    struct census census = { 0 };
    struct search search = { &census, &request->caller, .nodes = &nodes.set };
    struct span span = { 0 };
    struct page page;
    size_t open_count;
    size_t offset;

    if (check_kinds(request, kinds) && request_nodes(request, &nodes) &&
        (!nodes.names.count || privacy_admits(hub, request, "nodes")) &&
        lookup_nodes(hub, request, &nodes.names) && read_span(request, &nodes, &span) &&
        request_page(request, &page) && request_offset(request, &page, &offset)) {
        census_take(&census, hub, request->now_ms);
        search_all(&search);
        open_count = search.findings.count;
        if (span.to_ms)
            json_put_bool(page.answer, "complete",
                          past_findings(hub, &request->caller, &nodes, span, &search.findings));
        if (search.findings.count > open_count)
            qsort(search.findings.items + open_count, search.findings.count - open_count,
                  sizeof(struct finding), compare_findings);
        fill_page(&search, kinds, span, open_count, &page, offset);
        json_object_set_new(page.answer, "scheduler", poller_status(hub, request->now_ms));
    }
    findings_free(&search.findings);
    census_free(&census);
    node_filter_free(&nodes);
}

json_t *api_node_findings(const struct census *census, const struct caller *caller,
                          const char *node)
{
    struct map nodes = { 0 };
    struct search search = { census, caller, .nodes = &nodes };
    json_t *items = json_array();

    if (node)
        map_put(&nodes, node, items);
    search_all(&search);
    vec_each (finding, &search.findings) {
        /* How a job uses its GPUs is no matter of their node's, unless the node holds it back. */
        if (names_searched_node(&search, finding) &&
            (finding->kind >= FINDING_COOLING || finding->kind == FINDING_STRAGGLER))
            json_array_append_new(items, findings_item_json(finding));
    }
    findings_free(&search.findings);
    map_free(&nodes, NULL);
    return items;
}

static bool gets_all_of(const struct search *search, enum finding_kind kind)
{
    const struct hub *hub = search->census->hub;

    if (kind < FINDING_IDLE_CLUSTER && kind != FINDING_GPU_LOST)
        return auth_sees_all(hub, search->caller);
    return !privacy_hides(hub, search->caller, "nodes") &&
           (kind == FINDING_GPU_LOST || !is_private(search, kind));
}

void api_count_findings(const struct census *census, const struct caller *caller,
                        double counts[FINDING_KIND_COUNT])
{
    const bool is_stale = poller_is_stale(census->hub, census->now_ms);
    const struct map all_nodes = { 0 };
    struct search search = { census, caller, .nodes = &all_nodes };

    search_all(&search);
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        counts[kind] = 0;
        vec_each (finding, &search.findings)
            counts[kind] += finding->kind == kind;
        if (!gets_all_of(&search, kind) || (is_stale && !counts[kind]))
            counts[kind] = NAN;
    }
    findings_free(&search.findings);
}
