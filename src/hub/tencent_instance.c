#include "hub/tencent_instance.h"

#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/tencent_form.h"
#include "model/hostlist.h"

static const char *const id_forms[TRAINTASK_LEVELS] = {
    "a job's id, such as 123, 123_4 or 123+0",
    "JOB-NODE, such as 123-gpu01",
    "JOB-NODE-CARD or JOB-NODE-avg, such as 123-gpu01-0",
};

static void refuse_dimension(struct request *request, const char *name,
                             const struct traintask_metric *metric)
{
    const char *sibling = NULL;

    for (size_t level = 0; level < TRAINTASK_LEVELS; level++) {
        if (strcasecmp(name, traintask_dimensions[level]) == 0)
            sibling = metric->quantity->names[level];
    }
    request_refuse(request, 400, TENCENT_BAD_VALUE,
                   "%s has the dimensions %s, " TRAINTASK_ACCOUNT " and " TRAINTASK_USER
                   ", and not '%.80s'%s%s",
                   metric->name, traintask_dimensions[metric->level], name,
                   sibling ? "; for that, ask for " : "", sibling ? sibling : "");
}

static bool read_dimension(struct instance *instance, struct request *request, const json_t *pair,
                           const struct traintask_metric *metric)
{
    const char *name = tencent_form_keys(request, pair, "a dimension", "Name, Value")
                           ? tencent_form_text(request, pair, "Name")
                           : NULL;
    const char *value = name ? tencent_form_text(request, pair, "Value") : NULL;
    const char **slot;

    if (!value)
        return false;
    slot = !strcasecmp(name, TRAINTASK_ACCOUNT)                     ? &instance->account
           : !strcasecmp(name, TRAINTASK_USER)                      ? &instance->user
           : !strcasecmp(name, traintask_dimensions[metric->level]) ? &instance->id
                                                                    : NULL;
    if (!slot)
        refuse_dimension(request, name, metric);
    else if (*slot)
        request_refuse(request, 400, TENCENT_BAD_VALUE, "an instance has %s twice", name);
    else
        *slot = value;
    return !request->status;
}

/* A node's name may have dashes, and so may the cluster's at the start of a run's id. */
static bool split_id(struct instance *instance, enum traintask_level level)
{
    char *colon = strchr(instance->job, ':');
    char *first = strchr(colon ? colon : instance->job, '-');
    char *last = strrchr(instance->job, '-');
    int64_t index;

    if (level == TRAINTASK_JOB)
        return true;
    if (!first || (level == TRAINTASK_CARD && first == last))
        return false;
    *first = '\0';
    instance->node = first + 1;
    if (level == TRAINTASK_CARD) {
        *last = '\0';
        instance->card = text_equal(last + 1, "avg") ? NULL : last + 1;
    }
    return name_is_valid(instance->node) &&
           (!instance->card || number_parse(instance->card, 0, INT32_MAX, &index));
}

bool instance_read(struct instance *instance, struct request *request, const json_t *item,
                   const struct traintask_metric *metric)
{
    const char *dimension = traintask_dimensions[metric->level];
    const json_t *pairs = tencent_form_keys(request, item, "an instance", "Dimensions")
                              ? tencent_form_array(request, item, "Dimensions")
                              : NULL;
    struct job_ref ref;
    struct error ignored;

    if (!pairs)
        return false;
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        if (!read_dimension(instance, request, json_array_get(pairs, i), metric))
            return false;
    }
    if (!instance->id) {
        request_refuse(request, 400, TENCENT_MISSING, "%s needs the dimension %s", metric->name,
                       dimension);
        return false;
    }
    instance->job = xstrdup(instance->id);
    if (!split_id(instance, metric->level) || job_ref_parse(instance->job, &ref, &ignored) < 0)
        request_refuse(request, 400, TENCENT_BAD_VALUE, "%s: '%.80s' is not %s", dimension,
                       instance->id, id_forms[metric->level]);
    return !request->status;
}

void instance_free(struct instance *instance)
{
    free(instance->job);
    lookup_free(&instance->lookup);
}

/* Scripts may have an empty string for a dimension that they do not use. */
static bool has_owner(const struct instance *instance, const struct job *job)
{
    const char *account = instance->account;
    const char *user = instance->user;
    int64_t uid;

    return (!account || !*account || text_equal(account, job->account)) &&
           (!user || !*user || text_equal(user, job->user) ||
            (number_parse(user, 0, UINT32_MAX, &uid) && uid == job->uid));
}

static bool has_node(const struct run *run, const char *node)
{
    struct strings names = { 0 };
    struct error ignored;
    bool found = false;

    hostlist_expand(run->job.nodes, &names, &ignored);
    vec_each (name, &names)
        found |= text_equal(*name, node);
    strings_free(&names);
    return found;
}

/* A MIG slice has no gpu.util, and its engine's activity stands for that, as it does in reports. */
static void add_slices(struct query *query, const struct hub *hub, const struct run *run,
                       const struct map *nodes)
{
    struct query of_engines = { .metric = METRIC_GPU_ENGINE_ACTIVE };

    query_add_run(&of_engines, hub->store, run, hub->schedule.polled_ms, nodes, NULL);
    vec_each (member, &of_engines.members) {
        if (member->slice)
            *vec_push(&query->members) = *member;
    }
    vec_free(&of_engines.members);
}

static void add_run(const struct instance *instance, const struct hub *hub, const struct run *run,
                    struct query *query)
{
    struct map nodes = { 0 };

    if (instance->node)
        map_put(&nodes, instance->node, &nodes);
    /* A GPU whose node was never learnt may be on this one, and a sum must not do without it. */
    if (instance->node && has_node(run, instance->node))
        map_put(&nodes, "", &nodes);
    query_add_run(query, hub->store, run, hub->schedule.polled_ms, &nodes, instance->card);
    if (query->metric == METRIC_GPU_UTIL && !instance->card)
        add_slices(query, hub, run, &nodes);
    map_free(&nodes, NULL);
}

struct runs {
    VEC_MEMBERS(const struct run *);
};

static void gather(struct runs *runs, const struct instance *instance,
                   const struct stored_runs *from)
{
    vec_each (stored, from) {
        if (has_owner(instance, &stored->run.job))
            *vec_push(runs) = &stored->run;
    }
}

static bool ran_within(const struct hub *hub, const struct run *run, struct span span)
{
    return span_length_ms(span_intersect(run_span(run, hub->schedule.polled_ms), span)) > 0;
}

/* A requeued job keeps its id, so its earlier runs are part of it. Slurm also gives an id out again
 * in the end: within the span, it means the job of whoever had it last. */
static size_t add_runs(const struct instance *instance, const struct hub *hub,
                       const struct runs *runs, struct query *query)
{
    const struct job *newest = NULL;
    size_t count = 0;

    vec_each (run, runs) {
        if (ran_within(hub, *run, query->span) &&
            (!newest || (*run)->job.submit_s > newest->submit_s))
            newest = &(*run)->job;
    }
    vec_each (run, runs) {
        if (!newest || !ran_within(hub, *run, query->span) ||
            !text_equal((*run)->job.user, newest->user) ||
            !text_equal((*run)->job.cluster, newest->cluster))
            continue;
        add_run(instance, hub, *run, query);
        count++;
    }
    return count;
}

/* Returns whether it dropped a part of a card. */
static bool drop_unwanted(struct query *query, enum traintask_level level)
{
    bool dropped_part = false;
    size_t kept = 0;

    vec_each (member, &query->members) {
        if (level == TRAINTASK_CARD && (member->slice || member->is_shared))
            dropped_part = true;
        else if (span_length_ms(span_intersect(member->present, query->span)))
            query->members.items[kept++] = *member;
    }
    query->members.count = kept;
    return dropped_part;
}

static int explain_absence(const struct instance *instance, const struct query *query,
                           bool lacks_whole_cards, struct error *why)
{
    const bool of_gpus = metric_info(query->metric)->domain == DOMAIN_GPU;

    if (lacks_whole_cards)
        return error_set(why, "this is only for whole cards, and the job had a part of one");
    if (instance->card)
        return error_set(why,
                         "the job had no whole card %s on %s; cards have the node's numbers, as in "
                         "`sweat job %s`",
                         instance->card, instance->node, instance->job);
    if (!instance->node)
        return error_set(why, "the job had no %s", of_gpus ? "GPUs" : "nodes");
    return error_set(why, "the job %s on %s", of_gpus ? "had no GPUs" : "did not run",
                     instance->node);
}

int instance_find(struct instance *instance, struct hub *hub, const struct request *request,
                  enum traintask_level level, struct query *query, struct error *why)
{
    struct runs runs = { 0 };
    bool dropped_part;
    bool is_owned;
    size_t count;

    if (lookup_find(hub, request, instance->job, &instance->lookup, why) < 0)
        return -1;
    gather(&runs, instance, &instance->lookup.runs);
    gather(&runs, instance, &instance->lookup.others);
    is_owned = runs.count;
    count = add_runs(instance, hub, &runs, query);
    vec_free(&runs);
    if (!is_owned)
        return error_set(why, TRAINTASK_ACCOUNT " must be the job's account and " TRAINTASK_USER
                                                " its user, or be left out");
    if (!count)
        return error_set(why, "the job did not run in this time");
    dropped_part = drop_unwanted(query, level);
    if (!query->members.count)
        return explain_absence(instance, query, dropped_part || query->left_out_slices, why);
    query_arrange(query);
    return 0;
}
