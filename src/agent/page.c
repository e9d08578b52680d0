#include "agent/page.h"

#include <math.h>

#include "model/exposed.h"

static void label_gpu(struct page *page, const struct gpu *gpu)
{
    exposition_label(&page->out, "node", page->node);
    exposition_label(&page->out, "gpu", name_of_index(gpu->index, gpu->slice).text);
    exposition_label(&page->out, "uuid", gpu->uuid);
}

/* A cgroup's name has one or the other. */
static void label_job(struct page *page, const struct owner *owner)
{
    if (owner->job_id > 0)
        exposition_label_number(&page->out, "slurm_job", owner->job_id);
    exposition_label(&page->out, "sluid", owner->sluid);
}

static void write_sample(struct page *page, const struct sample *sample)
{
    const struct frame *frame = &page->frame;

    if (sample->subject >= 0) {
        label_gpu(page, &frame->gpus.items[sample->subject]);
    } else if (sample->subject == SUBJECT_NODE) {
        exposition_label(&page->out, "node", page->node);
    } else {
        const struct part *part = &frame->parts.items[SUBJECT_PART(sample->subject)];

        if (part->kind != PART_JOB)
            return;
        exposition_label(&page->out, "node", page->node);
        label_job(page, &part->owner);
    }
    exposition_sample(&page->out, point_mean(&sample->point) * exposed_as(sample->metric)->scale);
}

static void write_catalogue(struct page *page)
{
    metric_each (metric) {
        const struct exposed *exposed = exposed_as(metric);

        (exposed->is_counter ? exposition_counters : exposition_gauges)(
            &page->out, exposed->name, metric_info(metric)->description);
        vec_each (sample, &page->frame.samples) {
            if (sample->metric == metric)
                write_sample(page, sample);
        }
    }
}

const struct event *page_last_xid(const struct page *page, const struct gpu *card)
{
    vec_each (xid, &page->xids) {
        if (!card->slice && event_is_about(xid, card))
            return xid;
    }
    return NULL;
}

static void write_xids(struct page *page)
{
    exposition_gauges(&page->out, "sweat_gpu_last_xid_timestamp_seconds",
                      "When the card had its last Xid; absent until the agent has seen one");
    vec_each (gpu, &page->frame.gpus) {
        const struct event *xid = page_last_xid(page, gpu);

        if (!xid)
            continue;
        label_gpu(page, gpu);
        exposition_label_number(&page->out, "xid", xid->code);
        exposition_sample(&page->out, (double)xid->last_ms / SECOND_MS);
    }
}

static void write_inventory(struct page *page)
{
    exposition_gauges(&page->out, "sweat_gpu_info", "1 for each card and each MIG slice");
    vec_each (gpu, &page->frame.gpus) {
        label_gpu(page, gpu);
        exposition_label(&page->out, "model", gpu->model);
        exposition_label(&page->out, "bus", gpu->bus);
        exposition_sample_of(&page->out, "parent", gpu->parent, 1);
    }
}

static bool is_first_of_its_job(const struct frame *frame, const struct process *process)
{
    for (const struct process *other = frame->processes.items; other < process; other++) {
        if (other->gpu == process->gpu && owner_equal(&other->owner, &process->owner))
            return false;
    }
    return true;
}

/* Only the scheduler knows who holds a GPU. What a node can tell is who uses it. */
static void write_jobs(struct page *page)
{
    exposition_gauges(&page->out, EXPOSED_JOB_INFO, "1 for each job with a process on the GPU");
    vec_each (process, &page->frame.processes) {
        const struct gpu *gpu = &page->frame.gpus.items[process->gpu];

        if (!owner_is_a_job(&process->owner) || !is_first_of_its_job(&page->frame, process))
            continue;
        label_gpu(page, gpu);
        label_job(page, &process->owner);
        if (page->names != METRICS_NAMES_SWEAT)
            page_label_as_dcgm(&page->out, gpu);
        exposition_sample(&page->out, 1);
    }
}

static void write_sources(struct page *page)
{
    exposition_gauges(&page->out, "sweat_agent_source_healthy",
                      "0 if a source fails, even in part; absent where it has nothing to read");
    vec_each (health, &page->frame.health) {
        exposition_label(&page->out, "node", page->node);
        exposition_sample_of(&page->out, "source", health->source,
                             health->status == HEALTH_ABSENT ? NAN : health->status == HEALTH_OK);
    }
}

static void write_agent(struct page *page)
{
    const struct frame *frame = &page->frame;

    exposition_gauges(&page->out, "sweat_agent_build_info", "1, with the agent's version");
    exposition_label(&page->out, "node", page->node);
    exposition_sample_of(&page->out, "version", SWEAT_VERSION, 1);
    exposition_gauges(&page->out, "sweat_agent_frame_timestamp_seconds",
                      "When the newest frame ended");
    exposition_sample_of(&page->out, "node", page->node,
                         frame->length_ms ? (double)frame_span(frame).to_ms / SECOND_MS : NAN);
}

void page_write(struct page *page, bool is_fresh)
{
    buf_truncate(&page->out.text, 0);
    write_agent(page);
    if (!is_fresh)
        return;
    write_sources(page);
    write_inventory(page);
    write_jobs(page);
    if (page->names != METRICS_NAMES_DCGM) {
        write_catalogue(page);
        write_xids(page);
    }
    if (page->names != METRICS_NAMES_SWEAT)
        page_write_dcgm(page);
}

void page_free(struct page *page)
{
    frame_free(&page->frame);
    vec_free(&page->xids);
    exposition_free(&page->out);
}
