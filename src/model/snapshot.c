#include "model/snapshot.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/number.h"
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
    RECORD_PARAMETER = 7,
    RECORD_RESERVATION = 8,
    RECORD_SHARE = 9,
    RECORD_BID = 10,
    RECORD_FACTOR = 11,
    RECORD_QUOTA = 12,
};

static const struct field header_fields[] = {
    FIELD(struct snapshot, parts),
    FIELD(struct snapshot, time_ms),
    FIELD(struct snapshot, history_ms),
    FIELDS_END,
};

#define NODE(member) FIELD(struct node, member)
static const struct field node_fields[] = {
    NODE(name),
    NODE(state),
    NODE(reason),
    NODE(partitions),
    NODE(cpu_count),
    NODE(cpus_allocated),
    NODE(memory_bytes),
    NODE(memory_allocated_bytes),
    NODE(gpu_count),
    NODE(gpu_type),
    NODE(gpus_allocated),
    NODE(shard_count),
    NODE(mps_count),
    NODE(features),
    NODE(gpu_types),
    NODE(gpus_used),
    NODE(cpus_specialized),
    NODE(memory_specialized_bytes),
    NODE(owner),
    FIELDS_END,
};

#define PARTITION(member) FIELD(struct partition, member)
static const struct field partition_fields[] = {
    PARTITION(name),
    PARTITION(state),
    PARTITION(nodes),
    PARTITION(time_limit_s),
    PARTITION(priority_tier),
    PARTITION(min_nodes),
    PARTITION(max_nodes),
    PARTITION(allow_groups),
    PARTITION(allow_accounts),
    PARTITION(deny_accounts),
    PARTITION(allow_qos),
    PARTITION(deny_qos),
    PARTITION(qos),
    PARTITION(is_default),
    PARTITION(is_hidden),
    PARTITION(is_root_only),
    PARTITION(needs_reservation),
    PARTITION(is_exclusive),
    PARTITION(is_exclusive_user),
    PARTITION(lacks_flags),
    PARTITION(max_node_cpus),
    PARTITION(max_node_bytes),
    FIELDS_END,
};

static const struct field coordinator_fields[] = {
    FIELD(struct coordinator, user),
    FIELD(struct coordinator, accounts),
    FIELDS_END,
};

static const struct field parameter_fields[] = {
    FIELD(struct parameter, name),
    FIELD(struct parameter, value),
    FIELDS_END,
};

/* Every list but those of jobs. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name. */
#define LIST(member)                                                                               \
    offsetof(struct snapshot, member), sizeof(*((struct snapshot *)0)->member.items)
static const struct list {
    enum snapshot_part part;
    unsigned record;
    const struct field *fields;
    size_t offset, item_size;
} lists[] = {
    { SNAPSHOT_NODES, RECORD_NODE, node_fields, LIST(nodes) },
    { SNAPSHOT_PARTITIONS, RECORD_PARTITION, partition_fields, LIST(partitions) },
    { SNAPSHOT_COORDINATORS, RECORD_COORDINATOR, coordinator_fields, LIST(coordinators) },
    { SNAPSHOT_PARAMETERS, RECORD_PARAMETER, parameter_fields, LIST(parameters) },
    { SNAPSHOT_RESERVATIONS, RECORD_RESERVATION, reservation_fields, LIST(reservations) },
    { SNAPSHOT_SHARES, RECORD_SHARE, share_fields, LIST(shares) },
    { SNAPSHOT_BIDS, RECORD_BID, bid_fields, LIST(bids) },
    { SNAPSHOT_FACTORS, RECORD_FACTOR, factor_fields, LIST(factors) },
    { SNAPSHOT_QUOTAS, RECORD_QUOTA, quota_fields, LIST(quotas) },
};

#define list_each(each)                                                                            \
    for (const struct list *(each) = lists; (each) < lists + COUNT_OF(lists); (each)++)

/* Any of those lists. It is copied in and out, since their types differ. */
struct items {
    VEC_MEMBERS(char);
};

static struct items items_of(const struct snapshot *snapshot, const struct list *list)
{
    struct items items;

    memcpy(&items, (const char *)snapshot + list->offset, sizeof(items));
    return items;
}

/* Appends a zeroed item. */
static void *push(struct snapshot *snapshot, const struct list *list)
{
    struct items items = items_of(snapshot, list);

    items.items = vec_grow(items.items, items.count++, &items.capacity, list->item_size);
    memcpy((char *)snapshot + list->offset, &items, sizeof(items));
    return items.items + (items.count - 1) * list->item_size;
}

static void clear(struct snapshot *snapshot, const struct list *list)
{
    const struct items items = items_of(snapshot, list);

    for (size_t i = 0; i < items.count; i++)
        fields_free(list->fields, items.items + i * list->item_size);
    free(items.items);
    memset((char *)snapshot + list->offset, 0, sizeof(items));
}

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
    list_each (list) {
        const struct items items = items_of(snapshot, list);

        for (size_t i = 0; i < items.count; i++)
            fields_put_record(out, list->record, list->fields, items.items + i * list->item_size);
    }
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
        list_each (list) {
            if (type == list->record)
                fields_decode(in, body, list->fields, push(snapshot, list));
        }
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
    list_each (list)
        clear(snapshot, list);
    *snapshot = (struct snapshot){ 0 };
}

void snapshot_copy_parts(struct snapshot *to, const struct snapshot *from, int64_t parts)
{
    list_each (list) {
        const struct items items = items_of(from, list);

        if (!(parts & list->part))
            continue;
        clear(to, list);
        for (size_t i = 0; i < items.count; i++)
            fields_copy(list->fields, push(to, list), items.items + i * list->item_size);
        to->parts |= list->part;
    }
}

const char *snapshot_parameter(const struct snapshot *snapshot, const char *name)
{
    vec_each (parameter, &snapshot->parameters) {
        if (text_equal(parameter->name, name))
            return parameter->value;
    }
    return NULL;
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

static int64_t less_specialized(int64_t all, int64_t specialized)
{
    return all > 0 ? all - min64(max64(specialized, 0), all) : 0;
}

int64_t node_usable_cpus(const struct node *node)
{
    return less_specialized(node->cpu_count, node->cpus_specialized);
}

int64_t node_usable_bytes(const struct node *node)
{
    return less_specialized(node->memory_bytes, node->memory_specialized_bytes);
}
