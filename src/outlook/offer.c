#include "outlook/offer.h"

#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

int64_t offer_limit_of(const struct partition *partition)
{
    return partition->time_limit_s == JOB_UNLIMITED
               ? OFFER_UNLIMITED
               : min64(max64(partition->time_limit_s, 0), CLOCK_MAX_MS / SECOND_MS);
}

const char *offer_closure_of(const struct partition *partition)
{
    if (!text_list_has(partition->state, "UP"))
        return partition->state;
    return partition->max_nodes == PARTITION_NO_NODES ? "MaxNodes=0" : NULL;
}

static bool is_for(const struct offer *offer, const struct partition *partition)
{
    const struct viewer *viewer = &offer->scene->viewer;

    return !partition->is_hidden && !partition->is_root_only && !partition->needs_reservation &&
           (!*partition->allow_groups || !viewer->groups ||
            text_lists_meet(partition->allow_groups, viewer->groups)) &&
           gate_for_viewer(&offer->gate, partition) != PASSAGE_CLOSED;
}

static bool hands_out_whole_nodes(const struct scene *scene, const struct partition *partition)
{
    const char *selector = snapshot_parameter(&scene->briefing->lists, "SelectType");

    return partition->is_exclusive || (selector && text_equal(selector, "select/linear"));
}

bool offer_is_anothers(const struct offer *offer, const struct node *node)
{
    return *node->owner && !text_equal(node->owner, offer->scene->viewer.user);
}

static bool is_in_account(const struct scene *scene, const char *accounts)
{
    vec_each (share, &scene->briefing->lists.shares) {
        if (text_equal(share->user, scene->viewer.user) && text_list_has(accounts, share->account))
            return true;
    }
    return false;
}

/* In doubt it is not, as with a list that only keeps people out. */
static bool is_for_viewer(const struct scene *scene, const struct reservation *reservation)
{
    const struct viewer *viewer = &scene->viewer;

    return *viewer->user &&
           (*reservation->users || *reservation->groups || *reservation->accounts) &&
           (!*reservation->users || text_list_has(reservation->users, viewer->user)) &&
           (!*reservation->groups ||
            (viewer->groups && text_lists_meet(reservation->groups, viewer->groups))) &&
           (!*reservation->accounts || is_in_account(scene, reservation->accounts));
}

bool offer_shows_reservation(const struct scene *scene, const struct reservation *reservation)
{
    return reservation->end_s > scene->now_ms / SECOND_MS &&
           (!scene_is_private(scene, "reservations") || is_for_viewer(scene, reservation));
}

/* One that is under way shows in its nodes' state, which is no secret. */
static void reserve(struct offer *offer, const struct reservation *reservation)
{
    const int64_t now_s = offer->scene->now_ms / SECOND_MS;
    const int64_t start_s = max64(reservation->start_s, 1);
    struct strings names = { 0 };
    struct error ignored;

    if ((start_s <= now_s && now_s < reservation->end_s) ||
        offer_shows_reservation(offer->scene, reservation))
        hostlist_expand(reservation->nodes, &names, &ignored);
    vec_each (name, &names) {
        struct lot *lot = map_get(&offer->by_node, *name);

        if (lot)
            lot->reserved_s = lot->reserved_s ? min64(lot->reserved_s, start_s) : start_s;
    }
    strings_free(&names);
}

static void add_lot(struct offer *offer, const struct node *node)
{
    struct lot lot = { { node, map_get(&offer->demand.by_node, node->name),
                         map_get(&offer->scene->sights, node->name) },
                       .limit_s = OFFER_NONE,
                       .open_limit_s = OFFER_NONE,
                       .shared_limit_s = OFFER_NONE };
    struct strings names = { 0 };

    strings_split(&names, node->partitions, ",");
    vec_each (name, &names) {
        const struct partition *partition = map_get(&offer->partitions, *name);
        const int64_t limit_s = partition ? offer_limit_of(partition) : OFFER_NONE;

        lot.limit_s = max64(lot.limit_s, limit_s);
        if (!partition || offer_closure_of(partition))
            continue;
        lot.open_limit_s = max64(lot.open_limit_s, limit_s);
        if (!hands_out_whole_nodes(offer->scene, partition) &&
            (!partition->is_exclusive_user || *node->owner))
            lot.shared_limit_s = max64(lot.shared_limit_s, limit_s);
    }
    strings_free(&names);
    if (lot.limit_s != OFFER_NONE && !text_list_has(node->state, "FUTURE"))
        *vec_push(&offer->lots) = lot;
}

void offer_gather(struct offer *offer, const struct scene *scene, const char *names,
                  enum offer_jobs jobs)
{
    *offer = (struct offer){ scene, .jobs = jobs };
    demand_measure(&offer->demand, &scene->cluster);
    gate_read(&offer->gate, scene);
    vec_each (partition, scene->partitions) {
        if ((names ? text_list_has(names, partition->name) : is_for(offer, partition)) &&
            !(jobs == JOBS_SHARED && hands_out_whole_nodes(scene, partition)))
            map_put(&offer->partitions, partition->name, partition);
    }
    vec_each (node, scene->cluster.nodes)
        add_lot(offer, node);
    vec_each (lot, &offer->lots)
        map_put(&offer->by_node, lot->vacancy.node->name, lot);
    vec_each (reservation, &scene->briefing->lists.reservations)
        reserve(offer, reservation);
}

void offer_free(struct offer *offer)
{
    demand_free(&offer->demand);
    gate_free(&offer->gate);
    map_free(&offer->partitions, NULL);
    map_free(&offer->by_node, NULL);
    vec_free(&offer->lots);
}

struct terms offer_terms(const struct offer *offer, const struct lot *lot, int64_t limit_s)
{
    const int64_t until_reserved_s = lot->reserved_s - offer->scene->now_ms / SECOND_MS;
    const bool is_closed = lot->open_limit_s < limit_s;

    /* No job's limit is under a minute. */
    return (struct terms){
        .is_closed = is_closed,
        .is_reserved = (lot->reserved_s && until_reserved_s < max64(limit_s, 60)) ||
                       offer_is_anothers(offer, lot->vacancy.node),
        .is_whole = offer->jobs == JOBS_WHOLE || (!is_closed && lot->shared_limit_s < limit_s),
    };
}
