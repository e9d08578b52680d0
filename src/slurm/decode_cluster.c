#include "slurm/decode.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "slurm/gres.h"
#include "slurm/reply.h"

#define MIB INT64_C(1048576)

static char *allocated_gpus(const json_t *item)
{
    struct gres_list used = gres_parse(json_text_at(item, "gres_used"));
    struct buf indices = { 0 };

    vec_each (gres, &used) {
        if (!gres_is_gpu_or_part(gres))
            continue;
        vec_each (device, &gres->devices)
            buf_printf(&indices, "%s%" PRId64, indices.length ? "," : "", device->index);
    }
    gres_free(&used);
    return buf_take(&indices);
}

void decode_node(const json_t *item, struct nodes *nodes)
{
    struct gres_list gres = gres_parse(json_text_at(item, "gres"));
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
    node->gpus_allocated = allocated_gpus(item);
    gres_free(&gres);
}

void decode_partition(const json_t *item, struct partitions *partitions)
{
    struct partition *partition = vec_push(partitions);
    struct buf state = { 0 };

    reply_state(&state, item, "partition.state");
    partition->name = xstrdup(json_text_at(item, "name"));
    partition->state = buf_take(&state);
    partition->nodes = xstrdup(json_text_at(item, "nodes.configured"));
    partition->time_limit_s = reply_time_limit_s(item, "maximums.time");
}

/* "[DAYS-]HH:MM:SS" or "UNLIMITED". */
static int64_t parse_time_limit(const char *text)
{
    int64_t days = 0;
    int64_t seconds = 0;
    int64_t part;

    if (text_equal(text, "UNLIMITED"))
        return JOB_UNLIMITED;
    if (strchr(text, '-') && (!number_scan(&text, &days) || !text_skip(&text, "-")))
        return 0;
    for (int i = 0; i < 3 && number_scan(&text, &part); i++) {
        seconds = seconds * 60 + min64(part, UINT32_MAX);
        text_skip(&text, ":");
    }
    return min64(days, UINT32_MAX) * 86400 + seconds;
}

static const char *value_of(const struct strings *words, const char *key)
{
    vec_each (word, words) {
        const char *value = *word;

        if (text_skip(&value, key))
            return text_equal(value, "(null)") ? "" : value;
    }
    return "";
}

void decode_partition_lines(const char *text, struct partitions *partitions)
{
    struct strings lines = { 0 };

    strings_split(&lines, text, "\n");
    vec_each (line, &lines) {
        struct strings words = { 0 };

        strings_split(&words, *line, " ");
        if (*value_of(&words, "PartitionName="))
            *vec_push(partitions) = (struct partition){
                .name = xstrdup(value_of(&words, "PartitionName=")),
                .state = xstrdup(value_of(&words, "State=")),
                .nodes = xstrdup(value_of(&words, "Nodes=")),
                .time_limit_s = parse_time_limit(value_of(&words, "MaxTime=")),
            };
        strings_free(&words);
    }
    strings_free(&lines);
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
