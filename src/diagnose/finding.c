#include "diagnose/finding.h"

#include <math.h>

#include "base/text.h"

static const char *const names[FINDING_KIND_COUNT] = {
    [FINDING_UNUSED_GPUS] = "unused_gpus",
    [FINDING_STRAGGLER] = "straggler",
    [FINDING_TAKING_TURNS] = "taking_turns",
    [FINDING_TCP_FALLBACK] = "tcp_fallback",
    [FINDING_SLOW_START] = "slow_start",
    [FINDING_OVERSIZED_REQUEST] = "oversized_request",
    [FINDING_COOLING] = "cooling",
    [FINDING_THROTTLED] = "throttled",
    [FINDING_XID] = "xid",
    [FINDING_GPU_LOST] = "gpu_lost",
    [FINDING_STRAY_PROCESS] = "stray_process",
    [FINDING_REPEAT_OFFENDER] = "repeat_offender",
    [FINDING_IDLE_CLUSTER] = "idle_cluster",
    [FINDING_BACKLOG] = "backlog",
    [FINDING_SPARE_CAPACITY] = "spare_capacity",
    [FINDING_STRANDED_GPUS] = "stranded_gpus",
};

struct finding *findings_add(struct findings *findings, enum finding_kind kind, struct span span)
{
    struct finding *finding = vec_push(findings);

    *finding = (struct finding){ kind, span, .lost_ms = NAN };
    return finding;
}

void findings_free(struct findings *findings)
{
    vec_each (finding, findings) {
        strings_free(&finding->gpus);
        strings_free(&finding->nodes);
        buf_free(&finding->evidence);
        buf_free(&finding->advice);
    }
    vec_free(findings);
}

/* The latest is the likeliest match. */
static void add_once(struct strings *list, const char *text)
{
    for (size_t i = list->count; i-- > 0;) {
        if (text_equal(list->items[i], text))
            return;
    }
    strings_add(list, text);
}

void finding_add_gpu(struct finding *finding, const char *node, int64_t index, int64_t slice)
{
    strings_add(&finding->gpus, name_of_gpu(node, index, slice).text);
    if (*node)
        add_once(&finding->nodes, node);
}

const char *finding_kind_name(enum finding_kind kind)
{
    return names[kind];
}

int finding_kind_named(const char *name)
{
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        if (text_equal(names[kind], name))
            return kind;
    }
    return -1;
}
