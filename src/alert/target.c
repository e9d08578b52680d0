#include "alert/target.h"

#include <stdio.h>

#include "base/text.h"
#include "model/hostlist.h"

#define NAME_MAX_LENGTH 1000

/* The components of a heterogeneous job are submitted one after another. */
#define SUBMITTED_WITHIN_S 3

static int read_nodes(struct target *target, struct error *err)
{
    struct strings names = { 0 };
    int result = hostlist_expand(target->name, &names, err);

    vec_each (name, &names) {
        if (!name_is_valid(*name))
            result = error_set(err, "'%.80s' is not a node's name", *name);
        map_put(&target->nodes, *name, target);
    }
    strings_free(&names);
    return result == 0 && !target->nodes.count ? error_set(err, "node: needs a name") : result;
}

int target_parse(const char *text, struct target *target, struct error *err)
{
    const size_t length = strcspn(text, ":");
    char kind[16];
    int position;

    *target = (struct target){ .name = text + length + !!text[length] };
    snprintf(kind, sizeof(kind), "%.*s", (int)length, text);
    position = text_list_position("cluster, partition, node, account, user, job", kind);
    if (position < 0 || (position == TARGET_CLUSTER ? text[length] : !*target->name) ||
        strlen(text) > NAME_MAX_LENGTH)
        return error_set(err,
                         "'%.80s' is not a target: write cluster, or partition:, node:, account:, "
                         "user: or job: and a name",
                         text);
    target->kind = position;
    if (target->kind == TARGET_NODE)
        return read_nodes(target, err);
    if (target->kind == TARGET_JOB)
        return job_ref_parse(target->name, &target->job, err);
    if (strchr(target->name, ','))
        return error_set(err, "a target has one name; attach to each %s in turn", kind);
    return 0;
}

void target_free(struct target *target)
{
    map_free(&target->nodes, NULL);
}

int target_check_unit(const struct target *target, int64_t unit, struct error *err)
{
    if (unit == UNIT_CLUSTER && target->kind != TARGET_CLUSTER)
        return error_set(err,
                         "this rule is about the whole cluster, so its only target is cluster");
    if (unit == UNIT_NODE && target->kind > TARGET_NODE)
        return error_set(err, "this rule is judged per node, so its target is cluster, a partition "
                              "or nodes; only rules per GPU or per job go with jobs");
    return 0;
}

static bool covers_nodes(const struct target *target, const struct suspect *suspect)
{
    for (size_t i = 0; suspect->nodes && i < suspect->nodes->count; i++) {
        if (map_get(&target->nodes, suspect->nodes->items[i]))
            return true;
    }
    return map_get(&target->nodes, suspect->node);
}

/* A job that is requeued is submitted again. */
static bool covers_job(const struct target *target, const struct job *job)
{
    return job_ref_matches(&target->job, job) &&
           (!target->submit_s || llabs(job->submit_s - target->submit_s) <= SUBMITTED_WITHIN_S ||
            (job->restarts && job->submit_s > target->submit_s));
}

bool target_covers(const struct target *target, const struct suspect *suspect)
{
    const struct job *job = suspect->job;

    switch (target->kind) {
    case TARGET_CLUSTER:
        return true;
    case TARGET_PARTITION:
        return text_list_has(suspect->partitions, target->name) ||
               (job && text_equal(job->partition, target->name));
    case TARGET_NODE:
        return covers_nodes(target, suspect);
    case TARGET_ACCOUNT:
        return job && text_equal(job->account, target->name);
    case TARGET_USER:
        return job && text_equal(job->user, target->name);
    default:
        return job && covers_job(target, job);
    }
}
