#include "diagnose/diagnose.h"

#include <math.h>

#include "base/number.h"
#include "diagnose/internal.h"
#include "diagnose/sleuth.h"

#define UNHELD_MAX 64

struct diagnosis *diagnose_create(const struct rules *rules, int64_t start_ms, size_t gpu_count)
{
    struct diagnosis *diagnosis = xcalloc(1, sizeof(*diagnosis));

    diagnosis->rules = rules;
    diagnosis->settled.until_ms = start_ms;
    diagnosis->settled.timeline.start_ms = round_down(start_ms, WINDOW_MS);
    diagnosis->settled.timeline.step_ms = WINDOW_MS;
    /* Most runs have one GPU, for which a vector's usual room would be a waste. */
    diagnosis->settled.gpus.items = xcalloc(gpu_count, sizeof(struct usage));
    diagnosis->settled.gpus.count = diagnosis->settled.gpus.capacity = gpu_count;
    diagnosis->wards.items = xcalloc(gpu_count, sizeof(struct ward));
    diagnosis->wards.count = diagnosis->wards.capacity = gpu_count;
    for (size_t i = 0; i < gpu_count; i++)
        diagnosis->wards.items[i].watch.sight = SIGHT_NOTHING;
    return diagnosis;
}

void diagnose_add_gpu(struct diagnosis *diagnosis)
{
    vec_push(&diagnosis->settled.gpus)->state_now = STATE_FREE;
    vec_push(&diagnosis->wards)->watch.sight = SIGHT_RELEASED;
}

void diagnose_destroy(struct diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    summary_free(&diagnosis->settled);
    vec_each (ward, &diagnosis->wards) {
        vec_free(&ward->watch.track);
        vec_free(&ward->watch.streaks);
        vec_free(&ward->undrained);
    }
    vec_free(&diagnosis->wards);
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

static void make_room(struct summary *summary, int64_t until_ms)
{
    while (timeline_length(&summary->timeline, until_ms) > TIMELINE_BUCKETS) {
        timeline_fold(&summary->timeline);
        vec_each (usage, &summary->gpus)
            trace_fold(&usage->trace);
    }
}

static void take_evidence(struct summary *summary, const struct patient *patient,
                          const struct moment *moment, const struct gpu_slice *gpu)
{
    const int64_t length_ms = span_length_ms(moment->span);
    struct usage *usage = patient->usage;

    if (patient->watch->sight == SIGHT_RELEASED || patient->watch->sight == SIGHT_SUSPENDED)
        return;
    usage->own_ms += gpu->own ? length_ms : 0;
    usage->other_job_ms += gpu->intruder ? length_ms : 0;
    usage->no_job_ms += gpu->no_job ? length_ms : 0;
    if (watch_is_in_doubt(patient->rules, gpu))
        return;
    for (enum figure figure = 0; figure < FIGURE_KEPT; figure++) {
        if (figure < FIGURE_SM_ACTIVE || !isnan(slice_counter(gpu, figure)))
            point_merge(&usage->figures[figure], &gpu->figures[figure]);
    }
    trace_add(&usage->trace, &summary->timeline, moment->span, slice_mean(gpu, FIGURE_UTIL));
}

static void take_hosts(struct summary *summary, const struct patient *patients,
                       const struct slice *slice)
{
    bool *is_starved = xcalloc(slice->host_count, sizeof(*is_starved));

    for (size_t i = 0; i < summary->gpus.count; i++) {
        if (slice->gpus[i].host && swing_seems_starved(&patients[i]))
            is_starved[slice->gpus[i].host - slice->hosts] = true;
    }
    for (size_t i = 0; i < slice->host_count && slice->kind != SLICE_SUSPENDED; i++) {
        for (int figure = 0; figure < HOST_KEPT; figure++) {
            point_merge(&summary->hosts[figure], &slice->hosts[i].figures[figure]);
            if (is_starved[i])
                point_merge(&summary->starved_hosts[figure], &slice->hosts[i].figures[figure]);
        }
    }
    free(is_starved);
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

static void follow_startup(struct diagnosis *diagnosis, const struct patient *patients,
                           const struct moment *moment)
{
    struct summary *settled = &diagnosis->settled;
    int64_t began_ms = INT64_MAX;
    bool is_waiting = false;

    for (size_t i = 0; i < settled->gpus.count; i++) {
        diagnosis->started |= patients[i].watch->has_worked;
        is_waiting |= patients[i].watch->sight == SIGHT_QUIET;
    }
    if (!diagnosis->started) {
        if (is_waiting) {
            settled->waited_ms += span_length_ms(moment->span);
            settled->waited_to_ms = diagnosis->active_ms + span_length_ms(moment->span);
        }
        return;
    }
    for (size_t i = 0; i < settled->gpus.count; i++)
        began_ms = min64(began_ms, watch_end_startup(&patients[i]));
    settled->began_ms = min64(began_ms, moment->span.from_ms);
}

static void count_interval(struct summary *summary, const struct interval *interval)
{
    struct usage *usage = &summary->gpus.items[interval->gpu];

    usage->state_ms[interval->state] += span_length_ms(interval_span(interval));
    usage->unused_ms += state_is_lost(interval->state) ? 0 : interval->lost_ms;
    timeline_add(&summary->timeline, interval_span(interval), interval->state);
    if (interval->to_ms == summary->until_ms)
        usage->state_now = interval->state;
}

static void settle(struct diagnosis *diagnosis, const struct patient *patients)
{
    struct intervals final = { 0 };

    for (size_t i = 0; i < diagnosis->wards.count; i++) {
        struct watch *watch = patients[i].watch;

        final.count = 0;
        track_settle(&watch->track, watch_settled_ms(&patients[i], diagnosis->settled.until_ms),
                     !watch->has_worked, &final);
        vec_each (interval, &final) {
            interval->gpu = (int64_t)i;
            count_interval(&diagnosis->settled, interval);
            intervals_add(&diagnosis->wards.items[i].undrained, interval);
        }
        if (watch->sight == SIGHT_RELEASED)
            patients[i].usage->state_now = STATE_FREE;
    }
    vec_free(&final);
}

void diagnose_step(struct diagnosis *diagnosis, const struct slice *slice)
{
    const struct rules *rules = diagnosis->rules;
    struct summary *settled = &diagnosis->settled;
    const struct moment moment = {
        slice,
        { settled->until_ms, slice->end_ms },
        is_starting(diagnosis),
        max64(rules->idle_after_ms, slice->is_interactive ? rules->interactive_idle_after_ms : 0),
        spin_awaits_a_rank(slice, settled->gpus.count)
    };
    const int64_t length_ms = span_length_ms(moment.span);
    struct patient *patients;

    if (!length_ms)
        return;
    patients = xcalloc(settled->gpus.count, sizeof(*patients));
    make_room(settled, slice->end_ms);
    for (size_t i = 0; i < settled->gpus.count; i++) {
        patients[i] =
            (struct patient){ rules, &diagnosis->wards.items[i].watch, &settled->gpus.items[i] };
        watch_step(&patients[i], &moment, &slice->gpus[i]);
        take_evidence(settled, &patients[i], &moment, &slice->gpus[i]);
    }
    if (!diagnosis->started)
        follow_startup(diagnosis, patients, &moment);
    sleuth_step(patients, settled->gpus.count, &moment);
    take_hosts(settled, patients, slice);
    for (size_t i = 0; slice->unheld && i < slice->unheld->count; i++)
        note_unheld(&settled->unheld, &slice->unheld->items[i], length_ms);
    if (slice->kind != SLICE_SUSPENDED)
        diagnosis->active_ms += length_ms;
    settled->until_ms = slice->end_ms;
    settle(diagnosis, patients);
    free(patients);
}

void diagnose_glimpse(struct diagnosis *diagnosis, const struct gpu_slice *gpus, bool is_last)
{
    for (size_t i = 0; i < diagnosis->wards.count; i++) {
        const struct gpu_slice *gpu = &gpus[i];

        /* Processes are listed as a window ends, and by then those of an ended run are gone. */
        if (point_max(&gpu->figures[FIGURE_UTIL]) > (double)diagnosis->rules->idle_util &&
            (gpu->own || (is_last && !gpu->other_job)))
            diagnosis->wards.items[i].watch.was_busy = true;
    }
}

/* Appends one GPU's open intervals as they stand, and adds their clues to a copy of its usage. */
static void conclude(const struct diagnosis *diagnosis, size_t gpu, int64_t end_ms,
                     struct usage *usage, struct intervals *intervals)
{
    const struct watch *live = &diagnosis->wards.items[gpu].watch;
    const int64_t until_ms = diagnosis->settled.until_ms;
    const int64_t quiet_ms = usage->quiet_ms;
    const struct moment last = { .span.to_ms = until_ms, .is_starting = is_starting(diagnosis) };
    struct watch watch = *live;
    const struct patient patient = { diagnosis->rules, &watch, usage };

    watch.track = (struct intervals){ 0 };
    vec_each (interval, &live->track)
        *vec_push(&watch.track) = *interval;
    /* Work that only the run's end cut short is work. */
    if (end_ms && !diagnosis->started)
        watch_end_startup(&patient);
    watch_conclude(&patient, &last, end_ms != 0);
    usage->quiet_ms = quiet_ms;
    /* The last seconds share their window with whatever ran next. */
    if (live->sight != SIGHT_RELEASED)
        track_append(&watch.track, (struct span){ until_ms, end_ms },
                     live->sight == SIGHT_SUSPENDED ? STATE_SUSPENDED : STATE_UNKNOWN, NAN);
    vec_each (interval, &watch.track) {
        interval->gpu = (int64_t)gpu;
        interval->is_dormant = false;
        intervals_add(intervals, interval);
    }
    vec_free(&watch.track);
}

struct summary diagnose_summary(const struct diagnosis *diagnosis, int64_t end_ms)
{
    const struct summary *settled = &diagnosis->settled;
    struct summary summary = *settled;
    struct intervals open = { 0 };

    summary.gpus.items = xcalloc(settled->gpus.count, sizeof(struct usage));
    summary.gpus.capacity = summary.gpus.count;
    summary.unheld = (struct unheld_list){ 0 };
    summary.timeline = timeline_copy(&settled->timeline);
    for (size_t i = 0; i < settled->gpus.count; i++) {
        summary.gpus.items[i] = usage_copy(&settled->gpus.items[i]);
        conclude(diagnosis, i, end_ms, &summary.gpus.items[i], &open);
    }
    make_room(&summary, end_ms);
    vec_each (interval, &open)
        count_interval(&summary, interval);
    summary.until_ms = max64(summary.until_ms, end_ms);
    vec_each (unheld, &settled->unheld)
        *vec_push(&summary.unheld) = *unheld;
    vec_free(&open);
    return summary;
}

void diagnose_drain(struct diagnosis *diagnosis, struct intervals *intervals)
{
    vec_each (ward, &diagnosis->wards) {
        vec_each (interval, &ward->undrained)
            intervals_add(intervals, interval);
        vec_free(&ward->undrained);
    }
}

void diagnose_open_intervals(const struct diagnosis *diagnosis, int64_t end_ms,
                             struct intervals *intervals)
{
    for (size_t i = 0; i < diagnosis->wards.count; i++) {
        struct usage usage = usage_copy(&diagnosis->settled.gpus.items[i]);

        vec_each (interval, &diagnosis->wards.items[i].undrained)
            intervals_add(intervals, interval);
        conclude(diagnosis, i, end_ms, &usage, intervals);
        usage_free(&usage);
    }
}
