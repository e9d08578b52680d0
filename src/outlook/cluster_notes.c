#include "outlook/cluster_notes.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/hostlist.h"

static void add_note(json_t *notes, char *text)
{
    json_array_append_new(notes, json_text(text));
    free(text);
}

static int compare_starts(const void *a, const void *b)
{
    const int64_t left = ((const struct reservation *)a)->start_s;
    const int64_t right = ((const struct reservation *)b)->start_s;

    return (left > right) - (left < right);
}

static int64_t count_shown(const struct shown *shown, const char *nodes)
{
    struct strings names = { 0 };
    struct error ignored;
    int64_t count = 0;

    hostlist_expand(nodes, &names, &ignored);
    vec_each (name, &names)
        count += map_get(&shown->nodes, *name) != NULL;
    strings_free(&names);
    return count;
}

static void put_reservations(const struct scene *scene, const struct shown *shown, json_t *answer)
{
    json_t *items = json_put_array(answer, "reservations");
    struct reservations borrowed = { 0 };

    vec_each (reservation, &scene->briefing->lists.reservations) {
        if (offer_shows_reservation(scene, reservation))
            *vec_push(&borrowed) = *reservation;
    }
    vec_sort(&borrowed, compare_starts);
    vec_each (reservation, &borrowed) {
        const int64_t count = count_shown(shown, reservation->nodes);
        json_t *item = count ? json_append_object(items) : NULL;

        if (!item)
            continue;
        json_put_text(item, "name", reservation->name);
        json_put_text(item, "nodes", reservation->nodes);
        json_put_int(item, "node_count", count);
        json_put_int(item, "start", reservation->start_s);
        json_put_int(item, "end", reservation->end_s);
        json_put_bool(item, "active", reservation->start_s <= scene->now_ms / SECOND_MS);
        json_put_bool(item, "maintenance", text_list_has(reservation->flags, "MAINT"));
    }
    vec_free(&borrowed);
    scene_put_freshness(scene, SNAPSHOT_RESERVATIONS, answer, "reservations_read");
}

static void note_unknowns(const struct scene *scene, json_t *notes)
{
    const struct freshness *read = briefing_freshness(scene->briefing, SNAPSHOT_RESERVATIONS);
    const char *cause = read->problem.message;

    if (!read->time_ms)
        add_note(notes, xasprintf("Reservations could not be read%s%s. Some of what is shown as "
                                  "available may be reserved.",
                                  *cause ? ": " : "", cause));
    else if (*cause)
        add_note(notes,
                 xasprintf("The list of reservations is %s old: %s.",
                           clock_duration_label((scene->now_ms - read->time_ms) / SECOND_MS).text,
                           cause));
    if (read->time_ms &&
        (scene_is_private(scene, "reservations") || scene_is_withheld(scene, "reservations")))
        add_note(notes, xstrdup("Slurm keeps other people's reservations private, so a long job "
                                "may run into one that is not counted here."));
    if (scene->viewer.awaits_groups)
        add_note(notes, xstrdup("The hub is still looking up your groups, so partitions for "
                                "certain groups are left out. Ask again, or use --direct."));
    if (scene->sights.count && scene_is_withheld(scene, "jobs"))
        add_note(notes,
                 xstrdup("Slurm's PrivateData keeps other people's jobs from the hub's user, "
                         "so what their GPUs are doing is unknown."));
}

static bool is_restricted(const struct partition *partition, const struct viewer *viewer)
{
    return *partition->allow_qos || *partition->deny_qos || partition->is_root_only ||
           partition->needs_reservation ||
           (*partition->allow_groups &&
            !(viewer->groups && text_lists_meet(partition->allow_groups, viewer->groups)));
}

static void note_partitions(const struct offer *offer, const struct shown *shown, json_t *notes)
{
    const struct scene *scene = offer->scene;
    struct buf closed = { 0 };
    struct buf restricted = { 0 };
    struct buf doubtful = { 0 };
    bool lacks_flags = false;

    vec_each (partition, scene->partitions) {
        const enum passage passage = gate_for_viewer(&offer->gate, partition);

        if (!map_get(&shown->partitions, partition->name))
            continue;
        lacks_flags = lacks_flags || partition->lacks_flags;
        if (offer_closure_of(partition))
            buf_printf(&closed, "%s%s (%s)", closed.length ? ", " : "", partition->name,
                       offer_closure_of(partition));
        else if (passage == PASSAGE_UNKNOWN && *scene->viewer.user)
            buf_join(&doubtful, ", ", partition->name);
        else if (passage != PASSAGE_OPEN || is_restricted(partition, &scene->viewer))
            buf_join(&restricted, ", ", partition->name);
    }
    if (closed.length)
        add_note(notes, xasprintf("No new job can start in: %s.", closed.data));
    if (restricted.length)
        add_note(notes, xasprintf("Counted, but not open to everybody: %s.", restricted.data));
    if (doubtful.length)
        add_note(notes,
                 xasprintf("Counted, but only for certain accounts, and %s: %s.",
                           offer->gate.own.count ? "it is not known whether yours are among them"
                                                 : "yours are not known",
                           doubtful.data));
    if (lacks_flags)
        add_note(notes, xstrdup("Slurm did not say this time which partitions are hidden, closed "
                                "to users or exclusive, so less may be available than is shown."));
    buf_free(&closed);
    buf_free(&restricted);
    buf_free(&doubtful);
}

static void note_nodes(const struct offer *offer, const struct shown *shown, json_t *notes)
{
    int64_t asleep = 0;
    int64_t completing = 0;
    int64_t owned = 0;
    bool has_shards = false;

    vec_each (lot, &offer->lots) {
        const struct node *node = lot->vacancy.node;

        if (!map_get(&shown->nodes, node->name))
            continue;
        asleep += kinds_class_of(node) == NODE_IDLE && text_list_has(node->state, "POWERED_DOWN");
        completing += kinds_class_of(node) != NODE_DOWN && text_list_has(node->state, "COMPLETING");
        owned += offer_is_anothers(offer, node);
        has_shards = has_shards || node->shard_count || node->mps_count;
    }
    if (asleep)
        add_note(notes, xasprintf("%" PRId64 " idle node%s powered down, and must boot for a job.",
                                  asleep, asleep == 1 ? " is" : "s are"));
    if (completing)
        add_note(notes, xasprintf("%" PRId64 " node%s still clearing up after a job (COMPLETING), "
                                  "and can start no other yet.",
                                  completing, completing == 1 ? " is" : "s are"));
    if (owned)
        add_note(notes, xasprintf("%" PRId64 " node%s kept for another user's jobs alone.", owned,
                                  owned == 1 ? " is" : "s are"));
    if (has_shards)
        add_note(notes,
                 xstrdup("A GPU counts as running while any shard or MPS share of it is held."));
}

void cluster_notes_put(const struct offer *offer, const struct shown *shown, json_t *answer)
{
    json_t *notes = json_put_array(answer, "notes");

    put_reservations(offer->scene, shown, answer);
    note_unknowns(offer->scene, notes);
    note_partitions(offer, shown, notes);
    note_nodes(offer, shown, notes);
}
