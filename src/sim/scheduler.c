#include "sim/scheduler.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "sim/shares.h"
#include "sim/truth.h"

#define ARRAY_AT_ONCE 3

/* Once the first in line has waited this long, nobody overtakes it. */
#define BACKFILL_FOR_S (10 * MINUTE_S)

/* Slurm knows nothing of stray processes. Keeping jobs off them keeps each job's truth its own. */
static bool is_free(const struct seat *seat, int64_t now_s)
{
    return !seat->task && now_s >= seat->stray_until_s;
}

static bool fits(const struct machine *machine, const struct script *script, int64_t now_s)
{
    const struct node *node = &machine->node;
    int64_t free_gpus = 0;

    if (now_s < machine->drained_until_s || node->cpus_allocated + script->cpus > node->cpu_count ||
        node->memory_allocated_bytes + script->ram_gib * (int64_t)GIB > node->memory_bytes)
        return false;
    for (int64_t i = 0; i < node->gpu_count; i++)
        free_gpus += is_free(&machine->seats[i], now_s);
    return free_gpus >= script->gpus;
}

bool scheduler_has_room(const struct cluster *cluster, const struct pool *pool,
                        const struct script *script)
{
    int64_t found = 0;

    for (int64_t i = 0; i < pool->machine_count && found < script->nodes; i++)
        found += fits(&pool->machines[i], script, cluster->now_s);
    return found == script->nodes;
}

static void set_owner(struct job *job, int64_t user)
{
    free(job->user);
    job->user = shares_user_name(user);
    job->uid = CLUSTER_FIRST_UID + user;
    xreplace(&job->account, shares_account_of(user));
}

static struct task *add_task(struct cluster *cluster, struct pool *pool,
                             const struct script *script, const struct order *order, int64_t user)
{
    struct task *task = xcalloc(1, sizeof(*task));

    *task = (struct task){ .script = *script, .pool = pool, .order = *order };
    task->give_up_s = INT64_MAX;
    task->job = (struct job){
        .cluster = xstrdup(CLUSTER_NAME),
        .job_id = cluster->next_job_id++,
        .submit_s = cluster->now_s,
        .state = xstrdup("PENDING"),
        .reason = xstrdup("Priority"),
        .name = xasprintf("sim-%s", script->pattern->name),
        .partition = xstrdup(pool->partition.name),
        .qos = xstrdup("normal"),
        .node_count = script->nodes,
        .cpu_count = script->nodes * script->cpus,
        .gpu_count = script->nodes * script->gpus,
        .gpu_type = xstrdup(pool->type->name),
        .time_limit_s = round_up(script->length_s + HOUR_S / 2, 2 * HOUR_S),
        .exit_code = -1,
        .memory_bytes = script->nodes * script->ram_gib * (int64_t)GIB,
        .is_interactive = script_has(script, TRAIT_INTERACTIVE),
    };
    job_fill(&task->job);
    set_owner(&task->job, user);
    *vec_push(&cluster->tasks) = task;
    return task;
}

static void take_node(struct task *task, struct machine *machine, int64_t now_s)
{
    const size_t wanted = task->seats.count + (size_t)task->script.gpus;

    machine->node.cpus_allocated += task->script.cpus;
    machine->node.memory_allocated_bytes += task->script.ram_gib * (int64_t)GIB;
    for (struct seat *seat = machine->seats; task->seats.count < wanted; seat++) {
        if (!is_free(seat, now_s))
            continue;
        seat->task = task;
        seat->rank = (int64_t)task->seats.count;
        *vec_push(&task->seats) = seat;
        job_hold(&task->job, machine->node.name, seat - machine->seats, 1);
    }
}

/* There must be room, from that machine on. */
static void start(struct cluster *cluster, struct task *task, struct machine *machine)
{
    struct job *job = &task->job;
    struct buf nodes = { 0 };

    for (; (int64_t)task->seats.count < job->gpu_count; machine++) {
        if (fits(machine, &task->script, cluster->now_s)) {
            take_node(task, machine, cluster->now_s);
            buf_join(&nodes, ",", machine->node.name);
        }
    }
    free(job->nodes);
    job->nodes = buf_take(&nodes);
    xreplace(&job->state, "RUNNING");
    xreplace(&job->reason, "");
    job->start_s = cluster->now_s + dice_int(&cluster->dice, 0, STEP_S - 1);
    task->stop_s = job->start_s + task->script.length_s;
    task->pool->gpus_in_use += job->gpu_count;
}

/* Splits a task off the record of those that wait. The last one takes that record's place, as in
 * Slurm, and the second is the odd one out. */
static void start_array_task(struct cluster *cluster, struct task *array)
{
    const int64_t number = array->next_task++;
    struct script script = array->script;
    struct task *task = array;

    if (number == 1) {
        script = script_draw(pattern_named("slow_nfs"), &array->order, &cluster->dice);
        script.cpus = array->script.cpus;
        script.ram_gib = array->script.ram_gib;
        script.resting_cpus = (double)script.cpus * script.cpu_share;
    }
    script.seed = dice_bits(&cluster->dice);
    if (--array->to_come) {
        task = add_task(cluster, array->pool, &script, &array->order,
                        array->job.uid - CLUSTER_FIRST_UID);
        task->job.submit_s = array->job.submit_s;
        task->job.array_id = array->job.array_id;
        xreplace(&task->job.name, array->job.name);
        task->array = array;
        array->running_tasks++;
    }
    task->job.array_task = number;
    free(array->job.array_waiting);
    array->job.array_waiting = array->to_come ? xasprintf("%" PRId64 "-%" PRId64 "%%%d", number + 1,
                                                          number + array->to_come, ARRAY_AT_ONCE)
                                              : xstrdup("");
    start(cluster, task, task->pool->machines);
}

/* Starts what it can of a pending job, and counts it if it is left waiting for GPUs. */
static void consider(struct cluster *cluster, struct task *task, bool may_start)
{
    struct job *job = &task->job;

    while (may_start && job_is_pending(job) && task->running_tasks < ARRAY_AT_ONCE &&
           scheduler_has_room(cluster, task->pool, &task->script)) {
        if (job->array_id)
            start_array_task(cluster, task);
        else
            start(cluster, task, task->pool->machines);
    }
    if (job_is_pending(job))
        xreplace(&job->reason, task->running_tasks >= ARRAY_AT_ONCE ? "JobArrayTaskLimit"
                               : task->pool->waiting++              ? "Priority"
                                                                    : "Resources");
}

/* A limit is no good example unless it is in use: the owner of the job that will run longest. */
static void give_to_a_busy_user(const struct cluster *cluster, struct job *job)
{
    const struct task *last = NULL;

    vec_each (task, &cluster->tasks) {
        if (job_is_active(&(*task)->job) && (!last || (*task)->stop_s > last->stop_s))
            last = *task;
    }
    if (last)
        set_owner(job, last->job.uid - CLUSTER_FIRST_UID);
}

struct task *scheduler_submit(struct cluster *cluster, struct pool *pool,
                              const struct script *script, const struct order *order,
                              const char *hold)
{
    struct task *task =
        add_task(cluster, pool, script, order, dice_int(&cluster->dice, 0, CLUSTER_USER_COUNT - 1));

    if (script_has(script, TRAIT_FAILS))
        task->to_come = dice_int(&cluster->dice, 4, 7);
    if (script_has(script, TRAIT_ARRAY)) {
        task->to_come = dice_int(&cluster->dice, 5, 9);
        task->order.most_gpus = 1;
        task->job.array_id = task->job.job_id;
        task->job.array_task = -1;
        free(task->job.array_waiting);
        task->job.array_waiting = xasprintf("0-%" PRId64 "%%%d", task->to_come - 1, ARRAY_AT_ONCE);
    }
    task->is_held = hold;
    if (hold && (strstr(hold, "PerUser") || strstr(hold, "Assoc")))
        give_to_a_busy_user(cluster, &task->job);
    if (hold)
        xreplace(&task->job.reason, hold);
    else
        consider(cluster, task, !pool->waiting);
    return task;
}

/* The job after one that failed: the same again, or somebody else's. */
static void follow_failure(struct cluster *cluster, struct task *failed)
{
    struct machine *machine = failed->seats.items[0]->machine;
    const int64_t step = script_has(&failed->script, TRAIT_SAME_OWNER) ? 0 : 7;
    struct script script = failed->script;
    struct task *task;

    if (step)
        script = script_draw(script.pattern, &failed->order, &cluster->dice);
    if (fits(machine, &script, cluster->now_s)) {
        task = add_task(cluster, failed->pool, &script, &failed->order,
                        (failed->job.uid - CLUSTER_FIRST_UID + step) % CLUSTER_USER_COUNT);
        if (step) {
            free(task->job.name);
            task->job.name = xasprintf("sim-%s-%s", script.pattern->name, task->job.user);
        }
        task->to_come = failed->to_come - 1;
        task->first_failure_s = failed->first_failure_s;
        task->failures = failed->failures;
        start(cluster, task, machine);
    } else {
        truth_add_failures(cluster->truth, failed, failed->job.end_s);
    }
    failed->to_come = 0;
}

void scheduler_start_jobs(struct cluster *cluster)
{
    bool is_blocked[CARD_TYPE_COUNT] = { false };

    for (int64_t i = 0; i < cluster->pool_count; i++)
        cluster->pools[i].waiting = 0;
    /* Both loops add tasks. */
    for (size_t i = 0; i < cluster->tasks.count; i++) {
        struct task *task = cluster->tasks.items[i];

        if (task->job.end_s && task->to_come)
            follow_failure(cluster, task);
    }
    for (size_t i = 0; i < cluster->tasks.count; i++) {
        struct task *task = cluster->tasks.items[i];
        bool *blocked = &is_blocked[task->pool - cluster->pools];

        if (task->job.start_s || task->job.end_s || task->is_held)
            continue;
        consider(cluster, task, !*blocked);
        *blocked |= task->pool->waiting && cluster->now_s - task->job.submit_s > BACKFILL_FOR_S;
    }
}

static void release(struct task *task)
{
    vec_each (item, &task->seats) {
        struct seat *seat = *item;

        if (seat->rank % task->script.gpus == 0) {
            seat->machine->node.cpus_allocated -= task->script.cpus;
            seat->machine->node.memory_allocated_bytes -= task->script.ram_gib * (int64_t)GIB;
        }
        seat->task = NULL;
    }
    task->pool->gpus_in_use -= (int64_t)task->seats.count;
    job_drop_holdings(&task->job);
    if (task->array)
        task->array->running_tasks--;
}

static void leave_process(struct cluster *cluster, const struct task *task)
{
    const struct script *script = &task->script;
    struct seat *seat = task->seats.items[script->odd_rank];

    seat->stray_until_s = task->job.end_s + script->spell_s;
    seat->stray_uid = task->job.uid;
    seat->stray = script_load(script, 0, script->length_s);
    if (dice_chance(&cluster->dice, 0.7))
        load_rest(&seat->stray);
    truth_add_fault(cluster->truth, "stray_process", seat, task->job.end_s, seat->stray_until_s,
                    true);
}

static void set_outcome(struct task *task, bool is_cut)
{
    const struct script *script = &task->script;
    const bool fails = !is_cut && script_has(script, TRAIT_FAILS | TRAIT_LOSES_GPU);
    const bool is_cancelled = !task->job.start_s || script->state == STATE_HUNG ||
                              (script->state == STATE_IDLE && script->seed % 2);

    xreplace(&task->job.state, fails ? "FAILED" : is_cancelled ? "CANCELLED" : "COMPLETED");
    xreplace(&task->job.reason, fails ? "NonZeroExitCode" : "");
    task->job.exit_code = fails ? 1 : is_cancelled && task->job.start_s ? 143 : 0;
}

static void end(struct cluster *cluster, struct task *task, int64_t end_s)
{
    const struct script *script = &task->script;
    const bool is_cut = !task->job.start_s || end_s < task->stop_s;

    if (job_is_suspended(&task->job))
        task->job.suspended_s = end_s - task->job.switched_s;
    task->job.end_s = end_s;
    set_outcome(task, is_cut);
    release(task);
    task->to_come = is_cut ? 0 : task->to_come;
    if (!is_cut && script_has(script, TRAIT_STRAY))
        leave_process(cluster, task);
    if (!is_cut && script_has(script, TRAIT_FAILS) && !task->failures++)
        task->first_failure_s = end_s;
    truth_add_job(cluster->truth, task, end_s);
    if (!task->to_come)
        truth_add_failures(cluster->truth, task, end_s);
}

static void follow_suspension(struct task *task, int64_t now_s)
{
    const struct script *script = &task->script;
    struct job *job = &task->job;
    const bool is_due = script_in_spell(script, now_s - job->start_s);

    if (is_due == job_is_suspended(job))
        return;
    xreplace(&job->state, is_due ? "SUSPENDED" : "RUNNING");
    job->suspended_s = is_due ? 0 : script->spell_s;
    job->switched_s = job->start_s + script->onset_s + job->suspended_s;
}

void scheduler_end_jobs(struct cluster *cluster, int64_t forget_s)
{
    size_t kept = 0;

    vec_each (item, &cluster->tasks) {
        struct task *task = *item;
        const int64_t due_s = task->job.start_s ? task->stop_s : task->give_up_s;

        if (!task->job.end_s && due_s <= cluster->now_s)
            end(cluster, task, due_s);
        if (!task->job.end_s && task->job.start_s && script_has(&task->script, TRAIT_SUSPENDED))
            follow_suspension(task, cluster->now_s);
        if (task->job.end_s && task->job.end_s < forget_s && !task->running_tasks)
            task_destroy(task);
        else
            cluster->tasks.items[kept++] = task;
    }
    cluster->tasks.count = kept;
}

void scheduler_clear(struct cluster *cluster)
{
    vec_each (task, &cluster->tasks) {
        if (!(*task)->job.end_s)
            end(cluster, *task, cluster->now_s);
    }
    for (int64_t i = 0; i < cluster->pool_count; i++)
        cluster->pools[i].waiting = 0;
}
