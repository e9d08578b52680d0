#include "outlook/vacancy.h"

#include "base/number.h"
#include "outlook/kinds.h"

/* No node has more cores or bytes, so sums over a cluster cannot overflow. */
#define MAX_AMOUNT (INT64_C(1) << 46)

const char *vacancy_use_name(enum use use)
{
    static const char *const names[] = { "available", "running", "reserved", "stranded", "down" };

    return names[use];
}

static size_t sight_count(const struct vacancy *vacancy)
{
    return vacancy->sights ? vacancy->sights->count : 0;
}

static bool has_lost_gpu(const struct vacancy *vacancy)
{
    for (size_t i = 0; i < sight_count(vacancy); i++) {
        if (vacancy->sights->items[i].is_lost)
            return true;
    }
    return false;
}

/* Of what no job holds. */
static enum use use_of_rest(const struct vacancy *vacancy, struct terms terms, bool is_stranded)
{
    const enum node_class class = kinds_class_of(vacancy->node);

    if (terms.is_whole && kinds_node_has_jobs(vacancy->node))
        return USE_RUNNING;
    if (class == NODE_DOWN || terms.is_closed || (terms.is_whole && has_lost_gpu(vacancy)))
        return USE_DOWN;
    if (terms.is_reserved || demand_is_kept(vacancy->node))
        return USE_RESERVED;
    return is_stranded ? USE_STRANDED : USE_AVAILABLE;
}

/* For GPUs whose indices are not known. Returns how many of them are left over. */
static int64_t change_some(enum use *uses, const struct node *node, enum use from, enum use to,
                           int64_t count)
{
    for (int64_t i = 0; i < node->gpu_count && count > 0; i++) {
        count -= uses[i] == from;
        uses[i] = uses[i] == from ? to : uses[i];
    }
    return count;
}

void vacancy_of_gpus(const struct vacancy *vacancy, struct terms terms, enum use *uses)
{
    const struct node *node = vacancy->node;
    const struct supply *supply = vacancy->supply;
    int64_t unplaced;
    int64_t lost = 0;
    enum use rest;

    if (!supply)
        return;
    rest = use_of_rest(vacancy, terms, demand_is_stranded(supply));
    unplaced = supply->taken_count;
    for (int64_t i = 0; i < node->gpu_count; i++) {
        const bool is_held = supply->held[i] || node_gpu_is_allocated(node, i);

        uses[i] = is_held ? USE_RUNNING : rest;
        unplaced -= is_held;
    }
    change_some(uses, node, rest, USE_RUNNING, unplaced);
    for (size_t i = 0; i < sight_count(vacancy); i++) {
        const struct sight *sight = &vacancy->sights->items[i];

        if (sight->is_lost && sight->slurm_index >= 0 && sight->slurm_index < node->gpu_count)
            uses[sight->slurm_index] = USE_DOWN;
        else
            lost += sight->is_lost;
    }
    change_some(uses, node, USE_RUNNING, USE_DOWN, change_some(uses, node, rest, USE_DOWN, lost));
}

static void add_split(int64_t *amounts, int64_t all, int64_t allocated, enum use rest)
{
    const int64_t total = min64(all, MAX_AMOUNT);
    const int64_t running = min64(max64(allocated, 0), total);

    amounts[USE_RUNNING] += running;
    amounts[rest] += total - running;
}

void vacancy_add(const struct vacancy *vacancy, struct terms terms, enum vacancy_unit unit,
                 int64_t amounts[USE_COUNT])
{
    const struct node *node = vacancy->node;
    enum use uses[NODE_MAX_GPUS];

    if (unit == UNIT_NODES) {
        terms.is_whole = true;
        amounts[use_of_rest(vacancy, terms, false)]++;
    } else if (unit == UNIT_CORES) {
        add_split(amounts, node_usable_cpus(node), node->cpus_allocated,
                  use_of_rest(vacancy, terms, demand_lacks_memory(node)));
    } else if (unit == UNIT_MEMORY) {
        add_split(amounts, node_usable_bytes(node), node->memory_allocated_bytes,
                  use_of_rest(vacancy, terms, demand_lacks_cores(node)));
    } else if (vacancy->supply) {
        vacancy_of_gpus(vacancy, terms, uses);
        for (int64_t i = 0; i < node->gpu_count; i++)
            amounts[uses[i]]++;
    }
}
