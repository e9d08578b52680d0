/* The nodes that could run a pending job. */
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"
#include "outlook/fit.h"
#include "outlook/kinds.h"
#include "outlook/wait.h"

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

struct node_list wait_within(const struct node_list *nodes, const struct partition *partition)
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
                (!pass && !(fit_partition(&wait->gate, job, wait->bid, partition) &&
                            fit_time(job, wait->bid, partition))))
                continue;
            nodes = wait_within(suitable, partition);
            if (nodes.count && (pass || (int64_t)nodes.count >= fit_least_nodes(job, wait->bid)))
                *vec_push(&wait->venues) = (struct venue){ partition, nodes };
            else
                vec_free(&nodes);
        }
    }
}

static void find_bookings(struct wait *wait)
{
    const struct scene *scene = wait->scene;

    if (scene_is_private(scene, "reservations") || wait_is_confined(wait, wait->bid->reservation))
        return;
    vec_each (reservation, &scene->briefing->lists.reservations) {
        struct strings hosts = { 0 };
        struct error ignored;

        if (reservation->end_s > scene->now_ms / SECOND_MS &&
            !text_list_has(wait->bid->reservation, reservation->name))
            hostlist_expand(reservation->nodes, &hosts, &ignored);
        vec_each (host, &hosts) {
            const struct reservation *known = map_get(&wait->bookings, *host);

            if (!known || reservation->start_s < known->start_s)
                map_put(&wait->bookings, *host, reservation);
        }
        strings_free(&hosts);
    }
}

bool wait_is_kept(const struct wait *wait, const struct node *node, int64_t limit_s)
{
    const struct reservation *booking = map_get(&wait->bookings, node->name);

    return (booking && booking->start_s - wait->scene->now_ms / SECOND_MS < max64(limit_s, 1)) ||
           (!*wait->bid->reservation && text_lists_meet(node->state, "RESERVED,MAINTENANCE,MAINT"));
}

void wait_put_counts(const struct wait *wait, json_t *object, const struct node *const *nodes,
                     size_t count, int64_t limit_s)
{
    int64_t classes[NODE_CLASS_COUNT] = { 0 };
    int64_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const enum node_class class = kinds_class_of(nodes[i]);

        if (class != NODE_DOWN && wait_is_kept(wait, nodes[i], limit_s))
            kept++;
        else
            classes[class]++;
    }
    json_put_int(object, "total", (int64_t)count);
    json_put_int(object, "busy", classes[NODE_BUSY]);
    json_put_int(object, "idle", classes[NODE_IDLE]);
    json_put_int(object, "reserved", kept);
    json_put_int(object, "down", classes[NODE_DOWN]);
}

static void put_types(const struct wait *wait, const struct node_list *nodes)
{
    const int64_t limit_s = fit_least_time_s(wait->job, wait->bid);
    json_t *object = json_put_object(wait->answer, "nodes");
    struct kinds kinds = { 0 };
    json_t *types;

    wait_put_counts(wait, object, nodes->items, nodes->count, limit_s);
    types = json_put_array(object, "types");
    vec_each (node, nodes)
        kinds_add(&kinds, *node);
    kinds_sort(&kinds);
    vec_each (kind, &kinds) {
        json_t *item = json_append_object(types);

        json_put_text(item, "type", (*kind)->name);
        wait_put_counts(wait, item, (*kind)->nodes.items, (*kind)->nodes.count, limit_s);
    }
    kinds_free(&kinds);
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

    if (cause) {
        json_object_set_new(wait->answer, "nodes", json_null());
        json_object_set_new(wait->answer, "shorter", json_null());
        wait_note(wait, "The nodes that could run it cannot be told: %s.", cause);
        return;
    }
    suitable = find_suitable(wait);
    find_venues(wait, &suitable);
    find_bookings(wait);
    vec_each (venue, &wait->venues) {
        vec_each (node, &venue->nodes) {
            if (!map_get(&own, (*node)->name))
                *vec_push(&nodes) = *node;
            map_put(&own, (*node)->name, venue);
        }
    }
    put_types(wait, &nodes);
    wait_put_shorter(wait, &suitable, &own);
    if (wait_may_lack(wait->scene, "reservations") && !*wait->bid->reservation)
        wait_note(wait, "Reservations are private here. One that is coming may keep it off idle "
                        "nodes, unless it asks for less time.");
    map_free(&own, NULL);
    vec_free(&nodes);
    vec_free(&suitable);
}
