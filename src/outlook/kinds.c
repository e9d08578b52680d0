#include "outlook/kinds.h"

#include <inttypes.h>

#include "base/text.h"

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

static char *name_of_kind(const struct node *node)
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
    buf_printf(&name, "cpu=%" PRId64 ", Mem=%" PRId64, node->cpu_count, node->memory_bytes >> 20);
    strings_free(&types);
    return buf_take(&name);
}

struct kind *kinds_add(struct kinds *kinds, const struct node *node)
{
    char *name = name_of_kind(node);
    struct kind *kind = map_get(&kinds->by_name, name);

    if (!kind) {
        kind = xcalloc(1, sizeof(*kind));
        kind->name = xstrdup(name);
        *vec_push(kinds) = kind;
        map_put(&kinds->by_name, name, kind);
    }
    *vec_push(&kind->nodes) = node;
    free(name);
    return kind;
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
    map_free(&kinds->by_name, NULL);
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

bool kinds_node_is_kept(const struct node *node)
{
    return text_lists_meet(node->state, "RESERVED,MAINTENANCE,MAINT,PLANNED,BLOCKED");
}
