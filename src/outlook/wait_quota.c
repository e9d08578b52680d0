/* The limit that holds a job back. Slurm's code gives its kind, but neither its owner nor, among
 * GRES, its resource. A limit is named only if the figures show that the job would break it. */
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "outlook/fit.h"
#include "outlook/reasons.h"
#include "outlook/wait.h"

#define MOST_DEPTH 64
#define MIB 1048576.0

struct search {
    const struct wait *wait;
    struct breach breach;
    struct map parents;    /* of accounts */
    struct map own_places; /* partitions in which the job's owner has a separate association */
    struct map named;      /* the limits that have been looked at */
    json_t *found;
};

struct user {
    const struct queued *queued;
    double amount; /* NAN if the queue does not tell */
};

struct users {
    VEC_MEMBERS(struct user);
};

static bool names_resource(const struct breach *breach, const char *tres)
{
    static const char *const families[] = { "gres/", "license/", "bb/" };

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (strncmp(tres, families[i], strlen(families[i])) == 0)
            return breach->tres && text_equal(breach->tres, families[i]);
    }
    return breach->tres ? text_equal(breach->tres, tres)
                        : !text_list_has("cpu,mem,node,energy,billing", tres);
}

static bool is_of_kind(const struct search *search, const struct quota *quota)
{
    return text_equal(quota->name, search->breach.rule->key) &&
           names_resource(&search->breach, quota->tres);
}

static bool is_under(const struct search *search, const char *account, const char *ancestor)
{
    for (int depth = 0; account && depth < MOST_DEPTH; depth++) {
        if (text_equal(account, ancestor))
            return true;
        account = map_get(&search->parents, account);
    }
    return false;
}

static bool counts_against(const struct search *search, const struct quota *quota,
                           const struct job *job)
{
    const struct job *own = search->wait->job;
    const enum scope scope = search->breach.rule->scope;

    if (*quota->qos)
        return (text_equal(job->qos, quota->qos) ||
                text_equal(wait_qos_of_partition(search->wait, job->partition), quota->qos)) &&
               (scope != SCOPE_USER || text_equal(job->user, own->user)) &&
               (scope != SCOPE_ACCOUNT || text_equal(job->account, own->account));
    if (!*quota->user)
        return is_under(search, job->account, quota->account);
    return text_equal(job->user, quota->user) && text_equal(job->account, quota->account) &&
           (*quota->partition ? text_list_has(job->partition, quota->partition)
                              : !map_get(&search->own_places, job->partition));
}

static double held_by(const struct job *job, const char *tres)
{
    const char *type = tres;

    if (text_equal(tres, "cpu"))
        return (double)job->cpu_count;
    if (text_equal(tres, "node"))
        return (double)job->node_count;
    if (text_equal(tres, "mem"))
        return job->memory_bytes ? (double)job->memory_bytes / MIB : NAN;
    if (text_equal(tres, "gres/gpu"))
        return (double)job->gpu_count;
    if (!text_skip(&type, "gres/gpu:"))
        return NAN;
    if (!text_list_has(job->gpu_type, type))
        return 0;
    return text_equal(job->gpu_type, type) ? (double)job->gpu_count : NAN;
}

static double minutes_left(const struct job *job, int64_t now_s)
{
    const int64_t ran_s = job->start_s ? now_s - job->start_s - job->suspended_s : 0;

    return job->time_limit_s > 0 ? (double)max64(job->time_limit_s - ran_s, 0) / 60 : NAN;
}

static double amount_of(const struct search *search, const struct job *job, const char *tres)
{
    const enum gauge gauge = search->breach.rule->gauge;

    if (gauge == GAUGE_SUBMITTED)
        return job_is_over(job) ? 0 : (double)job_task_count(job);
    if (!job_is_active(job))
        return 0;
    if (gauge == GAUGE_RUNNING)
        return 1;
    if (gauge == GAUGE_HELD || held_by(job, tres) == 0)
        return held_by(job, tres);
    return held_by(job, tres) * minutes_left(job, search->wait->scene->now_ms / SECOND_MS);
}

static int compare_users(const void *left, const void *right)
{
    const struct user *a = left;
    const struct user *b = right;
    const double first = isnan(a->amount) ? 0 : a->amount;
    const double second = isnan(b->amount) ? 0 : b->amount;

    return first != second ? (first < second) - (first > second)
                           : compare64(a->queued->run->job.job_id, b->queued->run->job.job_id);
}

/* Those that use the most come first. */
static struct users find_users(const struct search *search, const struct quota *quota)
{
    const struct rule *rule = search->breach.rule;
    struct users users = { 0 };

    if (rule->scope == SCOPE_JOB || rule->gauge == GAUGE_SPENT_WALL)
        return users;
    vec_each (queued, &search->wait->scene->cluster.queue) {
        const double amount = amount_of(search, &queued->run->job, quota->tres);

        if (amount != 0 && counts_against(search, quota, &queued->run->job))
            *vec_push(&users) = (struct user){ queued, amount };
    }
    vec_sort(&users, compare_users);
    return users;
}

/* A hub's queue is newer than its copy of Slurm's counts. But jobs that share a node count it once,
 * and the queue does not show what past jobs have spent. */
static double used_of(const struct search *search, const struct quota *quota,
                      const struct users *users)
{
    const struct scene *scene = search->wait->scene;
    const enum gauge gauge = search->breach.rule->gauge;
    double sum = 0;

    if (search->breach.rule->scope == SCOPE_JOB)
        return NAN;
    vec_each (user, users)
        sum += user->amount;
    if (briefing_freshness(scene->briefing, SNAPSHOT_QUOTAS)->time_ms < scene->cluster.time_ms &&
        gauge != GAUGE_SPENT && gauge != GAUGE_SPENT_WALL && !isnan(sum) &&
        !text_equal(quota->tres, "node") && !scene_is_withheld(scene, "jobs") &&
        (!*quota->qos || !scene_is_private(scene, "partitions")))
        return round(sum);
    return quota->used >= 0 ? (double)quota->used : NAN;
}

static double asked_of(const struct search *search, const struct quota *quota)
{
    const struct job *job = search->wait->job;
    const double minutes = job->time_limit_s == JOB_UNLIMITED ? INFINITY : minutes_left(job, 0);
    double amount = quota_amount(search->wait->bid ? search->wait->bid->tres : "", quota->tres);

    /* The list has what was typed; Slurm has since worked out how many nodes that takes. */
    if (text_equal(quota->tres, "node") && search->wait->bid)
        amount = fmax(amount, (double)fit_least_nodes(job, search->wait->bid));
    else if (text_list_has("cpu,node,gres/gpu", quota->tres))
        amount = fmax(amount, held_by(job, quota->tres));
    switch (search->breach.rule->gauge) {
    case GAUGE_RUNNING:
    case GAUGE_SUBMITTED:
        return 1;
    case GAUGE_SPENT_WALL:
    case GAUGE_JOB_WALL:
        return minutes;
    case GAUGE_TO_RUN:
    case GAUGE_SPENT:
    case GAUGE_JOB_MINUTES:
        return amount > 0 ? amount * minutes : 0;
    case GAUGE_JOB_NODE:
        return amount / (double)max64(job->node_count, 1);
    default:
        return amount;
    }
}

/* Unless limits are enforced as "safe", a job may start on the last minute of a budget. */
static bool is_broken(const struct search *search, double limit, double used, double asked)
{
    const struct rule *rule = search->breach.rule;
    const char *enforced =
        snapshot_parameter(&search->wait->scene->briefing->lists, "AccountingStorageEnforce");

    if (rule->gauge == GAUGE_JOB_LEAST)
        return asked < limit;
    if (rule->scope == SCOPE_JOB)
        return asked > limit;
    if (rule->gauge == GAUGE_SPENT || rule->gauge == GAUGE_SPENT_WALL)
        return asked > 0 &&
               (used >= limit || (enforced && strstr(enforced, "safe") && used + asked > limit));
    return asked > limit || (asked > 0 && used + asked > limit);
}

static void put_users(json_t *item, const struct users *users)
{
    json_t *jobs = json_put_array(item, "jobs");
    int64_t count = 0;

    vec_each (user, users) {
        json_t *job;

        if (!user->queued->is_visible || count++ >= WAIT_JOBS_SHOWN)
            continue;
        job = json_append_object(jobs);
        wait_put_job(job, &user->queued->run->job);
        json_put_measure(job, "amount", round(user->amount));
    }
    json_put_int(item, "job_count", count);
}

static void put_owner(const struct search *search, const struct quota *quota, const char *partition,
                      json_t *item)
{
    const struct job *job = search->wait->job;
    const enum scope scope = search->breach.rule->scope;
    const bool by_partition = *quota->qos && !text_equal(quota->qos, job->qos);

    json_put_text(item, "owner",
                  by_partition   ? "partition_qos"
                  : *quota->qos  ? "qos"
                  : *quota->user ? "user"
                                 : "account");
    json_put_text(item, "qos", quota->qos);
    json_put_text(item, "partition", by_partition ? partition : quota->partition);
    json_put_text(item, "account",
                  *quota->qos && scope == SCOPE_ACCOUNT ? job->account : quota->account);
    json_put_text(item, "user", *quota->qos && scope == SCOPE_USER ? job->user : quota->user);
}

/* Slurm shows every QOS to everybody. */
static bool may_see(const struct search *search, const struct quota *quota)
{
    const struct scene *scene = search->wait->scene;

    return *quota->qos || !scene_is_private(scene, "usage") ||
           (*quota->user && text_equal(quota->user, scene->viewer.user)) ||
           text_list_has(scene->viewer.coordinates, quota->account);
}

static void consider(struct search *search, const struct quota *quota, const char *partition)
{
    const struct rule *rule = search->breach.rule;
    const struct label key = wait_key(quota - search->wait->scene->briefing->lists.quotas.items);
    const double asked = asked_of(search, quota);
    struct users users;
    double used;

    if (map_get(&search->named, key.text) || !may_see(search, quota))
        return;
    map_put(&search->named, key.text, search);
    users = find_users(search, quota);
    used = used_of(search, quota, &users);
    if (is_broken(search, (double)quota->limit, used, asked)) {
        json_t *item = json_append_object(search->found);

        json_put_text(item, "name", rule->name);
        json_put_text(item, "tres", quota->tres);
        put_owner(search, quota, partition, item);
        json_put_int(item, "limit", quota->limit);
        json_put_measure(item, "used", used);
        json_put_measure(item, "requested", isinf(asked) ? NAN : asked);
        json_put_bool(item, "too_big",
                      rule->gauge != GAUGE_JOB_LEAST && asked > (double)quota->limit);
        put_users(item, &users);
    }
    vec_free(&users);
}

/* Slurm shows a QOS's limits for each user or account only once it has had a job of one. So in a
 * copy from before this job, the QOS that comes first may seem to set none. */
static bool precedence_is_unsure(const struct search *search, const char *partition)
{
    const struct wait *wait = search->wait;
    const char *other = wait_qos_of_partition(wait, partition);
    const int64_t read_ms = briefing_freshness(wait->scene->briefing, SNAPSHOT_QUOTAS)->time_ms;
    const enum scope scope = search->breach.rule->scope;

    return (scope == SCOPE_USER || scope == SCOPE_ACCOUNT) && *other &&
           !text_equal(other, wait->job->qos) && read_ms < wait->scene->cluster.time_ms &&
           read_ms / SECOND_MS <= wait->job->submit_s;
}

static void search_qos(struct search *search, const char *partition)
{
    const struct wait *wait = search->wait;

    if (precedence_is_unsure(search, partition))
        return;
    vec_each (quota, &wait->scene->briefing->lists.quotas) {
        if (is_of_kind(search, quota) && wait_qos_governs(wait, quota, partition))
            consider(search, wait_qos_limit(wait, quota->qos, quota->name, quota->tres), partition);
    }
}

/* A QOS's limit takes the place of an association's of the same kind. */
static bool is_overridden(const struct search *search, const struct quota *quota,
                          const char *partition)
{
    const struct wait *wait = search->wait;
    char *name =
        xasprintf("%s%s", quota->name, search->breach.rule->scope == SCOPE_USER ? "PU" : "");
    const bool found =
        wait_qos_limit(wait, wait->job->qos, name, quota->tres) ||
        wait_qos_limit(wait, wait_qos_of_partition(wait, partition), name, quota->tres);

    free(name);
    return found;
}

/* From the user's association up. The Max limits have been handed down to the user's already. */
static void search_associations(struct search *search, const char *partition)
{
    const struct job *job = search->wait->job;
    const char *place = map_get(&search->own_places, partition) ? partition : "";
    const char *account = job->account;
    const int levels = search->breach.rule->scope == SCOPE_GROUP ? MOST_DEPTH : 1;

    for (int level = 0; level < levels && account; level++) {
        vec_each (quota, &search->wait->scene->briefing->lists.quotas) {
            if (!*quota->qos && text_equal(quota->account, account) &&
                text_equal(quota->user, level ? "" : job->user) &&
                text_equal(quota->partition, level ? "" : place) && is_of_kind(search, quota) &&
                !is_overridden(search, quota, partition))
                consider(search, quota, partition);
        }
        /* Slurm shows no parent of an account that it keeps from the viewer. */
        if (level && scene_is_private(search->wait->scene, "usage") &&
            !text_list_has(search->wait->scene->viewer.coordinates, account))
            break;
        account = level ? map_get(&search->parents, account) : account;
    }
}

/* Mends the advice, and says what is missing. */
static void conclude(const struct search *search)
{
    const struct wait *wait = search->wait;
    const struct briefing *briefing = wait->scene->briefing;
    const struct freshness *freshness = briefing_freshness(briefing, SNAPSHOT_QUOTAS);
    const bool qos_is_hidden =
        freshness->time_ms && search->breach.is_of_qos && !wait->partitions.count;
    const json_t *item;
    bool is_shared = false;
    size_t i;

    json_array_foreach (search->found, i, item) {
        is_shared = is_shared || !text_equal(json_text_at(item, "user"), wait->scene->viewer.user);
        if (json_is_true(json_at(item, "too_big")) && search->breach.rule->scope != SCOPE_JOB)
            json_put_text(json_at(wait->answer, "reason"), "advice",
                          "ask for less: it is over the limit by itself, so waiting will not help");
    }
    if (is_shared && search->breach.rule->scope != SCOPE_JOB && wait_may_lack(wait->scene, "jobs"))
        wait_note(wait, "Other people's jobs may use this limit too: Slurm keeps them private.");
    if (qos_is_hidden)
        wait_note(wait, "A limit of its partition's QOS may hold instead: Slurm does not show the "
                        "partition.");
    if (json_array_size(search->found) || qos_is_hidden)
        return;
    if (!freshness->time_ms)
        wait_note(wait, "Slurm's limits have not been read%s%s.",
                  *freshness->problem.message ? ": " : " yet", freshness->problem.message);
    else if (!search->breach.is_of_qos && wait_may_lack(wait->scene, "usage"))
        wait_note(wait, "The limit may be an account's, which Slurm keeps private here.");
    else
        wait_note(wait,
                  "No %s limit is broken by the figures at hand. They may have just changed, "
                  "or Slurm may count more for the job than it asks for.",
                  search->breach.rule->name);
}

static void search_all(struct search *search)
{
    struct strings partitions = { 0 };

    strings_split(&partitions, search->wait->job->partition, ",");
    vec_each (partition, &partitions) {
        if (search->breach.is_of_qos)
            search_qos(search, *partition);
        else
            search_associations(search, *partition);
    }
    strings_free(&partitions);
}

/* Slurm checks most limits only once it has found nodes, and until then gives another reason. With
 * several partitions, a limit may hold in only one. */
static void warn_of_limits(struct search *search)
{
    static const char *const codes[] = {
        "AssocGrpGRES",        "AssocGrpCpuLimit",  "AssocGrpMemLimit",  "QOSGrpGRES",
        "QOSGrpCpuLimit",      "QOSGrpMemLimit",    "QOSMaxGRESPerUser", "QOSMaxCpuPerUserLimit",
        "QOSMaxMemoryPerUser", "MaxGRESPerAccount", "MaxCpuPerAccount",  "MaxMemoryPerAccount",
    };
    const struct wait *wait = search->wait;
    const char *enforced =
        snapshot_parameter(&wait->scene->briefing->lists, "AccountingStorageEnforce");
    const json_t *item;
    size_t i;

    if (!enforced || !text_lists_meet(enforced, "limits,safe,all") ||
        strchr(wait->job->partition, ',') || !wait->partitions.count ||
        !text_list_has("Priority,Resources,ReqNodeNotAvail", wait->job->reason))
        return;
    search->found = json_array();
    for (i = 0; i < COUNT_OF(codes); i++) {
        if (reason_breach(codes[i], &search->breach))
            search_all(search);
    }
    json_array_foreach (search->found, i, item) {
        const char *owner = json_text_at(item, "owner");
        const char *key = *json_text_at(item, "qos") ? "qos" : owner;

        wait_note(wait, "Even with free nodes it would now be over the %s limit on %s of %s %s.",
                  json_text_at(item, "name"), json_text_at(item, "tres"),
                  text_equal(key, "qos") ? "QOS" : key, json_text_at(item, key));
    }
    json_decref(search->found);
}

void wait_put_quotas(const struct wait *wait)
{
    const struct job *job = wait->job;
    struct search search = { wait, .found = json_put_array(wait->answer, "quotas") };

    vec_each (quota, &wait->scene->briefing->lists.quotas) {
        if (!text_equal(quota->name, QUOTA_ASSOCIATION))
            continue;
        if (!*quota->user && *quota->parent)
            map_put(&search.parents, quota->account, quota->parent);
        else if (text_equal(quota->user, job->user) && text_equal(quota->account, job->account))
            map_put(&search.own_places, quota->partition, quota);
    }
    if (reason_breach(job->reason, &search.breach)) {
        search_all(&search);
        conclude(&search);
    } else {
        warn_of_limits(&search);
    }
    map_free(&search.parents, NULL);
    map_free(&search.own_places, NULL);
    map_free(&search.named, NULL);
}
