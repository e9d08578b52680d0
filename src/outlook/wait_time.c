/* The nodes that a shorter time limit would open: in other partitions, or before reservations. */
#include "base/number.h"
#include "base/text.h"
#include "outlook/fit.h"
#include "outlook/kinds.h"
#include "outlook/wait.h"

#define MINUTE_S INT64_C(60)

static bool any_in_service(const struct node_list *nodes)
{
    vec_each (node, nodes) {
        if (kinds_class_of(*node) != NODE_DOWN)
            return true;
    }
    return false;
}

static json_t *offer(const struct wait *wait, int64_t limit_s, const struct node_list *nodes)
{
    json_t *offers = json_at(wait->answer, "shorter");
    json_t *item = json_object();
    size_t at = 0;

    while (at < json_array_size(offers) &&
           json_int_at(json_array_get(offers, at), "time_limit") >= limit_s)
        at++;
    json_array_insert_new(offers, at, item);
    json_put_int(item, "time_limit", limit_s);
    json_put_text(item, "partition", NULL);
    json_put_text(item, "reservation", NULL);
    json_put_int_if(item, "until", false, 0);
    wait_put_counts(wait, item, nodes->items, nodes->count, limit_s);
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

/* A QOS may hold each job to less than the partition does. 0 if the job is too big. */
static int64_t longest_in(const struct wait *wait, const struct partition *partition)
{
    int64_t limit_s = partition->time_limit_s > 0 ? partition->time_limit_s : INT64_MAX;

    vec_each (quota, &wait->scene->briefing->lists.quotas) {
        double amount;

        if (!wait_qos_governs(wait, quota, partition->name))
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

/* A minute is left for the change to be made, and for the scheduler to see it. 0 if too late. */
static int64_t longest_before(const struct wait *wait, const struct reservation *reservation)
{
    const int64_t now_s = wait->scene->now_ms / SECOND_MS;

    return max64(round_down(max64(reservation->start_s, now_s) - now_s, MINUTE_S) - MINUTE_S, 0);
}

/* Shortens the limit until a reservation leaves at least one of the new nodes to the job. */
static int64_t longest_on(const struct wait *wait, const struct node_list *nodes,
                          const struct map *own, int64_t limit_s)
{
    int64_t longest_s = 0;

    vec_each (node, nodes) {
        const struct reservation *booking = map_get(&wait->bookings, (*node)->name);

        if (map_get(own, (*node)->name) || kinds_class_of(*node) == NODE_DOWN)
            continue;
        if (!wait_is_kept(wait, *node, limit_s))
            return limit_s;
        if (booking)
            longest_s = max64(longest_s, longest_before(wait, booking));
    }
    return min64(longest_s, limit_s);
}

static void offer_partition(const struct wait *wait, const struct partition *partition,
                            const struct node_list *suitable, const struct map *own)
{
    int64_t limit_s = longest_in(wait, partition);
    struct node_list nodes, more = { 0 };

    if (limit_s <= 0 || limit_s >= fit_least_time_s(wait->job, wait->bid))
        return;
    nodes = wait_within(suitable, partition);
    limit_s = longest_on(wait, &nodes, own, limit_s);
    vec_each (node, &nodes) {
        if (!map_get(own, (*node)->name) && !wait_is_kept(wait, *node, limit_s))
            *vec_push(&more) = *node;
    }
    if (limit_s && any_in_service(&more) &&
        (int64_t)nodes.count >= fit_least_nodes(wait->job, wait->bid))
        json_put_text(offer(wait, limit_s, &more), "partition", partition->name);
    vec_free(&more);
    vec_free(&nodes);
}

/* A node counts for the first reservation that will take it, and for none if one has it now. */
static void offer_gaps(const struct wait *wait, const struct node_list *suitable,
                       const struct map *own)
{
    const struct reservations *reservations = &wait->scene->briefing->lists.reservations;
    struct node_list *taken = xcalloc(reservations->count + 1, sizeof(*taken));

    vec_each (node, suitable) {
        const struct reservation *booking = map_get(&wait->bookings, (*node)->name);

        if (booking && map_get(own, (*node)->name) &&
            wait_is_kept(wait, *node, fit_least_time_s(wait->job, wait->bid)) &&
            !wait_is_kept(wait, *node, 0))
            *vec_push(&taken[booking - reservations->items]) = *node;
    }
    for (size_t i = 0; i < reservations->count; i++) {
        const struct reservation *reservation = &reservations->items[i];
        const int64_t limit_s = longest_before(wait, reservation);

        if (limit_s && any_in_service(&taken[i])) {
            json_t *item = offer(wait, limit_s, &taken[i]);

            json_put_text(item, "reservation", reservation->name);
            json_put_int(item, "until", reservation->start_s);
        }
        vec_free(&taken[i]);
    }
    free(taken);
}

void wait_put_shorter(const struct wait *wait, const struct node_list *suitable,
                      const struct map *own)
{
    json_put_array(wait->answer, "shorter");
    vec_each (partition, wait->scene->partitions) {
        if (is_open(wait, partition) && fit_partition(&wait->gate, wait->job, wait->bid, partition))
            offer_partition(wait, partition, suitable, own);
    }
    offer_gaps(wait, suitable, own);
}
