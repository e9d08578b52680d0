#include "model/run.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/hostlist.h"

enum {
    RECORD_FIELDS = 1,
    RECORD_JOB = 2,
    RECORD_ALLOCATION = 3,
    RECORD_PAUSE = 4,
};

static const struct field run_fields[] = {
    FIELD(struct run, origin_s),
    FIELD(struct run, listed),
    FIELD(struct run, end_guessed),
    FIELDS_END,
};

#define ALLOCATION(member) FIELD(struct allocation, member)
static const struct field allocation_fields[] = {
    ALLOCATION(node),  ALLOCATION(slurm_index), ALLOCATION(share),  ALLOCATION(from_ms),
    ALLOCATION(to_ms), ALLOCATION(basis),       ALLOCATION(gpu_id), ALLOCATION(uuid),
    ALLOCATION(index), ALLOCATION(model),       ALLOCATION(slice),  ALLOCATION(fraction),
    FIELDS_END,
};

static const struct field pause_fields[] = {
    FIELD(struct pause, from_s),
    FIELD(struct pause, to_s),
    FIELD(struct pause, length_s),
    FIELDS_END,
};

struct allocation *run_allocate(struct run *run, const char *node, int64_t slurm_index,
                                double share)
{
    struct allocation *allocation = vec_push(&run->allocations);

    allocation->node = xstrdup(node);
    allocation->slurm_index = slurm_index;
    allocation->share = share;
    allocation->index = -1;
    fields_fill(allocation_fields, allocation);
    return allocation;
}

double run_allocation_weight(const struct allocation *allocation)
{
    return allocation->share * (allocation->fraction > 0 ? allocation->fraction : 1);
}

void run_drop_allocations(struct run *run)
{
    vec_each (allocation, &run->allocations)
        fields_free(allocation_fields, allocation);
    vec_free(&run->allocations);
}

void run_free(struct run *run)
{
    job_free(&run->job);
    run_drop_allocations(run);
    vec_free(&run->pauses);
}

void run_encode(struct buf *out, const struct run *run)
{
    const size_t mark = wire_begin_record(out, RECORD_JOB);

    job_encode(out, &run->job);
    wire_end_record(out, mark);
    fields_put_record(out, RECORD_FIELDS, run_fields, run);
    vec_each (allocation, &run->allocations)
        fields_put_record(out, RECORD_ALLOCATION, allocation_fields, allocation);
    vec_each (pause, &run->pauses)
        fields_put_record(out, RECORD_PAUSE, pause_fields, pause);
}

void run_decode(struct wire *in, struct run *run)
{
    struct wire body;
    uint64_t type;

    while (wire_record(in, &type, &body)) {
        if (type == RECORD_FIELDS)
            fields_decode(in, body, run_fields, run);
        else if (type == RECORD_JOB)
            job_decode(&body, &run->job);
        else if (type == RECORD_ALLOCATION)
            fields_decode(in, body, allocation_fields, vec_push(&run->allocations));
        else if (type == RECORD_PAUSE)
            fields_decode(in, body, pause_fields, vec_push(&run->pauses));
        in->failed |= body.failed;
    }
    job_fill(&run->job);
}

struct span run_span(const struct run *run, int64_t polled_ms)
{
    const int64_t start_ms = run->job.start_s * SECOND_MS;

    if (!start_ms)
        return (struct span){ 0, 0 };
    return (struct span){ start_ms, max64(start_ms, run->job.end_s ? run->job.end_s * SECOND_MS
                                                                   : polled_ms) };
}

struct span run_allocation_span(const struct run *run, const struct allocation *allocation,
                                int64_t polled_ms)
{
    const struct span own = { allocation->from_ms,
                              allocation->to_ms ? allocation->to_ms : INT64_MAX };

    return span_intersect(run_span(run, polled_ms), own);
}

bool run_has_gpu(const struct run *run, int64_t gpu_id)
{
    vec_each (allocation, &run->allocations) {
        if (allocation->gpu_id == gpu_id)
            return true;
    }
    return false;
}

void run_gpu_nodes(const struct run *run, struct strings *nodes)
{
    struct map seen = { 0 };
    struct error ignored;

    if (run->allocations.count && run->allocations.items[0].slurm_index < 0) {
        hostlist_expand(run->job.nodes, nodes, &ignored);
        return;
    }
    vec_each (allocation, &run->allocations) {
        if (!map_get(&seen, allocation->node))
            strings_add(nodes, allocation->node);
        map_put(&seen, allocation->node, allocation);
    }
    map_free(&seen, NULL);
}

int64_t run_family(const struct run *run)
{
    return run->job.array_id ? run->job.array_id : run->job.het_id;
}

bool run_same_family(const struct run *a, const struct run *b)
{
    return run_family(a) && run_family(a) == run_family(b) && a->origin_s == b->origin_s &&
           text_equal(a->job.user, b->job.user) && text_equal(a->job.cluster, b->job.cluster);
}

char *run_array_key(const struct run *run)
{
    return run->job.array_id ? xasprintf("%" PRId64 " %" PRId64 " %s %s", run->job.array_id,
                                         run->origin_s, run->job.cluster, run->job.user)
                             : NULL;
}

int64_t run_suspended_ms(const struct run *run, struct span span, bool *maybe)
{
    int64_t total_ms = 0;

    *maybe = false;
    vec_each (pause, &run->pauses) {
        const struct span paused = { pause->from_s * SECOND_MS,
                                     pause->to_s ? pause->to_s * SECOND_MS : INT64_MAX };
        const int64_t common_ms = span_length_ms(span_intersect(span, paused));

        if (!pause->to_s || pause->length_s >= pause->to_s - pause->from_s)
            total_ms += common_ms;
        else if (common_ms)
            *maybe = true;
    }
    return min64(total_ms, span_length_ms(span));
}
