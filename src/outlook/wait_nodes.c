/* The nodes that could run a pending job, and those that a shorter time limit would add. */
#include "base/number.h"
#include "base/text.h"
#include "outlook/fit.h"
#include "outlook/kinds.h"
#include "outlook/wait.h"

#define MINUTE_S INT64_C(60)

/* The cluster's nodes that suit the job, whatever their partitions. */
static struct node_list find_suitable(const struct wait *wait)
{
    const bool is_confined = wait_is_confined(wait, wait->bid->reservation);
    struct node_list suitable = { 0 };
    struct map reserved = { 0 };
    struct choice choice;

    choice_read(&choice, wait->job, wait->bid);
    vec_each (reservation, &wait->scene->briefing->lists.reservations) {
        if (text_list_has(wait->bid->reservation, reservation->name))
            fit_mark_hosts(&reserved, reservation->nodes);
    }
    vec_each (node, wait->scene->cluster.nodes) {
        if (choice_allows(&choice, node->name) &&
            (!is_confined || map_get(&reserved, node->name)) &&
            node_usable_bytes(node) >= wait->bid->memory_bytes && fit_hardware(wait->bid, node))
            *vec_push(&suitable) = node;
    }
    map_free(&reserved, NULL);
    choice_free(&choice);
    return suitable;
}

static struct node_list within(const struct node_list *nodes, const struct partition *partition)
{
    struct node_list found = { 0 };

    vec_each (node, nodes) {
        if (text_list_has((*node)->partitions, partition->name))
            *vec_push(&found) = *node;
    }
    return found;
}

/* A QOS can lift a partition's limits. So if none of the job's partitions seems to take it, and
 * Slurm does not complain of its time, all of them count. */
static void find_venues(struct wait *wait, const struct node_list *suitable)
{
    const struct job *job = wait->job;
    const int passes = text_equal(job->reason, "PartitionTimeLimit") ? 1 : 2;

    for (int pass = 0; pass < passes && !wait->venues.count; pass++) {
        vec_each (partition, wait->scene->partitions) {
            struct node_list nodes;

            if (!text_list_has(job->partition, partition->name) ||
                (!pass && !(fit_partition(job, partition) && fit_time(job, wait->bid, partition))))
                continue;
            nodes = within(suitable, partition);
            if (nodes.count && (pass || (int64_t)nodes.count >= job->node_count))
                *vec_push(&wait->venues) = (struct venue){ partition, nodes };
            else
                vec_free(&nodes);
        }
    }
}

/* Idle, but not for this job to take. */
static bool is_kept(const struct wait *wait, const struct node *node)
{
    return !*wait->bid->reservation && kinds_class_of(node) == NODE_IDLE &&
           text_lists_meet(node->state, "RESERVED,MAINTENANCE,MAINT");
}

static void put_counts(const struct wait *wait, json_t *object, const struct node *const *nodes,
                       size_t count)
{
    int64_t classes[NODE_CLASS_COUNT] = { 0 };
    int64_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        classes[kinds_class_of(nodes[i])]++;
        kept += is_kept(wait, nodes[i]);
    }
    json_put_int(object, "total", (int64_t)count);
    json_put_int(object, "busy", classes[NODE_BUSY]);
    json_put_int(object, "idle", classes[NODE_IDLE] - kept);
    json_put_int(object, "reserved", kept);
    json_put_int(object, "down", classes[NODE_DOWN]);
}

static void put_types(const struct wait *wait, const struct node_list *nodes)
{
    json_t *object = json_put_object(wait->answer, "nodes");
    struct kinds kinds = { 0 };
    json_t *types;

    put_counts(wait, object, nodes->items, nodes->count);
    types = json_put_array(object, "types");
    vec_each (node, nodes)
        kinds_add(&kinds, *node);
    kinds_sort(&kinds);
    vec_each (kind, &kinds) {
        json_t *item = json_append_object(types);

        json_put_text(item, "type", (*kind)->name);
        put_counts(wait, item, (*kind)->nodes.items, (*kind)->nodes.count);
    }
    kinds_free(&kinds);
}

static json_t *offer(const struct wait *wait, json_t *offers, int64_t limit_s,
                     const struct node_list *nodes)
{
    size_t at = 0;
    json_t *item = json_object();

    while (at < json_array_size(offers) &&
           json_int_at(json_array_get(offers, at), "time_limit") >= limit_s)
        at++;
    json_array_insert_new(offers, at, item);
    json_put_int(item, "time_limit", limit_s);
    json_put_text(item, "partition", NULL);
    json_put_text(item, "reservation", NULL);
    json_put_int_if(item, "until", false, 0);
    put_counts(wait, item, nodes->items, nodes->count);
    return item;
}

/* Only the viewer's groups are known. */
static bool is_open(const struct wait *wait, const struct partition *partition)
{
    const struct viewer *viewer = &wait->scene->viewer;
    const bool is_in_group = viewer->groups && text_equal(viewer->user, wait->job->user) &&
                             text_lists_meet(viewer->groups, partition->allow_groups);

    if (text_list_has(wait->job->partition, partition->name))
        return true;
    return (!*partition->allow_groups || is_in_group) && !partition->is_hidden &&
           !partition->is_root_only && (!partition->needs_reservation || *wait->bid->reservation) &&
           !text_equal(partition->state, "DRAIN");
}

/* A partition's QOS may hold each job to less than the partition does. 0 if the job is too big. */
static int64_t longest_in(const struct wait *wait, const struct partition *partition)
{
    int64_t limit_s = partition->time_limit_s > 0 ? partition->time_limit_s : INT64_MAX;

    vec_each (quota, &wait->scene->briefing->lists.quotas) {
        double amount;

        if (!*partition->qos || !text_equal(quota->qos, partition->qos))
            continue;
        amount = quota_amount(wait->bid->tres, quota->tres);
        if (text_equal(quota->name, "MaxWallPJ") && quota->limit < limit_s / MINUTE_S)
            limit_s = quota->limit * MINUTE_S;
        if (text_list_has("MaxTRESPJ,MaxTRESPU,MaxTRESPA,GrpTRES", quota->name)
                ? amount > (double)quota->limit
                : text_equal(quota->name, "MinTRESPJ") && amount < (double)quota->limit)
            return 0;
    }
    return limit_s;
}

static void offer_partitions(const struct wait *wait, json_t *offers,
                             const struct node_list *suitable, const struct map *own)
{
    vec_each (partition, wait->scene->partitions) {
        struct node_list nodes, more = { 0 };
        int64_t limit_s;

        if (!is_open(wait, partition) || !fit_partition(wait->job, partition))
            continue;
        limit_s = longest_in(wait, partition);
        if (limit_s <= 0 || limit_s >= fit_least_time_s(wait->job, wait->bid))
            continue;
        nodes = within(suitable, partition);
        vec_each (node, &nodes) {
            if (!map_get(own, (*node)->name))
                *vec_push(&more) = *node;
        }
        if (more.count && (int64_t)nodes.count >= wait->job->node_count)
            json_put_text(offer(wait, offers, limit_s, &more), "partition", partition->name);
        vec_free(&more);
        vec_free(&nodes);
    }
}

/* A node counts for the first reservation that will take it, and for none if one has it now. */
static void offer_gaps(const struct wait *wait, json_t *offers, const struct node_list *nodes)
{
    const struct reservations *reservations = &wait->scene->briefing->lists.reservations;
    const int64_t now_s = wait->scene->now_ms / SECOND_MS;
    struct node_list *taken = xcalloc(reservations->count + 1, sizeof(*taken));
    struct map first = { 0 };

    vec_each (reservation, reservations) {
        struct map hosts = { 0 };

        if (reservation->end_s > now_s && !text_list_has(wait->bid->reservation, reservation->name))
            fit_mark_hosts(&hosts, reservation->nodes);
        vec_each (node, nodes) {
            const struct reservation *known = map_get(&first, (*node)->name);

            if (map_get(&hosts, (*node)->name) && (!known || reservation->start_s < known->start_s))
                map_put(&first, (*node)->name, reservation);
        }
        map_free(&hosts, NULL);
    }
    vec_each (node, nodes) {
        const struct reservation *reservation = map_get(&first, (*node)->name);

        if (reservation)
            *vec_push(&taken[reservation - reservations->items]) = *node;
    }
    for (size_t i = 0; i < reservations->count; i++) {
        const struct reservation *reservation = &reservations->items[i];
        const int64_t gap_s = max64(reservation->start_s, now_s) - now_s;

        /* A minute is left for the change to be made, and for the scheduler to see it. */
        if (taken[i].count && gap_s >= 2 * MINUTE_S &&
            gap_s < fit_least_time_s(wait->job, wait->bid)) {
            json_t *item = offer(wait, offers, round_down(gap_s, MINUTE_S) - MINUTE_S, &taken[i]);

            json_put_text(item, "reservation", reservation->name);
            json_put_int(item, "until", reservation->start_s);
        }
        vec_free(&taken[i]);
    }
    map_free(&first, NULL);
    free(taken);
}

static const char *obstacle(const struct wait *wait)
{
    const struct scene *scene = wait->scene;
    bool has_partition = false;
    bool has_reservation = false;

    if (!wait->bid)
        return "the scheduler has not said what it asks of them";
    if (scene_is_private(scene, "nodes") || scene_is_private(scene, "partitions"))
        return snapshot_parameter(&scene->briefing->lists, "PrivateData")
                   ? "Slurm keeps nodes or partitions private here"
                   : "it is not known yet what Slurm keeps private here";
    vec_each (partition, scene->partitions)
        has_partition = has_partition || text_list_has(wait->job->partition, partition->name);
    if (!has_partition || !scene->cluster.nodes->count)
        return "Slurm does not show its partition's nodes";
    vec_each (reservation, &scene->briefing->lists.reservations)
        has_reservation =
            has_reservation || text_list_has(wait->bid->reservation, reservation->name);
    if (*wait->bid->reservation &&
        (!has_reservation || (scene_is_private(scene, "reservations") &&
                              !text_equal(scene->viewer.user, wait->job->user))))
        return "Slurm does not show its reservation";
    return NULL;
}

void wait_put_nodes(struct wait *wait)
{
    const char *cause = obstacle(wait);
    struct node_list suitable, nodes = { 0 };
    struct map own = { 0 };
    json_t *offers;

    if (cause) {
        json_object_set_new(wait->answer, "nodes", json_null());
        json_object_set_new(wait->answer, "shorter", json_null());
        wait_note(wait, "The nodes that could run it cannot be told: %s.", cause);
        return;
    }
    suitable = find_suitable(wait);
    find_venues(wait, &suitable);
    vec_each (venue, &wait->venues) {
        vec_each (node, &venue->nodes) {
            if (!map_get(&own, (*node)->name))
                *vec_push(&nodes) = *node;
            map_put(&own, (*node)->name, venue);
        }
    }
    put_types(wait, &nodes);
    offers = json_put_array(wait->answer, "shorter");
    offer_partitions(wait, offers, &suitable, &own);
    if (!scene_is_private(wait->scene, "reservations") &&
        !wait_is_confined(wait, wait->bid->reservation))
        offer_gaps(wait, offers, &nodes);
    map_free(&own, NULL);
    vec_free(&nodes);
    vec_free(&suitable);
}
