#include "cli/run_gpus.h"

#include <fcntl.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/run_frames.h"
#include "cli/run_place.h"

#define VARIABLE "CUDA_VISIBLE_DEVICES"

static bool is_adopted(const struct run_gpus *gpus, const char *uuid)
{
    vec_each (known, &gpus->adopted) {
        if (text_equal(*known, uuid))
            return true;
    }
    return false;
}

void run_gpus_adopt(struct run_gpus *gpus, const char *uuid)
{
    if (!is_adopted(gpus, uuid))
        strings_add(&gpus->adopted, uuid);
}

void run_gpus_free(struct run_gpus *gpus)
{
    strings_free(&gpus->adopted);
}

/* The card at this place in the order of the bus, or -1. */
static int find_by_rank(const struct frame *frame, int64_t rank)
{
    vec_each (card, &frame->gpus) {
        int64_t before = 0;

        vec_each (other, &frame->gpus)
            before += !other->slice && other->index < card->index;
        if (!card->slice && before == rank)
            return (int)(card - frame->gpus.items);
    }
    return -1;
}

/* The start of a UUID will do if it is only one's. Old drivers name a slice MIG-CARD/GI/CI. */
static int find_by_name(const struct frame *frame, const char *name)
{
    int found = -1;

    vec_each (gpu, &frame->gpus) {
        const char *at = name;
        int64_t instance, compute_instance;
        const bool is_old_name = gpu->slice && text_skip(&at, "MIG-") &&
                                 text_skip(&at, gpu->parent) && text_skip(&at, "/") &&
                                 number_scan(&at, &instance) && text_skip(&at, "/") &&
                                 number_scan(&at, &compute_instance) && instance == gpu->instance &&
                                 compute_instance == gpu->compute_instance;

        if (!is_old_name && strncasecmp(gpu->uuid, name, strlen(name)) != 0)
            continue;
        if (found >= 0)
            return -1;
        found = (int)(gpu - frame->gpus.items);
    }
    return found;
}

/* Why CUDA's numbers may not be in the order of the frame's; NULL if they are. */
static const char *doubt_of_order(const struct frame *frame)
{
    const struct health *nvml = frame_health(frame, "nvml");

    if (nvml && strstr(nvml->message, "hangs") && frame->gpus.count) {
        vec_each (gpu, &frame->gpus) {
            if (find_by_rank(frame, gpu->index) < 0)
                return "a GPU does not answer";
        }
    }
    vec_each (gpu, &frame->gpus) {
        if (!gpu->slice &&
            !text_equal(gpu->model, frame->gpus.items[find_by_rank(frame, 0)].model) &&
            !text_equal(run_variable("CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
            return "the cards differ and CUDA_DEVICE_ORDER is not PCI_BUS_ID";
    }
    return NULL;
}

static bool is_own(const struct run_gpus *gpus, const struct process *process)
{
    return tasks_has(gpus->tasks, process->pid) ||
           (owner_is_a_job(gpus->owner) && owner_equal(gpus->owner, &process->owner));
}

/* As CUDA does, it stops at the first entry that names nothing. */
static void follow_list(struct run_gpus *gpus, struct frame *frame, const char *list, bool *kept)
{
    const char *doubt = doubt_of_order(frame);
    bool by_number[NODE_MAX_GPUS] = { false };
    struct strings entries = { 0 };
    bool has_numbers = false;
    bool has_all = true;

    strings_split(&entries, list, ", ");
    vec_each (entry, &entries) {
        int64_t rank;
        const bool is_number = number_parse(*entry, 0, INT32_MAX, &rank);
        const int at = is_number ? find_by_rank(frame, rank) : find_by_name(frame, *entry);

        has_numbers |= is_number;
        if (at < 0 && frame->gpus.count)
            run_frames_note(frame, VARIABLE " has '%.60s', which is none of this node's GPUs",
                            *entry);
        if (at < 0)
            break;
        (is_number ? by_number : kept)[at] = true;
    }
    for (size_t i = 0; i < frame->gpus.count; i++)
        has_all &= by_number[i] || frame->gpus.items[i].slice;
    if (!entries.count)
        run_frames_note(frame, VARIABLE " is empty, so the command may use no GPU");
    if (doubt && has_numbers && !has_all) {
        run_frames_note(frame,
                        "which GPUs " VARIABLE " means is not sure, since %s: only those that "
                        "the command was seen on are watched",
                        doubt);
        vec_each (process, &frame->processes) {
            if (is_own(gpus, process))
                run_gpus_adopt(gpus, frame->gpus.items[process->gpu].uuid);
        }
    } else {
        for (size_t i = 0; i < frame->gpus.count; i++)
            kept[i] |= by_number[i];
    }
    strings_free(&entries);
}

static void keep_families(struct frame *frame, const bool *named, bool *kept)
{
    bool is_unsure = false;

    for (size_t i = 0; i < frame->gpus.count; i++) {
        const struct gpu *gpu = &frame->gpus.items[i];
        const int card = gpu->slice ? frame_find_gpu(frame, gpu->parent) : -1;

        if (card >= 0 && named[card]) {
            is_unsure |= !kept[i];
            kept[i] = true;
        }
        if (card >= 0 && kept[i])
            kept[card] = true;
    }
    if (is_unsure)
        run_frames_note(frame, VARIABLE " names a card that MIG has split, and not which slice: "
                                        "all of them are watched");
}

/* A command that is on a GPU which the variable does not name has chosen for itself, and from then
 * on only its processes tell which are its GPUs. The job's others may have variables of their own.
 */
static void follow_processes(struct run_gpus *gpus, struct frame *frame, bool *kept)
{
    vec_each (process, &frame->processes) {
        const char *uuid = frame->gpus.items[process->gpu].uuid;
        const bool is_unnamed = !kept[process->gpu] && tasks_has(gpus->tasks, process->pid);

        if (is_unnamed)
            text_copy(gpus->unnamed, sizeof(gpus->unnamed), uuid);
        if (is_unnamed || (kept[process->gpu] && is_own(gpus, process)))
            run_gpus_adopt(gpus, uuid);
    }
    if (!*gpus->unnamed)
        return;
    for (size_t i = 0; i < frame->gpus.count; i++)
        kept[i] = is_adopted(gpus, frame->gpus.items[i].uuid);
    keep_families(frame, (const bool[NODE_MAX_GPUS]){ false }, kept);
    run_frames_note(frame,
                    "the command was on %s, which " VARIABLE " does not name: from then on, only "
                    "the GPUs that it was seen on are watched",
                    gpus->unnamed);
}

static void note_strangers(struct run_gpus *gpus, struct frame *frame, const bool *kept)
{
    vec_each (process, &frame->processes) {
        const bool is_other_job = owner_is_a_job(gpus->owner) && !is_own(gpus, process);
        const bool is_other_program = !owner_is_a_job(gpus->owner) &&
                                      !*run_variable("SLURM_JOB_ID") && gpus->tasks->count &&
                                      !gpus->tasks->is_partial && !is_own(gpus, process);

        if (kept[process->gpu] && process->owner.job_id != OWNER_UNKNOWN &&
            (is_other_job || is_other_program))
            text_copy(gpus->stranger, sizeof(gpus->stranger), frame->gpus.items[process->gpu].uuid);
    }
    if (*gpus->stranger)
        run_frames_note(frame,
                        "%s has had a process that does not seem to be the command's, and a GPU's "
                        "readings are those of all its processes",
                        gpus->stranger);
}

void run_gpus_choose(struct run_gpus *gpus, struct frame *frame, bool kept[NODE_MAX_GPUS])
{
    const char *list = getenv(VARIABLE);
    bool named[NODE_MAX_GPUS];

    for (size_t i = 0; i < NODE_MAX_GPUS; i++)
        kept[i] = !list;
    if (list)
        follow_list(gpus, frame, list, kept);
    else if (frame->gpus.count && *run_variable("SLURM_JOB_ID") &&
             !run_variable_number("SLURM_GPUS_ON_NODE"))
        run_frames_note(frame, "Slurm names no GPU of the job's here, so those that are watched "
                               "may be other jobs'");
    memcpy(named, kept, sizeof(named));
    for (size_t i = 0; i < frame->gpus.count; i++)
        kept[i] |= is_adopted(gpus, frame->gpus.items[i].uuid);
    keep_families(frame, named, kept);
    if (list)
        follow_processes(gpus, frame, kept);
    note_strangers(gpus, frame, kept);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int64_t rank_among(const struct strings *buses, const char *bus)
{
    for (size_t i = 0; *bus && i < buses->count; i++) {
        if (strncasecmp(basename(buses->items[i]), bus, strlen(bus)) == 0)
            return (int64_t)i;
    }
    return -1;
}

static bool renumber_by(struct frame *frame, struct strings *buses)
{
    vec_sort(buses, compare_names);
    vec_each (gpu, &frame->gpus) {
        if (rank_among(buses, gpu->bus) < 0)
            return false;
    }
    vec_each (gpu, &frame->gpus)
        gpu->index = rank_among(buses, gpu->bus);
    return true;
}

void run_gpus_renumber(struct frame *frame, const char *sysroot)
{
    char *folder = xasprintf("%s/proc/driver/nvidia/gpus", sysroot);
    struct strings of_node = { 0 };
    struct strings of_frame = { 0 };
    bool has_clash = false;

    file_list_folders(AT_FDCWD, folder, &of_node);
    vec_each (card, &frame->gpus) {
        if (card->slice)
            continue;
        strings_add(&of_frame, card->bus);
        for (const struct gpu *other = frame->gpus.items; other < card; other++)
            has_clash |= !other->slice && other->index == card->index;
    }
    if (!renumber_by(frame, &of_node) && has_clash)
        renumber_by(frame, &of_frame);
    strings_free(&of_frame);
    strings_free(&of_node);
    free(folder);
}
