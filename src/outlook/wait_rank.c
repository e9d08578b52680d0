/* A pending job's place among those that could take one of its nodes.
 *
 * Jobs are never tried against each node. The nodes are sorted into batches that differ only in
 * memory, and what the batches can do for a kind of request is worked out once and remembered.
 * Features such as a rack's name make as many batches as a cluster is large. So for each constraint
 * those that meet it are merged, and a request is tried against only a few. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "outlook/fit.h"
#include "outlook/reasons.h"
#include "outlook/wait.h"

#define AHEAD_SHOWN 5

struct batch {
    struct node_list nodes;
    int64_t most_bytes;
    size_t build; /* the same for batches that differ only in features */
};

struct batches {
    VEC_MEMBERS(struct batch *);
};

/* The batches that suit a kind of request. */
struct reach {
    VEC_MEMBERS(const struct batch *);
    int64_t most_bytes; /* -1 with none */
};

/* One venue's nodes. */
struct arena {
    struct batches batches;
    size_t build_count;
    struct map merged;   /* by constraint: to batches, one for each build */
    struct map nodes;    /* by name */
    struct map reaches;  /* by kind of request */
    struct map verdicts; /* of requests that name nodes: to a bool */
};

/* A job's place in one partition's queue. */
struct ticket {
    const struct job *job;
    bool has_reservation;
    int64_t tier, priority;
    int64_t count; /* of its tasks that could start */
};

struct tickets {
    VEC_MEMBERS(struct ticket);
};

struct contest {
    const struct wait *wait;
    struct map factors; /* by job and partition */
    struct map running; /* by array: to a count of tasks */
};

static void arena_fill(struct arena *arena, const struct node_list *nodes)
{
    struct map by_kind = { 0 };
    struct map by_build = { 0 };

    vec_each (item, nodes) {
        const struct node *node = *item;
        char *build = xasprintf("%s %s %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64,
                                node->partitions, node->gpu_type, node->gpu_types, node->gpu_count,
                                node_usable_cpus(node), node->shard_count, node->mps_count);
        char *key = xasprintf("%s %s", build, node->features);
        struct batch *batch = map_get(&by_kind, key);

        if (!batch) {
            const struct batch *alike = map_get(&by_build, build);

            batch = *vec_push(&arena->batches) = xcalloc(1, sizeof(*batch));
            batch->build = alike ? alike->build : arena->build_count++;
            map_put(&by_build, build, batch);
            map_put(&by_kind, key, batch);
        }
        *vec_push(&batch->nodes) = node;
        batch->most_bytes = max64(batch->most_bytes, node_usable_bytes(node));
        map_put(&arena->nodes, node->name, (void *)node);
        free(key);
        free(build);
    }
    map_free(&by_kind, NULL);
    map_free(&by_build, NULL);
}

static void batches_free(struct batches *batches)
{
    vec_each (batch, batches) {
        vec_free(&(*batch)->nodes);
        free(*batch);
    }
    vec_free(batches);
}

static void batches_destroy(void *batches)
{
    batches_free(batches);
    free(batches);
}

/* Some may be empty. */
static const struct batches *batches_meeting(struct arena *arena, const char *constraint)
{
    struct batches *merged = map_get(&arena->merged, constraint);

    if (merged)
        return merged;
    merged = xcalloc(1, sizeof(*merged));
    while (merged->count < arena->build_count)
        *vec_push(merged) = xcalloc(1, sizeof(struct batch));
    vec_each (batch, &arena->batches) {
        struct batch *all = merged->items[(*batch)->build];

        if (!fit_features(constraint, (*batch)->nodes.items[0]->features))
            continue;
        vec_each (node, &(*batch)->nodes)
            *vec_push(&all->nodes) = *node;
        all->most_bytes = max64(all->most_bytes, (*batch)->most_bytes);
    }
    map_put(&arena->merged, constraint, merged);
    return merged;
}

static void reach_destroy(void *value)
{
    struct reach *reach = value;

    vec_free(reach);
    free(reach);
}

static void arena_free(struct arena *arena)
{
    batches_free(&arena->batches);
    map_free(&arena->merged, batches_destroy);
    map_free(&arena->nodes, NULL);
    map_free(&arena->reaches, reach_destroy);
    map_free(&arena->verdicts, free);
}

static const struct reach *reach_of(struct arena *arena, const char *key, const struct bid *bid,
                                    const char *partition)
{
    struct reach *reach = map_get(&arena->reaches, key);
    const struct batches *batches;

    if (reach)
        return reach;
    reach = xcalloc(1, sizeof(*reach));
    reach->most_bytes = -1;
    batches = batches_meeting(arena, bid->features);
    vec_each (batch, batches) {
        const struct node *node = (*batch)->nodes.count ? (*batch)->nodes.items[0] : NULL;

        if (node && text_list_has(node->partitions, partition) && fit_hardware(bid, node)) {
            *vec_push(reach) = *batch;
            reach->most_bytes = max64(reach->most_bytes, (*batch)->most_bytes);
        }
    }
    map_put(&arena->reaches, key, reach);
    return reach;
}

static bool reaches_a_chosen_node(const struct arena *arena, const struct reach *reach,
                                  const struct job *job, const struct bid *bid)
{
    struct choice choice;
    bool found = false;

    choice_read(&choice, job, bid);
    vec_each (name, &choice.only)
        found = found || map_get(&arena->nodes, *name);
    for (size_t b = 0; b < reach->count && !choice.only.count && !found; b++) {
        const struct batch *batch = reach->items[b];

        for (size_t n = 0;
             n < batch->nodes.count && batch->most_bytes >= bid->memory_bytes && !found; n++)
            found = node_usable_bytes(batch->nodes.items[n]) >= bid->memory_bytes &&
                    choice_allows(&choice, batch->nodes.items[n]->name);
    }
    choice_free(&choice);
    return found;
}

static bool could_take_a_node(struct arena *arena, const struct job *job, const struct bid *bid,
                              const char *partition)
{
    const struct reach *reach;
    struct buf key = { 0 };
    bool found;

    buf_printf(&key, "%s %s %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, partition,
               bid->features, bid->gpu_types, bid->needs_every_type, bid->gpus, bid->cpus,
               bid->shards, bid->mps);
    reach = reach_of(arena, key.data, bid, partition);
    found = reach->most_bytes >= bid->memory_bytes;
    if (found && (*bid->required_nodes || *bid->excluded_nodes)) {
        bool *verdict;

        buf_printf(&key, " %s %s %" PRId64 " %" PRId64, bid->required_nodes, bid->excluded_nodes,
                   job->node_count, bid->memory_bytes);
        verdict = map_get(&arena->verdicts, key.data);
        if (!verdict) {
            verdict = xcalloc(1, sizeof(*verdict));
            *verdict = reaches_a_chosen_node(arena, reach, job, bid);
            map_put(&arena->verdicts, key.data, verdict);
        }
        found = *verdict;
    }
    buf_free(&key);
    return found;
}

static int64_t id_in_queue(const struct job *job)
{
    return job->array_id ? job->array_id : job->job_id;
}

/* Slurm's own order. An array's waiting tasks, at -1, follow those that have a record each. */
static int compare_tickets(const void *left, const void *right)
{
    const struct ticket *a = left;
    const struct ticket *b = right;
    const int orders[] = {
        b->has_reservation - a->has_reservation,
        compare64(b->tier, a->tier),
        compare64(b->priority, a->priority),
        compare64(a->job->submit_s, b->job->submit_s),
        compare64(id_in_queue(a->job), id_in_queue(b->job)),
        compare64((uint32_t)a->job->array_task, (uint32_t)b->job->array_task),
    };

    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        if (orders[i])
            return orders[i];
    }
    return 0;
}

static char *factor_key(int64_t job_id, const char *partition)
{
    return xasprintf("%" PRId64 " %s", job_id, partition);
}

/* The queue gives one priority, though a job has one for each of its partitions. */
static struct ticket ticket_for(const struct contest *contest, const struct job *job,
                                const struct bid *bid, const struct partition *partition)
{
    struct ticket ticket = { job, *bid->reservation, partition->priority_tier, bid->priority,
                             job_task_count(job) };

    if (strchr(job->partition, ',')) {
        char *key = factor_key(job->job_id, partition->name);
        const struct factor *factor = map_get(&contest->factors, key);

        ticket.priority = factor ? factor->priority : bid->priority;
        free(key);
    }
    if (job->array_id && bid->array_limit > 0) {
        const int64_t *running = map_get(&contest->running, wait_key(job->array_id).text);

        ticket.count = min64(ticket.count, max64(bid->array_limit - (running ? *running : 0), 0));
    }
    return ticket;
}

/* Nodes in a reservation are for the jobs that name it, and those jobs use no others. */
static bool shares_ground(const struct wait *wait, const struct bid *bid)
{
    return text_lists_meet(wait->bid->reservation, bid->reservation) ||
           (!wait_is_confined(wait, wait->bid->reservation) &&
            !wait_is_confined(wait, bid->reservation));
}

/* The best of those with which the job could take one of the arena's nodes; none has no job. */
static struct ticket best_ticket(const struct contest *contest, struct arena *arena,
                                 const struct job *job, const struct bid *bid)
{
    struct ticket best = { 0 };
    struct strings names = { 0 };

    strings_split(&names, job->partition, ",");
    vec_each (name, &names) {
        const struct partition *partition = map_get(&contest->wait->partitions, *name);
        struct ticket ticket;

        if (!partition ||
            (names.count > 1 && !(fit_partition(&contest->wait->gate, job, bid, partition) &&
                                  fit_time(job, bid, partition))) ||
            !could_take_a_node(arena, job, bid, *name))
            continue;
        ticket = ticket_for(contest, job, bid, partition);
        if (!best.job || compare_tickets(&ticket, &best) < 0)
            best = ticket;
    }
    strings_free(&names);
    return best;
}

/* In their order. A heterogeneous job may have several. */
static struct tickets find_rivals(const struct contest *contest, const struct venue *venue)
{
    const struct wait *wait = contest->wait;
    struct tickets rivals = { 0 };
    struct arena arena = { 0 };

    arena_fill(&arena, &venue->nodes);
    vec_each (queued, &wait->scene->cluster.queue) {
        const struct job *job = &queued->run->job;
        const struct bid *bid = map_get(&wait->bids, wait_key(job->job_id).text);
        struct ticket ticket;

        if (!bid || job == wait->job || (job->het_id && job->het_id == wait->job->het_id) ||
            !job_is_pending(job) ||
            !reason_lets_compete(job, bid, wait->scene->now_ms / SECOND_MS) ||
            !shares_ground(wait, bid))
            continue;
        ticket = best_ticket(contest, &arena, job, bid);
        if (ticket.count)
            *vec_push(&rivals) = ticket;
    }
    arena_free(&arena);
    vec_sort(&rivals, compare_tickets);
    return rivals;
}

static json_t *rank_in(const struct contest *contest, const struct venue *venue)
{
    const struct wait *wait = contest->wait;
    const struct ticket own = ticket_for(contest, wait->job, wait->bid, venue->partition);
    struct tickets rivals = find_rivals(contest, venue);
    int64_t position = 1 + job_tasks_before(wait->job, wait->task);
    int64_t total = max64(own.count, position);
    struct map counted = { 0 };
    json_t *rank = json_object();
    json_t *ahead = json_array();

    vec_each (rival, &rivals) {
        if (rival->job->het_id) {
            if (map_get(&counted, wait_key(rival->job->het_id).text))
                continue;
            map_put(&counted, wait_key(rival->job->het_id).text, rival);
        }
        total += rival->count;
        if (compare_tickets(rival, &own) > 0)
            continue;
        position += rival->count;
        if (json_array_size(ahead) < AHEAD_SHOWN)
            wait_put_job(json_append_object(ahead), rival->job);
    }
    json_put_int(rank, "position", position);
    json_put_int(rank, "of", total);
    json_put_text(rank, "partition", venue->partition->name);
    json_object_set_new(rank, "ahead", ahead);
    map_free(&counted, NULL);
    vec_free(&rivals);
    return rank;
}

static void contest_begin(struct contest *contest, const struct wait *wait)
{
    *contest = (struct contest){ .wait = wait };
    vec_each (factor, &wait->scene->briefing->lists.factors) {
        char *key = factor_key(factor->job_id, factor->partition);

        map_put(&contest->factors, key, factor);
        free(key);
    }
    vec_each (queued, &wait->scene->cluster.queue) {
        const struct job *job = &queued->run->job;
        int64_t *count;

        if (!job->array_id || !job_is_active(job))
            continue;
        count = map_get(&contest->running, wait_key(job->array_id).text);
        if (!count) {
            count = xcalloc(1, sizeof(*count));
            map_put(&contest->running, wait_key(job->array_id).text, count);
        }
        ++*count;
    }
}

static const char *obstacle(const struct wait *wait)
{
    const struct scene *scene = wait->scene;

    if (wait->bid && !reason_lets_compete(wait->job, wait->bid, scene->now_ms / SECOND_MS))
        return "It does not compete for nodes until this is cleared.";
    if (wait_may_lack(scene, "jobs"))
        return snapshot_parameter(&scene->briefing->lists, "PrivateData")
                   ? "It cannot be known: Slurm keeps other people's jobs private here."
                   : "It cannot be known: Slurm may be keeping other people's jobs private.";
    return wait->bid && wait->venues.count ? NULL : "It cannot be known without the job's nodes.";
}

/* A job in several partitions is in several queues, and is told its best place. */
void wait_put_rank(const struct wait *wait)
{
    const char *cause = obstacle(wait);
    const char *preemption = snapshot_parameter(&wait->scene->briefing->lists, "PreemptType");
    struct contest contest;
    json_t *best = NULL;

    json_object_set_new(wait->answer, "rank", json_null());
    json_put_text(wait->answer, "no_rank", cause);
    if (cause)
        return;
    contest_begin(&contest, wait);
    vec_each (venue, &wait->venues) {
        json_t *rank = rank_in(&contest, venue);

        if (!best || json_int_at(rank, "position") < json_int_at(best, "position")) {
            best = rank;
            json_object_set(wait->answer, "rank", rank);
        }
        json_decref(rank);
    }
    if (preemption && text_equal(preemption, "preempt/qos"))
        wait_note(wait, "A job whose QOS may preempt another's goes before it here, which the rank "
                        "leaves out.");
    map_free(&contest.factors, NULL);
    map_free(&contest.running, free);
}
