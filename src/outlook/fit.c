#include "outlook/fit.h"

#include "base/text.h"
#include "model/hostlist.h"
#include "outlook/kinds.h"

/* Slurm allows parentheses inside brackets, and no more. */
#define MOST_DEPTH 4

/* A group of terms, as far as it has been read. Slurm goes from left to right. */
struct group {
    bool value, is_or, in_brackets;
};

/* A term with a count, as in "big*2", is about some of the job's nodes only. Within brackets each
 * node serves one such term; outside them the other nodes can be any. */
static void add_term(struct group *group, bool value, const char **cursor, bool is_first)
{
    const bool is_counted = text_skip(cursor, "*");

    *cursor += is_counted ? strspn(*cursor, "0123456789") : 0;
    value = value || (is_counted && !group->in_brackets);
    if (is_first)
        group->value = value;
    else if (group->is_or || (is_counted && group->in_brackets))
        group->value = group->value || value;
    else
        group->value = group->value && value;
}

bool fit_features(const char *expression, const char *features)
{
    struct group groups[MOST_DEPTH] = { { .value = true } };
    size_t terms[MOST_DEPTH] = { 0 };
    size_t depth = 0;

    for (const char *at = expression; *at;) {
        const size_t length = strcspn(at, "&,|()[]*");
        const char mark = *at;

        at += length ? length : 1;
        if (length) {
            char *name = xstrndup(at - length, length);

            add_term(&groups[depth], text_list_has(features, name), &at, !terms[depth]++);
            free(name);
        } else if (strchr("([", mark) && depth + 1 < MOST_DEPTH) {
            groups[++depth] = (struct group){ .value = true, .in_brackets = mark == '[' };
            terms[depth] = 0;
        } else if (strchr(")]", mark) && depth) {
            depth--;
            add_term(&groups[depth], groups[depth + 1].value, &at, !terms[depth]++);
        } else {
            groups[depth].is_or = mark == '|';
        }
    }
    return groups[0].value;
}

static bool has_gpus(const struct bid *bid, const struct node *node)
{
    struct strings types = { 0 };
    int64_t count = 0;
    bool has_all = true;

    if (node->gpu_count < bid->gpus || !*bid->gpu_types)
        return node->gpu_count >= bid->gpus;
    if (!text_lists_meet(bid->gpu_types, node->gpu_type))
        return false;
    kinds_of_gpus(node, &types);
    vec_each (type, &types)
        count += text_lists_meet(bid->gpu_types, *type);
    strings_free(&types);
    strings_split(&types, bid->needs_every_type ? bid->gpu_types : "", ",");
    vec_each (type, &types)
        has_all = has_all && text_list_has(node->gpu_type, *type);
    strings_free(&types);
    return has_all && count >= bid->gpus;
}

bool fit_hardware(const struct bid *bid, const struct node *node)
{
    return node_usable_cpus(node) >= bid->cpus && node->shard_count >= bid->shards &&
           node->mps_count >= bid->mps && has_gpus(bid, node) &&
           fit_features(bid->features, node->features);
}

static bool admits(const char *allowed, const char *denied, const char *name)
{
    return *allowed ? text_lists_meet(allowed, name) : !text_list_has(denied, name);
}

int64_t fit_least_nodes(const struct job *job, const struct bid *bid)
{
    return bid->least_nodes > 0 ? bid->least_nodes : job->node_count;
}

bool fit_partition(const struct gate *gate, const struct job *job, const struct bid *bid,
                   const struct partition *partition)
{
    return (!*partition->state || text_list_has("UP,DRAIN", partition->state)) &&
           gate_admits(gate, partition, job->account) &&
           admits(partition->allow_qos, partition->deny_qos, job->qos) &&
           (!partition->max_node_cpus || bid->cpus <= partition->max_node_cpus) &&
           (!partition->max_node_bytes || bid->memory_bytes <= partition->max_node_bytes) &&
           job->node_count >= partition->min_nodes &&
           (!partition->max_nodes || fit_least_nodes(job, bid) <= partition->max_nodes);
}

int64_t fit_least_time_s(const struct job *job, const struct bid *bid)
{
    return bid->time_min_s > 0                  ? bid->time_min_s
           : job->time_limit_s == JOB_UNLIMITED ? INT64_MAX
                                                : job->time_limit_s;
}

bool fit_time(const struct job *job, const struct bid *bid, const struct partition *partition)
{
    return partition->time_limit_s <= 0 || fit_least_time_s(job, bid) <= partition->time_limit_s;
}

void fit_mark_hosts(struct map *set, const char *hosts)
{
    struct strings names = { 0 };
    struct error ignored;

    hostlist_expand(hosts, &names, &ignored);
    vec_each (name, &names)
        map_put(set, *name, set);
    strings_free(&names);
}

void choice_read(struct choice *choice, const struct job *job, const struct bid *bid)
{
    struct error ignored;

    *choice = (struct choice){ 0 };
    hostlist_expand(bid->required_nodes, &choice->only, &ignored);
    if ((int64_t)choice->only.count < job->node_count)
        strings_free(&choice->only);
    vec_each (name, &choice->only)
        map_put(&choice->allowed, *name, choice);
    fit_mark_hosts(&choice->excluded, bid->excluded_nodes);
}

bool choice_allows(const struct choice *choice, const char *node)
{
    return (!choice->only.count || map_get(&choice->allowed, node)) &&
           !map_get(&choice->excluded, node);
}

void choice_free(struct choice *choice)
{
    strings_free(&choice->only);
    map_free(&choice->allowed, NULL);
    map_free(&choice->excluded, NULL);
}
