#include "slurm/decode.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "slurm/gres.h"
#include "slurm/reply.h"

#define MIB INT64_C(1048576)

static char *allocated_gpus(const struct gres_list *used)
{
    struct buf indices = { 0 };

    vec_each (gres, used) {
        if (!gres_is_gpu_or_part(gres))
            continue;
        vec_each (device, &gres->devices)
            buf_printf(&indices, "%s%" PRId64, indices.length ? "," : "", device->index);
    }
    return buf_take(&indices);
}

/* Shards and MPS units take up at least the GPUs that they would fill. */
static int64_t count_used_gpus(const struct node *node, const struct gres_list *used)
{
    const int64_t offered = node->shard_count + node->mps_count;
    const int64_t taken = gres_count(used, "shard") + gres_count(used, "mps");
    const int64_t shared = offered ? round_up(taken * node->gpu_count, offered) / offered : 0;

    return min64(gres_count(used, "gpu") + shared, node->gpu_count);
}

/* Gives a type to GPUs that have none yet, until there are as many of it as the node has. */
static void fill_type(const char **types, const struct node *node, const struct gres_list *all,
                      const char *type)
{
    int64_t left = 0;

    vec_each (gres, all)
        left += text_equal(gres->name, "gpu") && text_equal(gres->type, type) ? gres->count : 0;
    for (int64_t i = 0; i < node->gpu_count; i++)
        left -= types[i] && text_equal(types[i], type);
    for (int64_t i = 0; i < node->gpu_count && left > 0; i++) {
        left -= !types[i];
        types[i] = types[i] ? types[i] : type;
    }
}

/* Slurm gives the indices only of those in use. The rest are taken to be in the order listed. */
static char *types_by_index(const struct node *node, const struct gres_list *all,
                            const struct gres_list *used)
{
    const char *types[NODE_MAX_GPUS] = { 0 };
    struct buf text = { 0 };

    if (!strchr(node->gpu_type, ','))
        return xstrdup("");
    vec_each (gres, used) {
        for (size_t i = 0; text_equal(gres->name, "gpu") && i < gres->devices.count; i++)
            types[gres->devices.items[i].index] = gres->type;
    }
    vec_each (gres, all)
        fill_type(types, node, all, gres->type);
    for (int64_t i = 0; i < node->gpu_count; i++)
        buf_join(&text, ",", types[i] && *types[i] ? types[i] : "gpu");
    return buf_take(&text);
}

/* 22.05 has no field for them, but leaves them out of the node's TRES. */
static int64_t specialized_cpus(const json_t *item)
{
    struct gres_list tres = gres_parse(json_text_at(item, "tres"));
    const int64_t effective = reply_number(item, "effective_cpus", gres_count(&tres, "cpu"));

    gres_free(&tres);
    return effective > 0 ? max64(reply_count(item, "cpus") - effective, 0) : 0;
}

void decode_node(const json_t *item, struct nodes *nodes)
{
    struct gres_list gres = gres_parse(json_text_at(item, "gres"));
    struct gres_list used = gres_parse(json_text_at(item, "gres_used"));
    struct node *node = vec_push(nodes);
    struct buf text = { 0 };

    node->name = xstrdup(json_text_at(item, "name"));
    reply_state(&text, item, "state");
    reply_state(&text, item, "state_flags");
    node->state = buf_take(&text);
    node->reason = xstrdup(json_text_at(item, "reason"));
    reply_words(&text, item, "partitions");
    node->partitions = buf_take(&text);
    node->cpu_count = reply_count(item, "cpus");
    node->cpus_allocated = reply_count(item, "alloc_cpus");
    node->memory_bytes = reply_count(item, "real_memory") * MIB;
    node->memory_allocated_bytes = reply_count(item, "alloc_memory") * MIB;
    node->gpu_count = min64(gres_count(&gres, "gpu"), NODE_MAX_GPUS);
    node->shard_count = gres_count(&gres, "shard");
    node->mps_count = gres_count(&gres, "mps");
    gres_add_gpu_types(&gres, &text);
    node->gpu_type = buf_take(&text);
    node->gpus_allocated = allocated_gpus(&used);
    reply_words(&text, item, "features");
    node->features = buf_take(&text);
    node->gpu_types = types_by_index(node, &gres, &used);
    node->gpus_used = count_used_gpus(node, &used);
    node->cpus_specialized = specialized_cpus(item);
    node->memory_specialized_bytes = reply_count(item, "specialized_memory") * MIB;
    node->owner = xstrdup(json_text_at(item, "owner"));
    gres_free(&used);
    gres_free(&gres);
}

void decode_coordinators(const char *text, struct coordinators *coordinators)
{
    struct strings lines = { 0 };

    strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        const char *bar = strchr(*line, '|');

        if (bar && bar > *line && bar[1])
            *vec_push(coordinators) =
                (struct coordinator){ xstrndup(*line, bar - *line), xstrdup(bar + 1) };
    }
    strings_free(&lines);
}
