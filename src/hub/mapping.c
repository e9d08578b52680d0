#include "hub/mapping.h"

#include "base/text.h"

static void tie(struct allocation *allocation, const char *node, const struct placement *placement,
                enum basis basis)
{
    xreplace(&allocation->node, node);
    allocation->basis = basis;
    allocation->gpu_id = placement->gpu_id;
    allocation->index = placement->gpu.index;
    allocation->slice = placement->gpu.slice;
    allocation->fraction = placement->gpu.fraction;
    xreplace(&allocation->uuid, placement->gpu.uuid);
    xreplace(&allocation->model, placement->gpu.model);
}

const struct placement *mapping_placement(const struct store_node *node, int64_t gpu_id,
                                          struct span span)
{
    const struct placement *latest = NULL;

    vec_each (placement, &node->placements) {
        if (placement->gpu_id == gpu_id && span_length_ms(span_intersect(placement->span, span)) &&
            (!latest || placement->span.to_ms > latest->span.to_ms))
            latest = placement;
    }
    return latest;
}

/* Devices can be renumbered, and an agent learns of a new table late. So the device that counts is
 * the one that had the index for most of the run. */
static const struct placement *find_by_index(const struct store_node *node, int64_t slurm_index,
                                             struct span held)
{
    const struct placement *best = NULL;
    int64_t best_ms = 0;

    vec_each (placement, &node->placements) {
        const int64_t common_ms = span_length_ms(span_intersect(placement->span, held));

        if (placement->gpu.slurm_index == slurm_index && common_ms > best_ms) {
            best = placement;
            best_ms = common_ms;
        }
    }
    return best;
}

bool mapping_by_index(struct run *run, const struct store *store, int64_t polled_ms)
{
    const struct store_node *node = NULL;
    bool changed = false;

    vec_each (allocation, &run->allocations) {
        const struct placement *placement;

        if (allocation->slurm_index < 0)
            continue;
        if (!node || !text_equal(node->name, allocation->node))
            node = store_node(store, allocation->node);
        placement = node ? find_by_index(node, allocation->slurm_index,
                                         run_allocation_span(run, allocation, polled_ms))
                         : NULL;
        if (placement &&
            (allocation->basis != BASIS_SLURM || allocation->gpu_id != placement->gpu_id)) {
            tie(allocation, node->name, placement, BASIS_SLURM);
            changed = true;
        }
    }
    return changed;
}

/* Whether the allocation is still open, and nothing known says it cannot be that GPU. */
static bool could_be(const struct allocation *allocation, const char *node,
                     const struct placement *placement)
{
    if (allocation->basis != BASIS_NONE || placement->gpu.slurm_index == SLURM_INDEX_NONE ||
        (*allocation->node && !text_equal(allocation->node, node)))
        return false;
    return allocation->slurm_index < 0 || placement->gpu.slurm_index == SLURM_INDEX_UNKNOWN;
}

/* Whether the allocation is one that processes decide, and may be on the node. */
static bool is_open_on(const struct allocation *allocation, const char *node)
{
    return allocation->basis != BASIS_SLURM &&
           (allocation->slurm_index < 0 || text_equal(allocation->node, node));
}

/* Whether the run has been on more GPUs than those allocations can account for. */
static bool is_ambiguous(const struct run *run, const struct unheld_list *seen, const char *node)
{
    size_t untied = 0;
    size_t rivals = 0;
    bool anywhere = false;

    vec_each (allocation, &run->allocations) {
        untied += is_open_on(allocation, node) && allocation->basis == BASIS_NONE;
        anywhere = anywhere || allocation->slurm_index < 0;
    }
    vec_each (unheld, seen)
        rivals += (anywhere || text_equal(unheld->node, node)) && !run_has_gpu(run, unheld->gpu_id);
    return rivals > untied;
}

static bool untie(struct run *run, const char *node)
{
    bool changed = false;

    vec_each (allocation, &run->allocations) {
        if (!is_open_on(allocation, node) || allocation->basis == BASIS_NONE)
            continue;
        allocation->basis = BASIS_NONE;
        allocation->gpu_id = 0;
        allocation->index = -1;
        allocation->slice = 0;
        allocation->fraction = 0;
        xreplace(&allocation->uuid, "");
        xreplace(&allocation->model, "");
        if (allocation->slurm_index < 0)
            xreplace(&allocation->node, job_only_node(&run->job));
        changed = true;
    }
    return changed;
}

bool mapping_by_process(struct run *run, const struct store *store, const struct unheld_list *seen,
                        int64_t polled_ms)
{
    bool changed = false;

    vec_each (unheld, seen) {
        const struct store_node *node = store_node(store, unheld->node);
        const struct placement *placement =
            node ? mapping_placement(node, unheld->gpu_id, run_span(run, polled_ms)) : NULL;

        if (!placement || run_has_gpu(run, unheld->gpu_id))
            continue;
        /* The rest waits for the replay, in which the GPUs just untied show as rivals too. */
        if (is_ambiguous(run, seen, node->name)) {
            if (untie(run, node->name))
                return true;
            continue;
        }
        vec_each (allocation, &run->allocations) {
            if (could_be(allocation, node->name, placement)) {
                tie(allocation, node->name, placement, BASIS_PROCESS);
                changed = true;
                break;
            }
        }
    }
    return changed;
}
