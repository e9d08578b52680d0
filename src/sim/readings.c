#include "sim/readings.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "sim/truth.h"

#define FIRST_PID 20000
#define STRAY_PID 9000
#define SYSTEM_CPUS 0.3
#define SYSTEM_RAM_BYTES (9 * GIB)
#define SYSTEM_TCP_RATE 2e4
#define REQUEST_BYTES 262144.0

/* The sums over a node's jobs. Waits are weighted by their rates. */
struct host {
    double cpus, ram_bytes, tcp_rate, rdma_rate, nfs_rate, disk_rate, nfs_wait, disk_wait;
};

static struct load load_of(const struct seat *seat, int64_t time_s)
{
    const struct task *task = seat->task;

    if (time_s < seat->lost_until_s)
        return (struct load){ 0 };
    if (task && time_s >= task->job.start_s && time_s < task->stop_s)
        return script_load(&task->script, seat->rank, time_s - task->job.start_s);
    return time_s < seat->stray_until_s ? seat->stray : (struct load){ 0 };
}

static void step_cards(struct machine *machine, int64_t time_s)
{
    const int64_t count = machine->node.gpu_count;
    struct load loads[CLUSTER_MAX_NODE_GPUS];
    double total = 0;

    for (int64_t i = 0; i < count; i++) {
        loads[i] = load_of(&machine->seats[i], time_s);
        total += loads[i].util;
    }
    for (int64_t i = 0; i < count; i++)
        card_step(&machine->seats[i].card, &loads[i], count > 1 ? total - loads[i].util : NAN);
}

/* A job's Xid, if it is due in this frame. */
static void strike(const struct cluster *cluster, struct seat *seat, struct frame *frame)
{
    const struct script *script = &seat->task->script;
    const struct gpu *gpu = &seat->card.identity;
    const int64_t time_s = seat->task->job.start_s + script->onset_s;
    struct event *event;

    if (!script->xid || seat->rank != script->odd_rank || time_s < cluster->now_s ||
        time_s >= cluster->now_s + STEP_S)
        return;
    event = vec_push(&frame->events);
    *event = (struct event){ EVENT_XID, time_s * SECOND_MS, time_s * SECOND_MS, .lines = 1,
                             .code = script->xid };
    text_copy(event->bus, sizeof(event->bus), gpu->bus);
    text_copy(event->uuid, sizeof(event->uuid), gpu->uuid);
    snprintf(event->text, sizeof(event->text), "NVRM: Xid (PCI:%s): %" PRId64 ", simulated",
             gpu->bus, script->xid);
    if (script_has(script, TRAIT_LOSES_GPU)) {
        seat->lost_until_s = time_s + script->spell_s;
        seat->machine->drained_until_s = max64(seat->machine->drained_until_s, seat->lost_until_s);
        truth_add_fault(cluster->truth, "gpu_lost", seat, time_s, seat->lost_until_s, true);
    }
}

static void add_process(const struct seat *seat, struct frame *frame)
{
    const struct card *card = &seat->card;
    const struct job *job = seat->task ? &seat->task->job : NULL;

    *vec_push(&frame->processes) = (struct process){
        .gpu = card->identity.index,
        .pid = job ? FIRST_PID + job->job_id % 50000 * 64 + seat->rank
                   : STRAY_PID + card->identity.index,
        .uid = job ? job->uid : seat->stray_uid,
        .memory_bytes = (int64_t)(card->last.memory * card->type->memory_bytes),
        .owner = { job ? job->job_id : OWNER_NO_JOB, "" },
    };
}

/* How much of its usual work the job did on this node, from 0 to about 1. */
static double pace_of(const struct seat *first)
{
    const struct script *script = &first->task->script;
    double pace = 0;

    for (int64_t i = 0; i < script->gpus; i++) {
        const struct card *card = &first->task->seats.items[first->rank + i]->card;

        if (!card->last.spins)
            pace = fmax(pace, card->sum.util / card->seconds / script->util);
    }
    return fmin(pace, 1);
}

/* first is the job's first GPU on the node. */
static void add_job(const struct seat *first, int64_t end_s, struct host *host, struct frame *frame)
{
    const struct task *task = first->task;
    const struct script *script = &task->script;
    const int64_t age_s = end_s - task->job.start_s;
    const bool is_frozen = script_has(script, TRAIT_SUSPENDED) && script_in_spell(script, age_s);
    const double pace = pace_of(first);
    const double jitter = 1 + 0.04 * dice_noise(&first->machine->dice);
    const double count = (double)script->cpus;
    const double resting = is_frozen ? 0 : script->resting_cpus;
    const double cpus =
        fmin(jitter * (resting + pace * (count * script->cpu_share - resting)), count);
    const double limit_bytes = (double)script->ram_gib * GIB;
    const double ram_bytes =
        limit_bytes * script->ram_share * fmin((double)age_s / (double)(script->startup_s + 1), 1);
    /* A loader reads while the GPUs wait for it. */
    const double reading = jitter * (script->state == STATE_STARVED ? 1 : pace);
    char name[32];
    int subject;

    snprintf(name, sizeof(name), "%" PRId64, task->job.job_id);
    subject = frame_part(frame, PART_JOB, name);
    frame->parts.items[SUBJECT_PART(subject)].owner.job_id = task->job.job_id;
    frame_add_value(frame, subject, METRIC_JOB_CPU_UTIL, 100 * cpus / count);
    frame_add_value(frame, subject, METRIC_JOB_CPU_USED, cpus);
    frame_add_value(frame, subject, METRIC_JOB_CPU_COUNT, count);
    frame_add_value(frame, subject, METRIC_JOB_MEM_USED, ram_bytes);
    frame_add_value(frame, subject, METRIC_JOB_MEM_LIMIT, limit_bytes);
    host->cpus += cpus;
    host->ram_bytes += ram_bytes;
    host->tcp_rate += jitter * pace * script->tcp_rate;
    host->rdma_rate += jitter * pace * script->rdma_rate;
    host->nfs_rate += reading * script->nfs_rate;
    host->nfs_wait += reading * script->nfs_rate * script->nfs_latency_ms * jitter;
    host->disk_rate += reading * script->disk_rate;
    host->disk_wait += reading * script->disk_rate * script->disk_wait_ms * jitter;
}

static void add_storage(const struct host *host, struct frame *frame)
{
    const double disk_ops = host->disk_rate / REQUEST_BYTES;

    frame_add_value(frame, SUBJECT_NODE, METRIC_DISK_READ, host->disk_rate);
    frame_add_value(frame, SUBJECT_NODE, METRIC_DISK_WRITE, 0);
    frame_add_value(frame, SUBJECT_NODE, METRIC_DISK_READ_OPS, disk_ops);
    frame_add_value(frame, SUBJECT_NODE, METRIC_DISK_UTIL,
                    100 * (1 - exp(-host->disk_wait / REQUEST_BYTES / SECOND_MS)));
    if (host->disk_rate > 0)
        frame_add_value(frame, SUBJECT_NODE, METRIC_DISK_WAIT, host->disk_wait / host->disk_rate);
    frame_add_value(frame, SUBJECT_NODE, METRIC_NFS_READ, host->nfs_rate);
    frame_add_value(frame, SUBJECT_NODE, METRIC_NFS_WRITE, 0);
    frame_add_value(frame, SUBJECT_NODE, METRIC_NFS_READ_OPS, host->nfs_rate / REQUEST_BYTES);
    if (host->nfs_rate > 0) {
        const double latency_ms = host->nfs_wait / host->nfs_rate;

        frame_add_value(frame, SUBJECT_NODE, METRIC_NFS_READ_LATENCY, latency_ms);
        frame_add_value(frame, SUBJECT_NODE, METRIC_NFS_READ_WAIT, 1.1 * latency_ms);
    }
}

static void add_host(const struct machine *machine, const struct host *host, struct frame *frame)
{
    const double count = (double)machine->node.cpu_count;
    const double stalled = fmin(host->disk_wait / REQUEST_BYTES / SECOND_MS, count / 4);

    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_UTIL, fmin(100 * host->cpus / count, 100));
    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_IOWAIT, 100 * stalled / count);
    frame_add_value(frame, SUBJECT_NODE, METRIC_CPU_COUNT, count);
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_USED, host->ram_bytes);
    frame_add_value(frame, SUBJECT_NODE, METRIC_MEM_TOTAL, (double)machine->node.memory_bytes);
    add_storage(host, frame);
    /* NFS travels over TCP too. */
    frame_add_value(frame, SUBJECT_NODE, METRIC_NET_RX, host->tcp_rate + 1.04 * host->nfs_rate);
    frame_add_value(frame, SUBJECT_NODE, METRIC_NET_TX, host->tcp_rate + 0.01 * host->nfs_rate);
    if (machine->pool->type->has_rdma) {
        frame_add_value(frame, SUBJECT_NODE, METRIC_RDMA_RX, host->rdma_rate);
        frame_add_value(frame, SUBJECT_NODE, METRIC_RDMA_TX, host->rdma_rate);
    }
}

/* An agent that has an Xid to tell of is heard, as the log is read again after a gap. */
static bool is_silent(const struct machine *machine, const struct frame *frame, int64_t now_s)
{
    for (int64_t i = 0; !frame->events.count && i < machine->node.gpu_count; i++) {
        const struct task *task = machine->seats[i].task;

        if (task && script_has(&task->script, TRAIT_SILENT) &&
            script_in_spell(&task->script, now_s - task->job.start_s))
            return true;
    }
    return false;
}

bool readings_take(const struct cluster *cluster, struct machine *machine, struct frame *frame)
{
    const int64_t end_s = cluster->now_s + STEP_S;
    struct seat *const end = machine->seats + machine->node.gpu_count;
    struct host host = { SYSTEM_CPUS, SYSTEM_RAM_BYTES, .tcp_rate = SYSTEM_TCP_RATE };
    bool silent;
    bool has_lost = false;

    frame_clear(frame);
    frame->stream = machine->stream;
    frame->sequence = machine->sequence++;
    frame->start_ms = cluster->now_s * SECOND_MS;
    frame->length_ms = WINDOW_MS;
    text_copy(frame->node, sizeof(frame->node), machine->node.name);
    for (int64_t time_s = cluster->now_s; time_s < end_s; time_s++)
        step_cards(machine, time_s);
    for (struct seat *seat = machine->seats; seat < end; seat++) {
        if (seat->task)
            strike(cluster, seat, frame);
        if (seat->task && seat->rank % seat->task->script.gpus == 0 && end_s <= seat->task->stop_s)
            add_job(seat, end_s, &host, frame);
    }
    silent = is_silent(machine, frame, cluster->now_s);
    for (struct seat *seat = machine->seats; seat < end; seat++) {
        const bool is_lost = end_s <= seat->lost_until_s;

        if (seat->task)
            truth_count(seat, cluster->now_s, silent);
        if (seat->card.last.has_process && !is_lost)
            add_process(seat, frame);
        card_report(&seat->card, is_lost, frame);
        has_lost |= is_lost;
    }
    add_host(machine, &host, frame);
    frame_add_health(frame, "nvml", has_lost ? HEALTH_DEGRADED : HEALTH_OK,
                     has_lost ? "a simulated GPU is lost" : "");
    return !silent;
}
