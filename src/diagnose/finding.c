#include "diagnose/finding.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

#define NAMES_SHOWN 4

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

void finding_say(struct buf *clauses, const char *format, ...)
{
    char clause[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(clause, sizeof(clause), format, args);
    va_end(args);
    buf_join(clauses, "; ", clause);
}

static void name_some(struct buf *out, const struct strings *list)
{
    for (size_t i = 0; i < list->count && i < NAMES_SHOWN; i++)
        buf_printf(out, "%s%s", !i ? "" : i + 1 == list->count ? " and " : ", ", list->items[i]);
    if (list->count > NAMES_SHOWN)
        buf_printf(out, " and %zu more", list->count - NAMES_SHOWN);
}

void finding_name_gpus(struct buf *out, const struct strings *gpus)
{
    struct strings nodes = { 0 };

    if (gpus->count <= NAMES_SHOWN) {
        name_some(out, gpus);
        return;
    }
    vec_each (gpu, gpus) {
        char node[NAME_SIZE];

        snprintf(node, sizeof(node), "%.*s", (int)strcspn(*gpu, ":"), *gpu);
        add_once(&nodes, node);
    }
    strings_sort(&nodes);
    buf_printf(out, "%zu GPUs of ", gpus->count);
    name_some(out, &nodes);
    strings_free(&nodes);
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
