#include "diagnose/offender.h"

#include <math.h>

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

#define LEAST_FAILURES 3

/* So many jobs must have ended elsewhere before anything can be said of them. */
#define LEAST_ELSEWHERE 3

/* The chance, over all nodes, of so many failures by bad luck. */
#define CHANCE 0.02

/* Of each node's unrelated jobs, the latest are looked at. */
#define MOST_WITNESSES 50
#define MOST_NAMED 5

struct count {
    double ended, failed;
};

/* The jobs that ended on one node, the latest first. */
struct history {
    VEC_MEMBERS(const struct job *);
};

struct survey {
    struct count all;
    struct map by_user; /* of struct count */
    struct map by_node; /* of struct history */
    struct strings nodes;
};

static bool has_failed(const struct job *job)
{
    return text_list_has("FAILED,NODE_FAIL,BOOT_FAIL", job->state);
}

/* A job that was cancelled, or ran out of memory, says nothing of its node. */
static bool is_telling(const struct job *job)
{
    return job->start_s && (has_failed(job) || text_list_has("COMPLETED,TIMEOUT", job->state));
}

/* Tasks of one array, or runs of one script. */
static bool are_related(const struct job *a, const struct job *b)
{
    return text_equal(a->user, b->user) &&
           ((a->array_id && a->array_id == b->array_id) || (a->het_id && a->het_id == b->het_id) ||
            text_equal_but_for_numbers(a->name, b->name));
}

static void count_job(struct count *count, const struct job *job, double amount)
{
    count->ended += amount;
    count->failed += has_failed(job) ? amount : 0;
}

static void survey_job(struct survey *survey, const struct job *job)
{
    struct strings names = { 0 };
    struct error ignored;

    if (!map_get(&survey->by_user, job->user))
        map_put(&survey->by_user, job->user, xcalloc(1, sizeof(struct count)));
    count_job(map_get(&survey->by_user, job->user), job, 1);
    count_job(&survey->all, job, 1);
    hostlist_expand(job->nodes, &names, &ignored);
    vec_each (name, &names) {
        struct history *history = map_get(&survey->by_node, *name);

        if (!history) {
            history = xcalloc(1, sizeof(*history));
            map_put(&survey->by_node, *name, history);
            strings_add(&survey->nodes, *name);
        }
        *vec_push(history) = job;
    }
    strings_free(&names);
}

/* What became of the jobs on other nodes: of one user's, or with NULL of everyone's. */
static struct count count_elsewhere(const struct survey *survey, const struct history *history,
                                    const char *user)
{
    struct count count = user ? *(struct count *)map_get(&survey->by_user, user) : survey->all;

    vec_each (job, history) {
        if (!user || text_equal((*job)->user, user))
            count_job(&count, *job, -1);
    }
    return count;
}

/* The latest of each set of related jobs, but for those of users whose jobs fail elsewhere too. */
static void find_witnesses(const struct survey *survey, const struct history *history,
                           struct history *witnesses)
{
    struct history seen = { 0 };

    for (size_t i = 0; i < history->count && seen.count < MOST_WITNESSES; i++) {
        const struct job *job = history->items[i];
        bool is_new = true;
        struct count own;

        vec_each (other, &seen)
            is_new = is_new && !are_related(job, *other);
        if (!is_new)
            continue;
        *vec_push(&seen) = job;
        own = count_elsewhere(survey, history, job->user);
        if (!has_failed(job) || 4 * own.failed <= own.ended)
            *vec_push(witnesses) = job;
    }
    vec_free(&seen);
}

/* Of at least so many failures, if each job fails at this rate. */
static double chance_of(struct count count, double rate)
{
    double chance = 0;

    for (int failed = (int)count.failed; failed <= (int)count.ended; failed++)
        chance +=
            exp(lgamma(count.ended + 1) - lgamma(failed + 1) - lgamma(count.ended - failed + 1) +
                failed * log(rate) + (count.ended - failed) * log1p(-rate));
    return chance;
}

static size_t count_users(const struct history *failures)
{
    struct map users = { 0 };
    size_t count;

    vec_each (job, failures)
        map_put(&users, (*job)->user, (*job)->user);
    count = users.count;
    map_free(&users, NULL);
    return count;
}

static void word(struct finding *finding, const char *node, const struct history *failures,
                 struct count here, struct count elsewhere)
{
    const size_t users = count_users(failures);

    strings_add(&finding->nodes, node);
    buf_printf(&finding->evidence,
               "%.0f of the last %.0f unrelated jobs on %s failed, of %zu user%s (", here.failed,
               here.ended, node, users, users == 1 ? "" : "s");
    for (size_t i = 0; i < failures->count && i < MOST_NAMED; i++)
        buf_printf(&finding->evidence, "%s%s", i ? ", " : "", name_of_job(failures->items[i]).text);
    buf_printf(&finding->evidence, "%s); on other nodes %.0f of %.0f jobs failed",
               failures->count > MOST_NAMED ? ", ..." : "", elsewhere.failed, elsewhere.ended);
    buf_printf(&finding->advice,
               "drain the node and test it; start with 'sweat events --node %s' and those jobs' "
               "output",
               node);
}

static void judge_node(const struct survey *survey, const char *node, struct findings *findings)
{
    const struct history *history = map_get(&survey->by_node, node);
    const struct count elsewhere = count_elsewhere(survey, history, NULL);
    /* Never 0 or 1: a few jobs cannot show that. */
    const double rate = (elsewhere.failed + 0.5) / (elsewhere.ended + 1);
    double least_chance = CHANCE / (double)survey->nodes.count;
    struct history witnesses = { 0 };
    struct history failures = { 0 };
    struct count latest = { 0 };
    struct count worst = { 0 };

    if (elsewhere.ended >= LEAST_ELSEWHERE)
        find_witnesses(survey, history, &witnesses);
    /* The trouble may have begun at any of them. */
    vec_each (job, &witnesses) {
        count_job(&latest, *job, 1);
        if (!has_failed(*job))
            continue;
        *vec_push(&failures) = *job;
        if (latest.failed < LEAST_FAILURES || 2 * latest.failed <= latest.ended ||
            chance_of(latest, rate) >= least_chance ||
            (count_users(&failures) == 1 &&
             count_elsewhere(survey, history, (*job)->user).ended < LEAST_ELSEWHERE))
            continue;
        worst = latest;
        least_chance = chance_of(latest, rate);
    }
    failures.count = (size_t)worst.failed;
    if (failures.items && failures.count)
        word(findings_add(findings, FINDING_REPEAT_OFFENDER,
                          (struct span){ (*vec_last(&failures))->end_s * SECOND_MS,
                                         failures.items[0]->end_s * SECOND_MS }),
             node, &failures, worst, elsewhere);
    vec_free(&witnesses);
    vec_free(&failures);
}

static int compare_ends(const void *left, const void *right)
{
    const struct job *a = left;
    const struct job *b = right;

    return a->end_s != b->end_s ? compare64(b->end_s, a->end_s) : compare64(b->job_id, a->job_id);
}

static void free_history(void *history)
{
    vec_free((struct history *)history);
    free(history);
}

void offender_findings(struct jobs *ended, struct findings *findings)
{
    struct survey survey = { 0 };

    vec_sort(ended, compare_ends);
    vec_each (job, ended) {
        if (is_telling(job))
            survey_job(&survey, job);
    }
    vec_each (node, &survey.nodes)
        judge_node(&survey, *node, findings);
    map_free(&survey.by_user, free);
    map_free(&survey.by_node, free_history);
    strings_free(&survey.nodes);
}
