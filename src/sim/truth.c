#include "sim/truth.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

/* A condition of the cluster must be found if it lasts this long, and must not if it is this brief.
 * Between the two, either answer will do. */
#define LASTING_S (90 * MINUTE_S)
#define PASSING_S (5 * MINUTE_S)

/* Likewise for the share of the GPUs in use. */
#define LOW_USE 0.25
#define FAIR_USE 0.6

#define MANY_FAILURES 5

/* The state startup is defined to end then. */
#define STARTUP_AT_MOST_S (10 * MINUTE_S)

enum condition {
    NO_JOBS,
    JOBS_WAIT,
    USE_IS_LOW,
    USE_IS_UNDER_FAIR,
    CONDITION_COUNT
};

static const char *const condition_kinds[CONDITION_COUNT] = { "idle_cluster", "backlog",
                                                              "spare_capacity", "spare_capacity" };

struct truth {
    char *path;
    FILE *file;
    bool has_jobs;
    struct buf findings;
    int64_t since_s[CONDITION_COUNT]; /* 0 while it does not hold */
};

struct truth *truth_open(const char *path, int64_t seed, int64_t start_s, struct error *err)
{
    FILE *file = fopen(path, "we");
    struct truth *truth;

    if (!file) {
        error_format(err, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    truth = xcalloc(1, sizeof(*truth));
    truth->path = xstrdup(path);
    truth->file = file;
    fprintf(file,
            "{\"simulated\": true, \"seed\": %" PRId64 ", \"start\": %" PRId64 ", \"jobs\": [",
            seed, start_s);
    return truth;
}

/* seat is NULL unless it is about one node. */
static json_t *finding_json(const char *kind, const struct seat *seat, int64_t from_s, int64_t to_s,
                            bool is_required)
{
    json_t *item = json_object();

    json_put_text(item, "kind", kind);
    json_put_text(item, "node", seat ? seat->machine->node.name : NULL);
    json_put_int(item, "start", from_s);
    json_put_int(item, "end", to_s);
    json_put_bool(item, "required", is_required);
    return item;
}

void truth_add_fault(struct truth *truth, const char *kind, const struct seat *seat, int64_t from_s,
                     int64_t to_s, bool is_required)
{
    json_t *item;

    if (!truth)
        return;
    item = finding_json(kind, seat, from_s, to_s, is_required);
    buf_puts(&truth->findings, truth->findings.length ? ",\n" : "\n");
    json_write(&truth->findings, item, 0);
    json_decref(item);
}

static void put_parameters(json_t *item, const struct script *script)
{
#define PUT(member) json_put_measure(item, #member, (double)script->member)
    PUT(nodes), PUT(gpus), PUT(cpus), PUT(ram_gib);
    PUT(length_s), PUT(startup_s), PUT(onset_s), PUT(spell_s), PUT(period_s), PUT(pause_s);
    PUT(util), PUT(noise), PUT(drive), PUT(mem_activity), PUT(sm), PUT(tensor), PUT(memory);
    PUT(traffic), PUT(cpu_share), PUT(resting_cpus), PUT(ram_share);
    PUT(tcp_rate), PUT(rdma_rate), PUT(nfs_rate), PUT(disk_rate);
    PUT(nfs_latency_ms), PUT(disk_wait_ms);
    PUT(variant), PUT(odd_rank), PUT(xid), PUT(severity);
#undef PUT
}

static void add_findings(json_t *list, const struct task *task, const char *kinds, int64_t until_s,
                         bool is_required)
{
    const struct script *script = &task->script;
    struct strings names = { 0 };

    strings_split(&names, kinds, ",");
    vec_each (name, &names)
        json_array_append_new(list, finding_json(*name, task->seats.items[script->odd_rank],
                                                 task->job.start_s, until_s, is_required));
    strings_free(&names);
}

static void put_findings(json_t *list, const struct task *task, int64_t until_s)
{
    const struct pattern *pattern = task->script.pattern;
    const bool has_lasted =
        pattern->traits & TRAIT_STRANDS && until_s - task->job.start_s >= LASTING_S;

    add_findings(list, task, pattern->findings, until_s, until_s == task->stop_s || has_lasted);
    add_findings(list, task, pattern->allowed, until_s, false);
    /* Heat has its consequences, whatever the pattern. */
    if (task->hot_s)
        add_findings(list, task, "cooling,throttled,straggler", until_s, false);
}

void truth_count(const struct seat *seat, int64_t now_s, bool is_unheard)
{
    struct task *task = seat->task;
    const struct script *script = &task->script;
    const int64_t age_s = now_s - task->job.start_s;

    task->hot_s += seat->card.slowed_s[SLOWDOWN_THERMAL];
    if (script_has(script, TRAIT_SUSPENDED) && script_in_spell(script, age_s))
        task->state_s[STATE_SUSPENDED] += STEP_S;
    else if (is_unheard)
        task->state_s[STATE_UNKNOWN] += STEP_S;
    else if (now_s < seat->lost_until_s)
        task->state_s[STATE_DOWN] += STEP_S;
    else if (age_s < min64(script->startup_s, STARTUP_AT_MOST_S))
        *(script_is_loading(script, age_s) ? &task->loading_s : &task->state_s[STATE_STARTUP]) +=
            STEP_S;
}

/* The least and the most. */
static void put_seconds(json_t *item, const struct task *task)
{
    static const enum state states[] = { STATE_STARTUP, STATE_SUSPENDED, STATE_UNKNOWN,
                                         STATE_DOWN };

    for (const enum state *state = states; state < states + COUNT_OF(states); state++) {
        json_t *range = json_put_array(item, state_name(*state));
        const int64_t least_s = task->state_s[*state];

        json_array_append_new(range, json_integer(least_s));
        json_array_append_new(
            range, json_integer(least_s + (*state == STATE_STARTUP ? task->loading_s : 0)));
    }
}

static json_t *job_json(const struct task *task, int64_t until_s)
{
    const struct script *script = &task->script;
    json_t *item = json_object();
    json_t *verdicts;

    json_put_text(item, "id", name_of_job(&task->job).text);
    json_put_text(item, "run", name_of_run(&task->job).text);
    json_put_text(item, "pattern", script->pattern->name);
    json_put_text(item, "gpu_type", task->job.gpu_type);
    json_put_text(item, "nodes", task->job.nodes);
    json_put_int(item, "start", task->job.start_s);
    json_put_int_if(item, "end", task->job.end_s, task->job.end_s);
    json_put_bool(item, "complete", until_s == task->stop_s);
    json_put_bool(item, "healthy", script_has(script, TRAIT_HEALTHY));
    verdicts = json_put_array(item, "verdicts");
    if (script->state != STATE_UNKNOWN)
        json_array_append_new(verdicts, json_text(state_name(script->state)));
    for (enum state state = 0; state < STATE_COUNT; state++) {
        if (script->also >> state & 1)
            json_array_append_new(verdicts, json_text(state_name(state)));
    }
    put_seconds(json_put_object(item, "seconds"), task);
    put_findings(json_put_array(item, "findings"), task, until_s);
    put_parameters(json_put_object(item, "parameters"), script);
    return item;
}

void truth_add_job(struct truth *truth, const struct task *task, int64_t until_s)
{
    struct buf text = { 0 };
    json_t *item;

    if (!truth || !task->job.start_s)
        return;
    item = job_json(task, until_s);
    json_write(&text, item, 0);
    fprintf(truth->file, "%s\n%s", truth->has_jobs ? "," : "", text.data);
    truth->has_jobs = true;
    json_decref(item);
    buf_free(&text);
}

void truth_add_failures(struct truth *truth, const struct task *task, int64_t until_s)
{
    if (task->failures && !script_has(&task->script, TRAIT_SAME_OWNER))
        truth_add_fault(truth, "repeat_offender", task->seats.items[0], task->first_failure_s,
                        until_s, task->failures >= MANY_FAILURES);
}

static void follow(struct truth *truth, enum condition condition, bool holds, int64_t now_s)
{
    const int64_t since_s = truth->since_s[condition];

    if (since_s && !holds && now_s - since_s > PASSING_S)
        truth_add_fault(truth, condition_kinds[condition], NULL, since_s, now_s,
                        condition != USE_IS_UNDER_FAIR && now_s - since_s >= LASTING_S);
    truth->since_s[condition] = !holds ? 0 : since_s ? since_s : now_s;
}

void truth_watch(struct truth *truth, const struct cluster *cluster)
{
    double use = 0;
    bool any_waits = false;
    bool any_pending = false;

    if (!truth)
        return;
    for (int64_t i = 0; i < cluster->pool_count; i++) {
        use += (double)cluster->pools[i].gpus_in_use;
        any_waits |= cluster->pools[i].waiting > 0;
    }
    use /= (double)(cluster->machine_count * cluster->node_gpus);
    vec_each (task, &cluster->tasks)
        any_pending |= !(*task)->job.start_s && !(*task)->job.end_s;
    follow(truth, NO_JOBS, use <= 0 && !any_pending, cluster->now_s);
    follow(truth, JOBS_WAIT, any_waits, cluster->now_s);
    follow(truth, USE_IS_LOW, use > 0 && use <= LOW_USE && !any_pending, cluster->now_s);
    follow(truth, USE_IS_UNDER_FAIR, use < FAIR_USE && !any_waits, cluster->now_s);
}

int truth_close(struct truth *truth, const struct cluster *cluster, struct error *err)
{
    bool failed;

    if (!truth)
        return 0;
    vec_each (task, &cluster->tasks) {
        if (!(*task)->job.end_s)
            truth_add_job(truth, *task, cluster->now_s);
        if (!(*task)->job.end_s || (*task)->to_come)
            truth_add_failures(truth, *task, cluster->now_s);
    }
    for (enum condition condition = 0; condition < CONDITION_COUNT; condition++)
        follow(truth, condition, false, cluster->now_s);
    fprintf(truth->file, "\n], \"findings\": [%s\n], \"end\": %" PRId64 "}\n",
            buf_text(&truth->findings), cluster->now_s);
    failed = ferror(truth->file);
    failed |= fclose(truth->file) != 0;
    if (failed)
        error_format(err, "cannot write %s: %s", truth->path, strerror(errno));
    buf_free(&truth->findings);
    free(truth->path);
    free(truth);
    return failed ? -1 : 0;
}
