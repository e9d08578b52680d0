#include "outlook/kinds.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"

/* Nodes that were built alike report a little more or less memory, by firmware and kernel. */
#define MEMORY_SPREAD_PERCENT 2

void kinds_of_gpus(const struct node *node, struct strings *types)
{
    struct strings listed = { 0 };

    strings_split(&listed, node->gpu_types, ",");
    for (size_t i = 0; i < (size_t)node->gpu_count; i++)
        strings_add(types, i < listed.count  ? listed.items[i]
                           : *node->gpu_type ? node->gpu_type
                                             : "gpu");
    strings_free(&listed);
}

/* All of a type's name but its memory. */
static char *name_of_build(const struct node *node)
{
    struct strings types = { 0 };
    struct buf name = { 0 };
    size_t first = 0;

    kinds_of_gpus(node, &types);
    strings_sort(&types);
    for (size_t i = 1; i <= types.count; i++) {
        if (i < types.count && text_equal(types.items[i], types.items[first]))
            continue;
        buf_printf(&name, "%s:%zu%s", types.items[first], i - first, i < types.count ? "+" : ", ");
        first = i;
    }
    buf_printf(&name, "cpu=%" PRId64, node->cpu_count);
    strings_free(&types);
    return buf_take(&name);
}

static struct kind *add_kind(struct kinds *kinds, char *name)
{
    struct kind *kind = *vec_push(kinds) = xcalloc(1, sizeof(*kind));

    kind->name = name;
    return kind;
}

void kinds_add(struct kinds *kinds, const struct node *node)
{
    char *name = name_of_build(node);
    struct kind *kind = map_get(&kinds->by_build, name);

    if (!kind) {
        kind = add_kind(kinds, xstrdup(name));
        map_put(&kinds->by_build, name, kind);
    }
    *vec_push(&kind->nodes) = node;
    free(name);
}

static int compare_memory(const void *left, const void *right)
{
    return compare64((*(const struct node *const *)left)->memory_bytes,
                     (*(const struct node *const *)right)->memory_bytes);
}

static void split_by_memory(struct kind *build, struct kinds *kinds)
{
    struct kind *kind = NULL;
    int64_t least_mib = 0;

    vec_sort(&build->nodes, compare_memory);
    vec_each (node, &build->nodes) {
        const int64_t mib = (*node)->memory_bytes >> 20;

        if (!kind || mib - least_mib > least_mib * MEMORY_SPREAD_PERCENT / 100) {
            kind = add_kind(kinds, xasprintf("%s, Mem=%" PRId64, build->name, mib));
            least_mib = mib;
        }
        *vec_push(&kind->nodes) = *node;
    }
}

static int compare_kinds(const void *left, const void *right)
{
    const struct kind *a = *(struct kind *const *)left;
    const struct kind *b = *(struct kind *const *)right;
    const int order = !a->nodes.items[0]->gpu_count - !b->nodes.items[0]->gpu_count;

    return order ? order : text_compare_natural(a->name, b->name);
}

void kinds_sort(struct kinds *kinds)
{
    struct kinds builds = *kinds;

    *kinds = (struct kinds){ 0 };
    vec_each (build, &builds)
        split_by_memory(*build, kinds);
    kinds_free(&builds);
    vec_sort(kinds, compare_kinds);
}

void kinds_free(struct kinds *kinds)
{
    vec_each (kind, kinds) {
        free((*kind)->name);
        vec_free(&(*kind)->nodes);
        free(*kind);
    }
    vec_free(kinds);
    map_free(&kinds->by_build, NULL);
}

bool kinds_node_has_jobs(const struct node *node)
{
    return node->cpus_allocated > 0 || node->gpus_used > 0 || *node->gpus_allocated ||
           text_lists_meet(node->state, "ALLOCATED,MIXED,COMPLETING");
}

enum node_class kinds_class_of(const struct node *node)
{
    if (node_is_down(node) || text_lists_meet(node->state, "UNKNOWN,POWERING_DOWN,REBOOT_ISSUED"))
        return NODE_DOWN;
    return kinds_node_has_jobs(node) ? NODE_BUSY : NODE_IDLE;
}
