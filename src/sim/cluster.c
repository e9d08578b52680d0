#include "sim/cluster.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "model/codec.h"
#include "sim/bids.h"
#include "sim/quotas.h"
#include "sim/shares.h"

#define FIRST_JOB_ID 1000
#define MAINTENANCE_AHEAD_S (128 * HOUR_S)

static void build_machine(struct cluster *cluster, struct machine *machine, struct pool *pool,
                          int digits)
{
    machine->pool = pool;
    machine->dice.state = dice_bits(&cluster->dice);
    /* Not from the seed: a hub would take a second run's frames for repeats. */
    machine->stream = (int64_t)(number_random() >> 1);
    machine->node = (struct node){
        .name = xasprintf("sim%0*td", digits, machine - cluster->machines + 1),
        .state = xstrdup(""),
        .reason = xstrdup(""),
        .partitions = xstrdup(pool->type->partition),
        .cpu_count = cluster->node_gpus * CPUS_PER_GPU,
        .memory_bytes = cluster->node_gpus * RAM_GIB_PER_GPU * (int64_t)GIB,
        .gpu_count = cluster->node_gpus,
        .gpu_type = xstrdup(pool->type->name),
        .gpus_allocated = xstrdup(""),
    };
    machine->seats = xcalloc(cluster->node_gpus, sizeof(*machine->seats));
    for (int i = 0; i < cluster->node_gpus; i++) {
        machine->seats[i].machine = machine;
        card_init(&machine->seats[i].card, pool->type, i, &cluster->dice);
    }
}

static void add_pool(struct cluster *cluster, const struct card_type *type, int64_t first,
                     int64_t end)
{
    static const int64_t limits_h[CARD_TYPE_COUNT] = { 48, 72, 168, 336 };
    struct pool *pool = &cluster->pools[cluster->pool_count++];
    const int digits = (int)max64(snprintf(NULL, 0, "%" PRId64, cluster->machine_count), 2);

    pool->type = type;
    pool->machines = cluster->machines + first;
    pool->machine_count = end - first;
    pool->partition = (struct partition){
        .name = xstrdup(type->partition),
        .state = xstrdup("UP"),
        .nodes = xasprintf("sim[%0*" PRId64 "-%0*" PRId64 "]", digits, first + 1, digits, end),
        .time_limit_s = limits_h[cluster->pool_count - 1] * HOUR_S,
        .is_default = cluster->pool_count == 1,
    };
    for (int64_t i = first; i < end; i++)
        build_machine(cluster, &cluster->machines[i], pool, digits);
}

struct cluster *cluster_create(uint64_t seed, int64_t nodes, int64_t node_gpus, int64_t start_s)
{
    struct cluster *cluster = xcalloc(1, sizeof(*cluster));
    const int64_t ends[CARD_TYPE_COUNT] = { nodes / 2, nodes * 3 / 4,
                                            nodes < 16 ? nodes : nodes * 7 / 8, nodes };

    *cluster = (struct cluster){ .seed = seed,
                                 .now_s = start_s,
                                 .node_gpus = node_gpus,
                                 .next_job_id = FIRST_JOB_ID,
                                 .dice = { seed },
                                 .machines = xcalloc(nodes, sizeof(*cluster->machines)),
                                 .machine_count = nodes };
    if (nodes < 8)
        add_pool(cluster, &card_types[dice_int(&cluster->dice, 0, CARD_TYPE_COUNT - 1)], 0, nodes);
    for (int i = 0; nodes >= 8 && i < CARD_TYPE_COUNT && (!i || ends[i - 1] < nodes); i++)
        add_pool(cluster, &card_types[i], i ? ends[i - 1] : 0, ends[i]);
    return cluster;
}

void task_destroy(struct task *task)
{
    job_free(&task->job);
    vec_free(&task->seats);
    free(task);
}

/* The snapshot shares the nodes' and partitions' strings. */
static void lend_layout(const struct cluster *cluster, struct snapshot *snapshot)
{
    for (int64_t i = 0; i < cluster->machine_count; i++)
        *vec_push(&snapshot->nodes) = cluster->machines[i].node;
    for (int64_t i = 0; i < cluster->pool_count; i++)
        *vec_push(&snapshot->partitions) = cluster->pools[i].partition;
}

void cluster_destroy(struct cluster *cluster)
{
    struct snapshot layout = { 0 };

    if (!cluster)
        return;
    lend_layout(cluster, &layout);
    snapshot_free(&layout);
    vec_each (task, &cluster->tasks)
        task_destroy(*task);
    vec_free(&cluster->tasks);
    for (int64_t i = 0; i < cluster->machine_count; i++)
        free(cluster->machines[i].seats);
    free(cluster->machines);
    free(cluster);
}

static void describe_machine(struct machine *machine, int64_t now_s)
{
    struct node *node = &machine->node;
    const bool is_drained = now_s < machine->drained_until_s;
    struct buf text = { 0 };

    buf_puts(&text, !node->cpus_allocated                    ? "IDLE"
                    : node->cpus_allocated < node->cpu_count ? "MIXED"
                                                             : "ALLOCATED");
    buf_puts(&text, is_drained ? ",DRAIN" : "");
    xreplace(&node->state, buf_text(&text));
    xreplace(&node->reason, is_drained ? "a GPU fell off the bus (simulated)" : "");
    buf_truncate(&text, 0);
    for (int i = 0; i < node->gpu_count; i++) {
        if (machine->seats[i].task)
            buf_printf(&text, "%s%d", text.length ? "," : "", i);
    }
    xreplace(&node->gpus_allocated, buf_text(&text));
    buf_free(&text);
}

static void describe_settings(struct snapshot *snapshot)
{
    static const char *const settings[][2] = {
        { "ClusterName", CLUSTER_NAME },
        { "PrivateData", "none" },
        { "PriorityType", "priority/multifactor" },
    };

    for (size_t i = 0; i < COUNT_OF(settings); i++)
        *vec_push(&snapshot->parameters) =
            (struct parameter){ xstrdup(settings[i][0]), xstrdup(settings[i][1]) };
    snapshot->parts |= SNAPSHOT_PARAMETERS;
}

/* It is always days away, so no job ever runs into it. */
static void describe_maintenance(const struct cluster *cluster, struct snapshot *snapshot)
{
    const int64_t start_s = round_down(cluster->now_s, 24 * HOUR_S) + MAINTENANCE_AHEAD_S;

    *vec_push(&snapshot->reservations) = (struct reservation){
        .name = xstrdup("sim-upgrade"),
        .nodes = xstrdup(cluster->machines[cluster->machine_count - 1].node.name),
        .start_s = start_s,
        .end_s = start_s + 8 * HOUR_S,
        .users = xstrdup("root"),
        .flags = xstrdup("MAINT"),
    };
    snapshot->parts |= SNAPSHOT_RESERVATIONS;
}

void cluster_encode_snapshot(struct cluster *cluster, int64_t stream, struct buf *out)
{
    struct snapshot snapshot = { .parts = SNAPSHOT_QUEUE | SNAPSHOT_NODES | SNAPSHOT_PARTITIONS,
                                 .time_ms = cluster->now_s * SECOND_MS };
    const struct frame frame = { .stream = stream,
                                 .sequence = cluster->now_s / STEP_S,
                                 .start_ms = snapshot.time_ms,
                                 .length_ms = 1,
                                 .snapshot = &snapshot };

    for (int64_t i = 0; i < cluster->machine_count; i++)
        describe_machine(&cluster->machines[i], cluster->now_s);
    lend_layout(cluster, &snapshot);
    vec_each (task, &cluster->tasks)
        *vec_push(&snapshot.queue) = (*task)->job;
    describe_settings(&snapshot);
    describe_maintenance(cluster, &snapshot);
    shares_describe(cluster, &snapshot);
    bids_describe(cluster, &snapshot);
    quotas_describe(cluster, &snapshot);
    codec_encode(out, &frame);
    vec_free(&snapshot.queue);
    vec_free(&snapshot.nodes);
    vec_free(&snapshot.partitions);
    snapshot_free(&snapshot);
}
