#include "hub/past_findings.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/auth.h"
#include "hub/incidents.h"
#include "hub/tracker.h"
#include "store/history.h"

/* The hub waits while they are read. The nodes share this equally. */
#define MOST_RUNS 2048

struct search {
    struct hub *hub;
    const struct caller *caller;
    const struct node_filter *nodes;
    struct span span;
    struct findings *findings;
    size_t open_count;
    struct map seen; /* runs, by name */
};

static bool is_open(const struct search *search, enum finding_kind kind, const char *node,
                    struct span spell)
{
    for (size_t i = 0; i < search->open_count; i++) {
        const struct finding *open = &search->findings->items[i];

        if (open->kind == kind && open->nodes.count && text_equal(open->nodes.items[0], node) &&
            open->span.from_ms <= spell.from_ms && open->span.to_ms >= spell.to_ms)
            return true;
    }
    return false;
}

/* NULL if it is open still, or about another node. */
static struct finding *add_spell(const struct search *search, enum finding_kind kind,
                                 const char *node, struct span spell)
{
    struct finding *finding;

    if (!map_get(&search->nodes->set, node) || is_open(search, kind, node, spell))
        return NULL;
    finding = findings_add(search->findings, kind, spell);
    strings_add(&finding->nodes, node);
    return finding;
}

static void take_lost(void *context, struct topic topic, struct span spell)
{
    struct finding *finding = add_spell(context, FINDING_GPU_LOST, topic.name, spell);

    if (finding)
        finding_say(&finding->evidence, "the driver of %s had lost Slurm's GPU %" PRId64 " for %s",
                    topic.name, topic.slurm_index,
                    clock_duration_label(span_length_ms(spell) / SECOND_MS).text);
}

static void take_stranded(void *context, struct topic topic, struct span spell)
{
    const char *node = topic.name;
    struct finding *finding =
        text_skip(&node, finding_kind_name(FINDING_STRANDED_GPUS)) && text_skip(&node, " ")
            ? add_spell(context, FINDING_STRANDED_GPUS, node, spell)
            : NULL;

    if (finding)
        finding_say(&finding->evidence, "%s had free GPUs, but no cores or memory to go with them",
                    node);
}

static void take_run(struct search *search, const struct stored_run *stored)
{
    const struct name name = name_of_run(&stored->run.job);
    struct incidents incidents = { 0 };
    struct findings own = { 0 };
    struct standing standing;

    if (map_get(&search->seen, name.text) ||
        stored->run.job.start_s * SECOND_MS >= search->span.to_ms ||
        !auth_may_see(search->hub, search->caller, &stored->run.job))
        return;
    map_put(&search->seen, name.text, search);
    tracker_standing(search->hub, stored, search->span.to_ms, &standing);
    incidents_load(search->hub, &stored->run, &incidents);
    standing.view.incidents = &incidents;
    view_findings(&standing.view, &search->hub->settings->rules, &own);
    vec_each (finding, &own) {
        /* The node's spells tell of those. */
        if (finding->kind == FINDING_GPU_LOST)
            continue;
        *vec_push(search->findings) = *finding;
        *finding = (struct finding){ 0 };
    }
    findings_free(&own);
    vec_free(&incidents);
    summary_free(&standing.summary);
}

static bool search_runs(struct search *search, const char *node)
{
    const int64_t limit = MOST_RUNS / (int64_t)search->nodes->set.count;
    const struct span after = { search->span.to_ms, max64(search->span.to_ms, CLOCK_MAX_MS) };
    struct stored_runs runs = { 0 };
    size_t within;
    bool is_complete;

    /* Runs are indexed by their end, and any that ended later may have begun in time. */
    store_find_runs_ended_on(search->hub->store, node, search->span, true, limit, &runs);
    within = runs.count;
    store_find_runs_ended_on(search->hub->store, node, after, false, limit, &runs);
    vec_each (stored, &runs)
        take_run(search, stored);
    is_complete = (int64_t)within < limit && (int64_t)(runs.count - within) < limit;
    stored_runs_free(&runs);
    return is_complete;
}

bool past_findings(struct hub *hub, const struct caller *caller, const struct node_filter *nodes,
                   struct span span, struct findings *findings)
{
    struct search search = { hub, caller, nodes, span, findings, .open_count = findings->count };
    struct map done = { 0 };
    bool is_complete = true;

    store_visit_spells(hub->store, SPELL_LOST, span, take_lost, &search);
    store_visit_spells(hub->store, SPELL_FINDING, span, take_stranded, &search);
    vec_each (name, &nodes->names) {
        if (!map_get(&done, *name))
            is_complete &= search_runs(&search, *name);
        map_put(&done, *name, *name);
    }
    map_free(&done, NULL);
    map_free(&search.seen, NULL);
    return is_complete;
}
