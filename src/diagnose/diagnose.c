#include "diagnose/diagnose.h"

#include "base/number.h"
#include "model/fields.h"

#define UNHELD_MAX 64

/* An empty MIG slice shows some tens of MiB in use, and a CUDA context takes hundreds. */
#define VACANT_BYTES (128.0 * 1048576)

/* What one slice shows of one GPU, taken alone. */
enum sight {
    SIGHT_RELEASED,
    SIGHT_LOST,
    SIGHT_SUSPENDED,
    SIGHT_NOTHING,
    SIGHT_QUIET,
    SIGHT_BUSY,
};

/* What is remembered of a GPU besides its usage. */
struct memory {
    int64_t busy_ms;         /* the length of the current stretch of work */
    int64_t busy_startup_ms; /* how much of that was counted as start-up */
    int64_t pending_ms;      /* quiet time that has no state yet */
    int64_t after_work;      /* the current quiet spell came straight after work */
    int64_t was_busy;        /* at any time, or may have been in a window shared with a neighbour */
    int64_t was_doubted;     /* the run may have been at work on some other GPU */
    int64_t has_worked;      /* for long enough at a stretch */
    int64_t startup_quiet_ms; /* start-up time within quiet spells long enough to be idle */
    int64_t spell_startup_ms; /* start-up time within the current spell, not yet counted there */
};

struct diagnosis {
    const struct rules *rules;
    int64_t active_ms; /* the run's time, without suspensions */
    int64_t started;   /* one of its GPUs has done sustained work */
    struct summary settled;
    struct memory *memories;
};

enum {
    RECORD_RUN = 1,
    RECORD_SETTLED = 2,
    RECORD_MEMORY = 3,
};

static const struct field run_fields[] = {
    FIELD(struct diagnosis, active_ms),
    FIELD(struct diagnosis, started),
    FIELDS_END,
};

#define MEMORY(member) FIELD(struct memory, member)
static const struct field memory_fields[] = {
    MEMORY(busy_ms),    MEMORY(busy_startup_ms),  MEMORY(pending_ms),
    MEMORY(after_work), MEMORY(was_busy),         MEMORY(was_doubted),
    MEMORY(has_worked), MEMORY(startup_quiet_ms), MEMORY(spell_startup_ms),
    FIELDS_END,
};

struct diagnosis *diagnose_create(const struct rules *rules, int64_t start_ms, size_t gpu_count)
{
    struct diagnosis *diagnosis = xcalloc(1, sizeof(*diagnosis));

    diagnosis->rules = rules;
    diagnosis->settled.until_ms = start_ms;
    diagnosis->settled.gpus.items = xcalloc(gpu_count, sizeof(struct usage));
    diagnosis->settled.gpus.count = diagnosis->settled.gpus.capacity = gpu_count;
    diagnosis->memories = xcalloc(gpu_count, sizeof(struct memory));
    return diagnosis;
}

void diagnose_destroy(struct diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    summary_free(&diagnosis->settled);
    free(diagnosis->memories);
    free(diagnosis);
}

int64_t diagnose_until_ms(const struct diagnosis *diagnosis)
{
    return diagnosis->settled.until_ms;
}

const struct unheld_list *diagnose_unheld(const struct diagnosis *diagnosis)
{
    return &diagnosis->settled.unheld;
}

static bool is_starting(const struct diagnosis *diagnosis)
{
    return !diagnosis->started && diagnosis->active_ms < diagnosis->rules->startup_max_ms;
}

/* All that can be told of a MIG slice without its counters is whether anything is on it. */
static bool is_vacant(const struct gpu_slice *gpu)
{
    return gpu->is_mig && gpu->figures[FIGURE_UTIL].covered_ms <= 0 &&
           point_max(&gpu->figures[FIGURE_PROCESSES]) == 0 &&
           point_max(&gpu->figures[FIGURE_MEM_USED]) <= VACANT_BYTES;
}

static bool is_quiet(const struct rules *rules, const struct gpu_slice *gpu)
{
    return is_vacant(gpu) || point_max(&gpu->figures[FIGURE_UTIL]) <= (double)rules->idle_util;
}

/* Where Slurm and the processes disagree, the readings may not be about this run's work. */
static bool is_in_doubt(const struct rules *rules, const struct gpu_slice *gpu)
{
    return !gpu->own && (gpu->own_elsewhere || (gpu->other_job && !is_quiet(rules, gpu)));
}

static enum sight look(const struct rules *rules, const struct slice *slice,
                       const struct gpu_slice *gpu, int64_t length_ms)
{
    if (gpu->released)
        return SIGHT_RELEASED;
    if (point_max(&gpu->figures[FIGURE_LOST]) > 0)
        return SIGHT_LOST;
    if (slice->kind == SLICE_SUSPENDED)
        return SIGHT_SUSPENDED;
    if (2 * gpu->figures[is_vacant(gpu) ? FIGURE_PROCESSES : FIGURE_UTIL].covered_ms <
            (double)length_ms ||
        is_in_doubt(rules, gpu))
        return SIGHT_NOTHING;
    if (!is_quiet(rules, gpu))
        return SIGHT_BUSY;
    return slice->kind == SLICE_MAYBE_SUSPENDED ? SIGHT_NOTHING : SIGHT_QUIET;
}

/* A short spell is a pause within work, such as a checkpoint, if work is seen next to it. */
static void end_spell(struct usage *usage, struct memory *memory, bool work_follows)
{
    const bool pause = work_follows || memory->after_work;

    usage->state_ms[pause ? STATE_WORKING : STATE_UNKNOWN] += memory->pending_ms;
    usage->quiet_ms = memory->pending_ms = memory->spell_startup_ms = 0;
    memory->after_work = work_follows;
}

static void step_quiet(const struct diagnosis *diagnosis, struct usage *usage,
                       struct memory *memory, int64_t length_ms)
{
    const bool long_enough = usage->quiet_ms + length_ms >= diagnosis->rules->idle_after_ms;

    usage->quiet_ms += length_ms;
    memory->busy_ms = memory->busy_startup_ms = 0;
    if (is_starting(diagnosis)) {
        usage->state_now = STATE_STARTUP;
        usage->state_ms[STATE_STARTUP] += length_ms;
        memory->spell_startup_ms += length_ms;
    } else {
        usage->state_now = long_enough          ? STATE_IDLE
                           : memory->after_work ? STATE_WORKING
                                                : STATE_UNKNOWN;
        memory->pending_ms += length_ms;
    }
    if (long_enough) {
        usage->state_ms[STATE_IDLE] += memory->pending_ms;
        memory->startup_quiet_ms += memory->spell_startup_ms;
        memory->pending_ms = memory->spell_startup_ms = 0;
    }
}

static void step_busy(const struct diagnosis *diagnosis, struct usage *usage, struct memory *memory,
                      int64_t length_ms)
{
    end_spell(usage, memory, true);
    usage->state_now = is_starting(diagnosis) ? STATE_STARTUP : STATE_WORKING;
    usage->state_ms[usage->state_now] += length_ms;
    memory->was_busy = true;
    memory->busy_ms += length_ms;
    memory->busy_startup_ms += is_starting(diagnosis) ? length_ms : 0;
    if (memory->busy_ms >= diagnosis->rules->sustained_work_ms)
        memory->has_worked = true;
}

static void step_unjudged(struct usage *usage, struct memory *memory, enum sight sight,
                          int64_t length_ms)
{
    end_spell(usage, memory, false);
    memory->busy_ms = memory->busy_startup_ms = 0;
    usage->state_now = sight == SIGHT_LOST        ? STATE_DOWN
                       : sight == SIGHT_SUSPENDED ? STATE_SUSPENDED
                       : sight == SIGHT_RELEASED  ? STATE_FREE
                                                  : STATE_UNKNOWN;
    if (sight != SIGHT_RELEASED)
        usage->state_ms[usage->state_now] += length_ms;
}

static void take_evidence(const struct rules *rules, struct usage *usage,
                          const struct gpu_slice *gpu, int64_t length_ms)
{
    usage->own_ms += gpu->own ? length_ms : 0;
    usage->other_job_ms += gpu->other_job ? length_ms : 0;
    usage->no_job_ms += gpu->no_job ? length_ms : 0;
    for (int figure = 0; figure < FIGURE_COUNT && !is_in_doubt(rules, gpu); figure++)
        point_merge(&usage->figures[figure], &gpu->figures[figure]);
}

static void note_unheld(struct unheld_list *all, const struct unheld *seen, int64_t length_ms)
{
    vec_each (unheld, all) {
        if (unheld->gpu_id == seen->gpu_id) {
            unheld->used_ms += length_ms;
            return;
        }
    }
    if (all->count < UNHELD_MAX) {
        *vec_push(all) = *seen;
        vec_last(all)->used_ms = length_ms;
    }
}

/* The stretch of work that ends the start-up is not part of it. */
static void end_startup(struct diagnosis *diagnosis)
{
    diagnosis->started = true;
    for (size_t i = 0; i < diagnosis->settled.gpus.count; i++) {
        struct usage *usage = &diagnosis->settled.gpus.items[i];
        const int64_t work_ms = diagnosis->memories[i].busy_startup_ms;

        if (!work_ms)
            continue;
        usage->state_ms[STATE_STARTUP] -= work_ms;
        usage->state_ms[STATE_WORKING] += work_ms;
        usage->state_now = STATE_WORKING;
    }
}

void diagnose_step(struct diagnosis *diagnosis, const struct slice *slice)
{
    const int64_t length_ms = slice->end_ms - diagnosis->settled.until_ms;
    bool sustained = false;

    if (length_ms <= 0)
        return;
    for (size_t i = 0; i < diagnosis->settled.gpus.count; i++) {
        const enum sight sight = look(diagnosis->rules, slice, &slice->gpus[i], length_ms);
        struct usage *usage = &diagnosis->settled.gpus.items[i];
        struct memory *memory = &diagnosis->memories[i];

        if (sight == SIGHT_QUIET)
            step_quiet(diagnosis, usage, memory, length_ms);
        else if (sight == SIGHT_BUSY)
            step_busy(diagnosis, usage, memory, length_ms);
        else
            step_unjudged(usage, memory, sight, length_ms);
        if (sight != SIGHT_RELEASED && sight != SIGHT_SUSPENDED)
            take_evidence(diagnosis->rules, usage, &slice->gpus[i], length_ms);
        memory->was_doubted |= slice->gpus[i].own_elsewhere && !slice->gpus[i].own;
        sustained = sustained || memory->has_worked;
    }
    for (size_t i = 0; slice->unheld && i < slice->unheld->count; i++)
        note_unheld(&diagnosis->settled.unheld, &slice->unheld->items[i], length_ms);
    if (sustained && !diagnosis->started)
        end_startup(diagnosis);
    if (slice->kind != SLICE_SUSPENDED)
        diagnosis->active_ms += length_ms;
    diagnosis->settled.until_ms = slice->end_ms;
}

void diagnose_glimpse(struct diagnosis *diagnosis, const struct gpu_slice *gpus, bool is_last)
{
    for (size_t i = 0; i < diagnosis->settled.gpus.count; i++) {
        const struct gpu_slice *gpu = &gpus[i];

        /* Processes are listed as a window ends, and by then those of an ended run are gone. */
        if (point_max(&gpu->figures[FIGURE_UTIL]) > (double)diagnosis->rules->idle_util &&
            (gpu->own || (is_last && !gpu->other_job)))
            diagnosis->memories[i].was_busy = true;
    }
}

/* How much of the start-up, and of the time that has no state yet, was plain idleness. That takes a
 * GPU which never got going, and which was watched closely enough to be sure of it. */
static int64_t false_start_ms(const struct diagnosis *diagnosis, const struct usage *usage,
                              const struct memory *memory, bool finished)
{
    const int64_t seen_ms = usage->state_ms[STATE_STARTUP] + memory->pending_ms;

    if (memory->has_worked || memory->was_doubted ||
        usage->state_ms[STATE_UNKNOWN] >= seen_ms + usage->state_ms[STATE_IDLE] ||
        (!finished && (is_starting(diagnosis) || memory->busy_ms)))
        return 0;
    /* A finished run that never touched the GPU was idle even if it was shorter than a spell. */
    if (finished && !memory->was_busy && seen_ms >= diagnosis->rules->sustained_work_ms)
        return seen_ms;
    return memory->startup_quiet_ms;
}

static void settle_provisionally(const struct diagnosis *diagnosis, struct usage *usage,
                                 const struct memory *memory, bool finished)
{
    int64_t *const state_ms = usage->state_ms;
    const int64_t idle_ms = false_start_ms(diagnosis, usage, memory, finished);
    const int64_t from_startup_ms = min64(idle_ms, state_ms[STATE_STARTUP]);

    state_ms[STATE_IDLE] += idle_ms;
    state_ms[STATE_STARTUP] -= from_startup_ms;
    state_ms[memory->after_work ? STATE_WORKING : STATE_UNKNOWN] +=
        memory->pending_ms - (idle_ms - from_startup_ms);
    /* Work that only the run's end cut short is work. */
    if (finished && !diagnosis->started) {
        state_ms[STATE_STARTUP] -= memory->busy_startup_ms;
        state_ms[STATE_WORKING] += memory->busy_startup_ms;
    }
    if (idle_ms && usage->quiet_ms >= diagnosis->rules->idle_after_ms)
        usage->state_now = STATE_IDLE;
}

struct summary diagnose_summary(const struct diagnosis *diagnosis, int64_t end_ms)
{
    struct summary summary = { .until_ms = max64(diagnosis->settled.until_ms, end_ms) };
    const int64_t tail_ms = summary.until_ms - diagnosis->settled.until_ms;

    for (size_t i = 0; i < diagnosis->settled.gpus.count; i++) {
        struct usage *usage = vec_push(&summary.gpus);

        *usage = diagnosis->settled.gpus.items[i];
        settle_provisionally(diagnosis, usage, &diagnosis->memories[i], end_ms != 0);
        /* The last seconds share their window with whatever ran next. */
        if (usage->state_now == STATE_SUSPENDED)
            usage->state_ms[STATE_SUSPENDED] += tail_ms;
        else if (usage->state_now != STATE_FREE)
            usage->state_ms[STATE_UNKNOWN] += tail_ms;
    }
    vec_each (unheld, &diagnosis->settled.unheld)
        *vec_push(&summary.unheld) = *unheld;
    return summary;
}

void diagnose_save(struct buf *out, const struct diagnosis *diagnosis)
{
    const size_t mark = wire_begin_record(out, RECORD_SETTLED);

    summary_encode(out, &diagnosis->settled);
    wire_end_record(out, mark);
    fields_put_record(out, RECORD_RUN, run_fields, diagnosis);
    for (size_t i = 0; i < diagnosis->settled.gpus.count; i++)
        fields_put_record(out, RECORD_MEMORY, memory_fields, &diagnosis->memories[i]);
}

bool diagnose_restore(struct diagnosis *diagnosis, const struct buf *checkpoint)
{
    const size_t gpu_count = diagnosis->settled.gpus.count;
    struct diagnosis saved = { .rules = diagnosis->rules };
    struct wire in = wire_over(checkpoint->data, checkpoint->length);
    struct wire body;
    uint64_t type;
    bool good;

    saved.memories = xcalloc(gpu_count, sizeof(struct memory));
    for (size_t next = 0; wire_record(&in, &type, &body); in.failed |= body.failed) {
        if (type == RECORD_SETTLED)
            summary_decode(&body, &saved.settled);
        else if (type == RECORD_RUN)
            fields_decode(&in, body, run_fields, &saved);
        else if (type == RECORD_MEMORY && next < gpu_count)
            fields_decode(&in, body, memory_fields, &saved.memories[next++]);
    }
    good = !in.failed && saved.settled.until_ms >= diagnosis->settled.until_ms &&
           saved.settled.gpus.count <= gpu_count;
    if (good) {
        const struct diagnosis fresh = *diagnosis;

        /* GPUs that the run was given later. */
        while (saved.settled.gpus.count < gpu_count)
            vec_push(&saved.settled.gpus)->state_now = STATE_FREE;
        *diagnosis = saved;
        saved = fresh;
    }
    summary_free(&saved.settled);
    free(saved.memories);
    return good;
}
