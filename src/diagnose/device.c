#include "diagnose/device.h"

#include <inttypes.h>

#include "base/number.h"
#include "base/units.h"
#include "model/meaning.h"

#define STRAY_AFTER_MS MINUTE_MS
#define MOST_NAMED 4

/* A display server or an MPS daemon: a system account's, and too small to be a CUDA program. */
#define SYSTEM_UIDS 1000
#define SERVICE_BYTES (INT64_C(128) << 20)

static struct finding *add(struct findings *findings, enum finding_kind kind, struct span span,
                           const char *node, const struct gpu *gpu)
{
    struct finding *finding = findings_add(findings, kind, span);

    if (gpu)
        finding_add_gpu(finding, node, gpu->index, gpu->slice);
    else
        strings_add(&finding->nodes, node);
    return finding;
}

void device_lost(const char *node, const struct gpu *gpu, int64_t slurm_index, struct span span,
                 struct findings *findings)
{
    struct finding *finding = add(findings, FINDING_GPU_LOST, span, node, gpu);

    if (gpu)
        buf_printf(&finding->evidence, "the driver has lost %s", finding->gpus.items[0]);
    else if (slurm_index >= 0)
        buf_printf(&finding->evidence, "the driver of %s does not list Slurm's GPU %" PRId64, node,
                   slurm_index);
    else
        buf_printf(&finding->evidence, "the driver of %s lists fewer GPUs than Slurm has", node);
    if (span_length_ms(span)) {
        buf_printf(&finding->evidence, ", for %s now",
                   clock_duration_label(span_length_ms(span) / SECOND_MS).text);
        finding->lost_ms =
            (double)span_length_ms(span) * (gpu && gpu->fraction > 0 ? gpu->fraction : 1);
    }
    buf_puts(&finding->advice, "drain and reboot the node; tell its vendor if the GPU stays away");
}

bool device_is_fault(const struct event *event)
{
    const enum cause cause = meaning_of(event)->cause;

    return event->kind == EVENT_XID && (cause == CAUSE_HARDWARE || cause == CAUSE_SYSTEM);
}

/* Tells of all the events of one code at the first of them. */
static void word_code(struct finding *finding, const struct events *events,
                      const struct event *event)
{
    const struct meaning *meaning = meaning_of(event);
    int64_t count = 0;

    vec_each (other, events) {
        if (!device_is_fault(other) || other->code != event->code)
            continue;
        if (other < event)
            return;
        count += event_count(other);
    }
    buf_printf(&finding->evidence, "%sXid %" PRId64, finding->evidence.length ? "; " : "",
               event->code);
    if (count > 1)
        buf_printf(&finding->evidence, ", %" PRId64 " times", count);
    if (meaning->summary)
        buf_printf(&finding->evidence, ": %s", meaning->summary);
    if (meaning->advice && !strstr(buf_text(&finding->advice), meaning->advice))
        buf_join(&finding->advice, "; ", meaning->advice);
}

void device_xids(const char *node, const struct gpu *gpu, const struct events *events,
                 struct findings *findings)
{
    struct finding *finding = NULL;

    vec_each (event, events) {
        if (!device_is_fault(event))
            continue;
        if (!finding)
            finding = add(findings, FINDING_XID, (struct span){ CLOCK_MAX_MS, 0 }, node, gpu);
        finding->span.from_ms = min64(finding->span.from_ms, event->first_ms);
        finding->span.to_ms = max64(finding->span.to_ms, event->last_ms);
        word_code(finding, events, event);
    }
    if (finding && !gpu && *events->items[0].bus)
        buf_printf(&finding->evidence, "; at PCI address %s", events->items[0].bus);
    if (finding && !finding->advice.length)
        buf_puts(&finding->advice, "tell the GPU's vendor if it happens again");
}

static bool is_service(const struct process *process)
{
    return !owner_is_a_job(&process->owner) && process->uid >= 0 && process->uid < SYSTEM_UIDS &&
           process->memory_bytes >= 0 && process->memory_bytes < SERVICE_BYTES;
}

static void word_process(struct buf *out, const struct process *process)
{
    buf_printf(out, "; process %" PRId64, process->pid);
    if (process->uid >= 0)
        buf_printf(out, " of uid %" PRId64, process->uid);
    if (process->owner.job_id > 0)
        buf_printf(out, ", from job %" PRId64, process->owner.job_id);
    else if (*process->owner.sluid)
        buf_printf(out, ", from job %s", process->owner.sluid);
    else if (process->owner.job_id == OWNER_NO_JOB)
        buf_puts(out, ", outside any job");
    if (process->memory_bytes >= 0)
        buf_printf(out, ", with %s", units_label((double)process->memory_bytes, "bytes").text);
}

void device_strays(const struct frame *frame, int subject, const struct strays *strays,
                   struct span unheld, struct findings *findings)
{
    const struct gpu *gpu = &frame->gpus.items[subject];
    const double util = frame_value(frame, subject, METRIC_GPU_UTIL);
    struct span span = { unheld.to_ms, unheld.to_ms };
    struct buf processes = { 0 };
    struct finding *finding;
    size_t count = 0;

    vec_each (stray, strays) {
        const int64_t since_ms = max64(stray->since_ms, unheld.from_ms);

        if (is_service(&stray->process) || unheld.to_ms - since_ms < STRAY_AFTER_MS)
            continue;
        span.from_ms = min64(span.from_ms, since_ms);
        if (++count <= MOST_NAMED)
            word_process(&processes, &stray->process);
    }
    if (!count)
        return;
    finding = add(findings, FINDING_STRAY_PROCESS, span, frame->node, gpu);
    buf_printf(&finding->evidence, "no job holds %s, but it has been in use for %s or more%s",
               finding->gpus.items[0], clock_duration_label(span_length_ms(span) / SECOND_MS).text,
               processes.data);
    if (count > MOST_NAMED)
        buf_printf(&finding->evidence, "; %zu more", count - MOST_NAMED);
    if (util >= 0)
        buf_printf(&finding->evidence, "; utilisation is %s", units_label(util, "%").text);
    buf_puts(&finding->advice,
             "find out whose it is and end it before a job is given this GPU; "
             "ConstrainDevices=yes and pam_slurm_adopt keep processes to their jobs' GPUs");
    buf_free(&processes);
}
