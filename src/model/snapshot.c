#include "model/snapshot.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/names.h"

/* An empty record takes two bytes, and what it decodes to takes hundreds. */
#define MAX_RECORDS 1000000

enum {
    RECORD_HEADER = 1,
    RECORD_QUEUED_JOB = 2,
    RECORD_PAST_JOB = 3,
    RECORD_NODE = 4,
    RECORD_PARTITION = 5,
    RECORD_COORDINATOR = 6,
};

static const struct field header_fields[] = {
    FIELD(struct snapshot, parts),
    FIELD(struct snapshot, time_ms),
    FIELD(struct snapshot, history_ms),
    FIELDS_END,
};

#define NODE(member) FIELD(struct node, member)
static const struct field node_fields[] = {
    NODE(name),      NODE(state),          NODE(reason),         NODE(partitions),
    NODE(cpu_count), NODE(cpus_allocated), NODE(memory_bytes),   NODE(memory_allocated_bytes),
    NODE(gpu_count), NODE(gpu_type),       NODE(gpus_allocated), NODE(shard_count),
    NODE(mps_count), FIELDS_END,
};

static const struct field partition_fields[] = {
    FIELD(struct partition, name),
    FIELD(struct partition, state),
    FIELD(struct partition, nodes),
    FIELD(struct partition, time_limit_s),
    FIELDS_END,
};

static const struct field coordinator_fields[] = {
    FIELD(struct coordinator, user),
    FIELD(struct coordinator, accounts),
    FIELDS_END,
};

static void encode_jobs(struct buf *out, unsigned type, const struct jobs *jobs)
{
    vec_each (job, jobs) {
        const size_t mark = wire_begin_record(out, type);

        job_encode(out, job);
        wire_end_record(out, mark);
    }
}

void snapshot_encode(struct buf *out, const struct snapshot *snapshot)
{
    fields_put_record(out, RECORD_HEADER, header_fields, snapshot);
    encode_jobs(out, RECORD_QUEUED_JOB, &snapshot->queue);
    encode_jobs(out, RECORD_PAST_JOB, &snapshot->history);
    vec_each (node, &snapshot->nodes)
        fields_put_record(out, RECORD_NODE, node_fields, node);
    vec_each (partition, &snapshot->partitions)
        fields_put_record(out, RECORD_PARTITION, partition_fields, partition);
    vec_each (coordinator, &snapshot->coordinators)
        fields_put_record(out, RECORD_COORDINATOR, coordinator_fields, coordinator);
}

void snapshot_decode(struct wire *in, struct snapshot *snapshot)
{
    struct wire body;
    uint64_t type;
    size_t records = 0;

    while (wire_record(in, &type, &body)) {
        in->failed |= ++records > MAX_RECORDS;
        if (type == RECORD_HEADER)
            fields_decode(in, body, header_fields, snapshot);
        else if (type == RECORD_QUEUED_JOB)
            job_decode(&body, vec_push(&snapshot->queue));
        else if (type == RECORD_PAST_JOB)
            job_decode(&body, vec_push(&snapshot->history));
        else if (type == RECORD_NODE)
            fields_decode(in, body, node_fields, vec_push(&snapshot->nodes));
        else if (type == RECORD_PARTITION)
            fields_decode(in, body, partition_fields, vec_push(&snapshot->partitions));
        else if (type == RECORD_COORDINATOR)
            fields_decode(in, body, coordinator_fields, vec_push(&snapshot->coordinators));
        in->failed |= body.failed;
    }
}

static int validate_jobs(const struct jobs *jobs, struct error *err)
{
    vec_each (job, jobs) {
        if (job_validate(job, err) < 0)
            return -1;
    }
    return 0;
}

int snapshot_validate(const struct snapshot *snapshot, struct error *err)
{
    if (snapshot->time_ms <= 0 || snapshot->time_ms > CLOCK_MAX_MS || snapshot->history_ms < 0 ||
        snapshot->history_ms > CLOCK_MAX_MS)
        return error_set(err, "the snapshot's time is missing or out of range");
    vec_each (node, &snapshot->nodes) {
        if (!name_is_valid(node->name))
            return error_set(err, "'%.80s' is not a usable name for a node", node->name);
        if (node->gpu_count < 0 || node->gpu_count > NODE_MAX_GPUS)
            return error_set(err, "node %s has more than %d GPUs", node->name, NODE_MAX_GPUS);
    }
    return validate_jobs(&snapshot->queue, err) < 0 ? -1 : validate_jobs(&snapshot->history, err);
}

void snapshot_free(struct snapshot *snapshot)
{
    jobs_free(&snapshot->queue);
    jobs_free(&snapshot->history);
    vec_each (node, &snapshot->nodes)
        fields_free(node_fields, node);
    vec_each (partition, &snapshot->partitions)
        fields_free(partition_fields, partition);
    vec_each (coordinator, &snapshot->coordinators)
        fields_free(coordinator_fields, coordinator);
    vec_free(&snapshot->nodes);
    vec_free(&snapshot->partitions);
    vec_free(&snapshot->coordinators);
    *snapshot = (struct snapshot){ 0 };
}

bool node_is_down(const struct node *node)
{
    return text_lists_meet(node->state, "DOWN,DRAIN,FAIL,ERROR,FUTURE,INVALID_REG,NOT_RESPONDING");
}

bool node_gpu_is_allocated(const struct node *node, int64_t slurm_index)
{
    char index[24];

    snprintf(index, sizeof(index), "%" PRId64, slurm_index);
    return text_list_has(node->gpus_allocated, index);
}
