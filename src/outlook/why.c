#include "outlook/why.h"

#include "base/number.h"
#include "base/text.h"
#include "model/names.h"
#include "outlook/fit.h"
#include "outlook/reasons.h"
#include "outlook/wait.h"

struct matches {
    VEC_MEMBERS(const struct job *);
};

/* Pending before running before ended. Of a heterogeneous job, whose parts start together, the part
 * that is held up by more than the queue; of an array, the task that is nearest to starting. */
static int weight_of(const struct job *job)
{
    const bool is_in_line = !*job->reason || text_list_has("Priority,Resources", job->reason);

    if (!job_is_pending(job))
        return job_is_active(job) ? 2 : 3;
    return job->het_id ? is_in_line : !is_in_line;
}

static int compare_matches(const void *left, const void *right)
{
    const struct job *a = *(const struct job *const *)left;
    const struct job *b = *(const struct job *const *)right;

    if (weight_of(a) != weight_of(b))
        return weight_of(a) - weight_of(b);
    return compare64((uint32_t)a->array_task + a->het_offset,
                     (uint32_t)b->array_task + b->het_offset);
}

/* The one that says most about the wait comes first. */
static struct matches find_jobs(const struct scene *scene, const struct job_ref *ref)
{
    struct matches matches = { 0 };

    vec_each (queued, &scene->cluster.queue) {
        if (queued->is_visible && job_ref_matches(ref, &queued->run->job))
            *vec_push(&matches) = &queued->run->job;
    }
    vec_sort(&matches, compare_matches);
    return matches;
}

static json_t *add_dependency(json_t *list, const char *condition, const char *id,
                              const char *status)
{
    json_t *item = json_append_object(list);

    json_put_text(item, "condition", condition);
    json_put_text(item, "id", id);
    json_put_text(item, "status", status);
    json_put_object(item, "states");
    return item;
}

static void count_state(json_t *item, const struct job *job, int64_t count)
{
    json_t *states = json_at(item, "states");

    json_put_int(states, job->state,
                 json_integer_value(json_object_get(states, job->state)) + count);
}

/* It waits for its owner's earlier jobs of the same name. */
static void add_namesakes(const struct wait *wait, json_t *list, const char *status)
{
    const size_t known = json_array_size(list);

    vec_each (queued, &wait->scene->cluster.queue) {
        const struct job *job = &queued->run->job;

        if (queued->is_visible && json_array_size(list) < known + WAIT_JOBS_SHOWN &&
            text_equal(job->name, wait->job->name) && text_equal(job->user, wait->job->user) &&
            (job_is_active(job) || (job_is_pending(job) && job->job_id < wait->job->job_id)))
            count_state(add_dependency(list, "singleton", name_of_job(job).text, status), job,
                        job_task_count(job));
    }
    if (json_array_size(list) == known)
        add_dependency(list, "singleton", NULL, status);
}

/* Takes such as "afterok:7_*(unfulfilled)" or "after:7+10(failed)", where 10 is a delay. */
static void add_condition(const struct wait *wait, json_t *list, char *condition)
{
    char *status = condition + strcspn(condition, "(");
    struct matches matches = { 0 };
    struct job_ref ref;
    struct error ignored;
    json_t *item;
    char *id;

    if (*status)
        *status++ = '\0';
    status[strcspn(status, ")")] = '\0';
    id = strchr(condition, ':');
    if (!id) {
        if (text_equal(condition, "singleton"))
            add_namesakes(wait, list, status);
        else
            add_dependency(list, condition, NULL, status);
        return;
    }
    *id++ = '\0';
    id[strcspn(id, "+")] = '\0';
    if (strstr(id, "_*"))
        id[strcspn(id, "_")] = '\0';
    item = add_dependency(list, condition, id, status);
    if (job_ref_parse(id, &ref, &ignored) == 0)
        matches = find_jobs(wait->scene, &ref);
    vec_each (job, &matches)
        count_state(item, *job, ref.kind == JOB_REF_TASK ? 1 : job_task_count(*job));
    vec_free(&matches);
}

/* A job may depend on thousands. Those that failed are the ones to know of. */
static void put_dependencies(const struct wait *wait)
{
    const char *text = wait->bid ? wait->bid->dependency : "";
    json_t *list = json_put_array(wait->answer, "dependencies");
    struct strings conditions = { 0 };

    strings_split(&conditions, text, ",?");
    json_put_int(wait->answer, "dependency_count", (int64_t)conditions.count);
    json_put_bool(wait->answer, "any_dependency", strchr(text, '?'));
    for (int pass = 0; pass < 2; pass++) {
        vec_each (condition, &conditions) {
            const bool has_failed = strstr(*condition, "(failed)");
            char *copy = xstrdup(*condition);

            if (has_failed == !pass && json_array_size(list) < WAIT_JOBS_SHOWN)
                add_condition(wait, list, copy);
            free(copy);
        }
    }
    strings_free(&conditions);
}

static void put_factors(json_t *list, const struct factor *factor)
{
    json_t *item = json_append_object(list);

    json_put_text(item, "partition", factor->partition);
    json_put_int(item, "priority", factor->priority);
    json_put_int(item, "fair_share", factor->fair_share);
    json_put_int(item, "age", factor->age);
    json_put_int(item, "job_size", factor->job_size);
    json_put_int(item, "partition_factor", factor->partition_factor);
    json_put_int(item, "qos", factor->qos);
    json_put_int(item, "association", factor->association);
    json_put_int(item, "tres", factor->tres);
    json_put_int(item, "site", factor->site);
    json_put_int(item, "nice", factor->nice);
}

/* Factors that add up to nothing give a priority of 1. */
static bool is_set_by_hand(const struct factor *factor)
{
    return factor->priority > 1 && !factor->age && !factor->association && !factor->fair_share &&
           !factor->job_size && !factor->partition_factor && !factor->qos && !factor->tres &&
           !factor->site && factor->nice >= 0;
}

static void put_priority(const struct wait *wait)
{
    const struct briefing *briefing = wait->scene->briefing;
    const char *plugin = snapshot_parameter(&briefing->lists, "PriorityType");
    json_t *object = json_put_object(wait->answer, "priority");
    json_t *list = json_array();
    const char *basis = NULL;

    if (wait->bid && !wait->bid->priority)
        basis = "held";
    else if (plugin && text_equal(plugin, "priority/basic"))
        basis = "submission";
    vec_each (factor, &briefing->lists.factors) {
        if (factor->job_id != wait->job->job_id || basis ||
            !text_list_has(wait->job->partition, factor->partition))
            continue;
        if (is_set_by_hand(factor))
            basis = "hand";
        else
            put_factors(list, factor);
    }
    json_put_int_if(object, "value", wait->bid, wait->bid ? wait->bid->priority : 0);
    json_put_text(object, "basis", json_array_size(list) ? "factors" : basis);
    json_object_set_new(object, "factors", list);
}

static void explain(const struct scene *scene, const struct job *job, const struct job_ref *ref,
                    json_t *answer)
{
    struct wait wait;
    bool has_estimate;

    wait_begin(&wait, scene, job, answer);
    if (ref->kind == JOB_REF_TASK)
        wait.task = ref->part;
    reason_put(json_put_object(answer, "reason"), job, wait.bid);
    json_put_int(answer, "least_nodes",
                 wait.bid ? fit_least_nodes(job, wait.bid) : job->node_count);
    put_dependencies(&wait);
    wait_put_quotas(&wait);
    put_priority(&wait);
    wait_put_nodes(&wait);
    wait_put_rank(&wait);

    /* Slurm leaves an old estimate in place when something else comes to hold the job back. */
    has_estimate = wait.bid && wait.bid->start_s <= CLOCK_MAX_MS / SECOND_MS &&
                   wait.bid->start_s >= scene->cluster.time_ms / SECOND_MS &&
                   (reason_lets_compete(job, wait.bid, scene->now_ms / SECOND_MS) ||
                    text_list_has("BeginTime,Reservation", job->reason));
    json_put_int_if(answer, "estimated_start", has_estimate, has_estimate ? wait.bid->start_s : 0);
    scene_put_freshness(scene, SNAPSHOT_FACTORS, answer, "factors_read");
    scene_put_freshness(scene, SNAPSHOT_QUOTAS, answer, "quotas_read");
    wait_end(&wait);
}

static json_t *answer_why(const struct scene *scene, struct question *question)
{
    struct matches matches;
    struct job_ref ref;
    struct error err;
    json_t *answer, *parts;

    if (job_ref_parse(question->operand ? question->operand : "", &ref, &err) < 0)
        return question_refuse(question, REFUSAL_BAD_REQUEST, "%s", err.message);
    matches = find_jobs(scene, &ref);
    if (!matches.count)
        return question_refuse(
            question, REFUSAL_NOT_FOUND,
            "there is no job %s%s in the queue; if it has ended, try `sweat job`",
            question->operand, wait_may_lack(scene, "jobs") ? " that you may see" : "");
    answer = json_object();
    wait_put_job(json_put_object(answer, "job"), matches.items[0]);
    json_put_bool(answer, "pending", job_is_pending(matches.items[0]));
    parts = json_put_array(answer, "other_parts");
    for (size_t i = 1; i < matches.count && i <= WAIT_JOBS_SHOWN; i++)
        wait_put_job(json_append_object(parts), matches.items[i]);
    json_put_int(answer, "other_part_count", (int64_t)matches.count - 1);
    json_put_array(answer, "notes");
    if (job_is_pending(matches.items[0]))
        explain(scene, matches.items[0], &ref, answer);
    vec_free(&matches);
    return answer;
}

const struct view why_view = {
    .path = "why/",
    .parts = SNAPSHOT_QUEUE | SNAPSHOT_NODES | SNAPSHOT_PARTITIONS | SNAPSHOT_PARAMETERS |
             SNAPSHOT_RESERVATIONS | SNAPSHOT_BIDS | SNAPSHOT_FACTORS | SNAPSHOT_QUOTAS,
    .answer = answer_why,
    .layout_is_optional = true,
};
