/* A diagnosis as bytes, and back. */
#include <math.h>

#include "diagnose/internal.h"

/* The records from RECORD_DRAFT on are about the GPU of the last RECORD_WATCH. */
enum {
    RECORD_RUN = 1,
    RECORD_SETTLED = 2,
    RECORD_WATCH = 3,
    RECORD_DRAFT = 4,
    RECORD_MISSES = 5,
    RECORD_OPEN = 6,
    RECORD_UNDRAINED = 7,
};

static const struct field run_fields[] = {
    FIELD(struct diagnosis, active_ms),
    FIELD(struct diagnosis, started),
    FIELDS_END,
};

#define WATCH(member) FIELD(struct watch, member)
static const struct field watch_fields[] = {
    WATCH(retired),
    WATCH(retired),
    WATCH(pending_ms),
    WATCH(after_work),
    WATCH(was_busy),
    WATCH(was_doubted),
    WATCH(has_worked),
    WATCH(dormant_ms),
    WATCH(retired),
    WATCH(sight),
    WATCH(last_power),
    WATCH(level),
    WATCH(unused),
    WATCH(last_gap_share),
    WATCH(starved_cycle_ms),
    WATCH(gappy_ms),
    WATCH(is_hung),
    WATCH(baseline_temperature),
    WATCH(blind_ms),
    WATCH(busy_ms),
    WATCH(busy_stretches),
    WATCH(grew_ms),
    WATCH(last_memory),
    WATCH(peak_ms),
    WATCH(rippled),
    WATCH(early_temperatures[0]),
    WATCH(early_temperatures[1]),
    FIELDS_END,
};

/* A RECORD_DRAFT's position is that of a draft, or past those, of a streak's kind. */
#define STORED_STREAKS DRAFT_MAYBE_SPIN
#define STORED_MAYBE_SPIN (STORED_STREAKS + CLUE_MAYBE_HUNG)
#define STORED_COUNT (STORED_STREAKS + CLUE_KIND_COUNT)

static void save_ward(struct buf *out, const struct ward *ward)
{
    struct clue clues[STORED_COUNT] = { 0 };
    int64_t missed_ms[CLUE_KIND_COUNT] = { 0 };
    size_t mark;

    memcpy(clues, ward->watch.drafts, STORED_STREAKS * sizeof(*clues));
    clues[STORED_MAYBE_SPIN] = ward->watch.drafts[DRAFT_MAYBE_SPIN];
    vec_each (streak, &ward->watch.streaks) {
        clues[STORED_STREAKS + streak->kind] = streak->clue;
        missed_ms[streak->kind] = streak->missed_ms;
    }
    fields_put_record(out, RECORD_WATCH, watch_fields, &ward->watch);
    for (size_t at = 0; at < STORED_COUNT; at++)
        clue_encode(out, RECORD_DRAFT, at, &clues[at]);
    mark = wire_begin_record(out, RECORD_MISSES);
    for (int kind = 0; kind < CLUE_KIND_COUNT; kind++)
        wire_put_int(out, missed_ms[kind]);
    wire_end_record(out, mark);
    vec_each (interval, &ward->watch.track)
        fields_put_record(out, RECORD_OPEN, interval_fields, interval);
    vec_each (interval, &ward->undrained)
        fields_put_record(out, RECORD_UNDRAINED, interval_fields, interval);
}

void diagnose_save(struct buf *out, const struct diagnosis *diagnosis)
{
    const size_t mark = wire_begin_record(out, RECORD_SETTLED);

    summary_encode(out, &diagnosis->settled);
    wire_end_record(out, mark);
    fields_put_record(out, RECORD_RUN, run_fields, diagnosis);
    vec_each (ward, &diagnosis->wards)
        save_ward(out, ward);
}

static void restore_draft(struct wire *body, struct watch *watch)
{
    struct clue clue;
    const uint64_t at = clue_decode(body, &clue);

    if (at >= STORED_COUNT || !clue.length_ms)
        return;
    if (at < STORED_STREAKS || at == STORED_MAYBE_SPIN)
        watch->drafts[at < STORED_STREAKS ? at : DRAFT_MAYBE_SPIN] = clue;
    else
        *vec_push(&watch->streaks) = (struct streak){ at - STORED_STREAKS, 0, clue };
}

static void restore_misses(struct wire *body, struct watch *watch)
{
    for (enum clue_kind kind = 0; kind < CLUE_KIND_COUNT && body->left; kind++) {
        const int64_t missed_ms = wire_int(body);

        vec_each (streak, &watch->streaks)
            streak->missed_ms = streak->kind == kind ? missed_ms : streak->missed_ms;
    }
}

static void restore_ward(struct wire *in, uint64_t type, struct wire *body, struct ward *ward)
{
    if (type == RECORD_DRAFT) {
        restore_draft(body, &ward->watch);
    } else if (type == RECORD_MISSES) {
        restore_misses(body, &ward->watch);
    } else if (type == RECORD_OPEN || type == RECORD_UNDRAINED) {
        struct intervals *list = type == RECORD_OPEN ? &ward->watch.track : &ward->undrained;
        struct interval *interval = vec_push(list);

        fields_decode(in, *body, interval_fields, interval);
        in->failed |= (uint64_t)interval->state >= STATE_COUNT;
    }
}

static bool decode(const struct buf *checkpoint, struct diagnosis *saved)
{
    struct wire in = wire_over(checkpoint->data, checkpoint->length);
    struct wire body;
    uint64_t type;

    for (; wire_record(&in, &type, &body); in.failed |= body.failed) {
        if (type == RECORD_SETTLED) {
            summary_decode(&body, &saved->settled);
        } else if (type == RECORD_RUN) {
            fields_decode(&in, body, run_fields, saved);
        } else if (type == RECORD_WATCH) {
            struct watch *watch = &vec_push(&saved->wards)->watch;

            fields_decode(&in, body, watch_fields, watch);
            in.failed |= (uint64_t)watch->level >= STATE_COUNT;
        } else if (saved->wards.count) {
            restore_ward(&in, type, &body, vec_last(&saved->wards));
        }
    }
    return !in.failed && saved->wards.count == saved->settled.gpus.count;
}

/* A checkpoint from store version 1 or 2 has no timeline and no tracks. Its pending time is counted
 * nowhere yet, and its start-up may still turn out to have been idleness. */
static void upgrade(struct diagnosis *saved, const struct diagnosis *fresh)
{
    const int64_t until_ms = saved->settled.until_ms;

    timeline_free(&saved->settled.timeline);
    saved->settled.timeline = timeline_copy(&fresh->settled.timeline);
    for (size_t i = 0; i < saved->wards.count; i++) {
        struct watch *watch = &saved->wards.items[i].watch;
        struct usage *usage = &saved->settled.gpus.items[i];
        const int64_t state = usage->state_now;
        const int64_t start_ms = fresh->settled.until_ms;

        if (!watch->has_worked) {
            track_append(&watch->track,
                         (struct span){ start_ms, start_ms + usage->state_ms[STATE_STARTUP] },
                         STATE_STARTUP, NAN);
            track_recast_startup(&watch->track,
                                 (struct span){ start_ms, start_ms + watch->dormant_ms },
                                 STATE_STARTUP);
            usage->state_ms[STATE_STARTUP] = 0;
        }
        watch->retired = watch->dormant_ms = 0;
        watch->sight = state == STATE_FREE        ? SIGHT_RELEASED
                       : state == STATE_SUSPENDED ? SIGHT_SUSPENDED
                                                  : SIGHT_NOTHING;
        track_append(&watch->track, (struct span){ until_ms - watch->pending_ms, until_ms },
                     STATE_WORKING, NAN);
    }
}

bool diagnose_restore(struct diagnosis *diagnosis, const struct buf *checkpoint)
{
    struct diagnosis *saved = xcalloc(1, sizeof(*saved));
    const bool good = decode(checkpoint, saved) &&
                      saved->settled.until_ms >= diagnosis->settled.until_ms &&
                      saved->wards.count <= diagnosis->wards.count;

    if (good) {
        const struct diagnosis fresh = *diagnosis;

        saved->rules = fresh.rules;
        if (!saved->settled.timeline.step_ms)
            upgrade(saved, &fresh);
        /* GPUs that the run was given later. */
        while (saved->wards.count < fresh.wards.count)
            diagnose_add_gpu(saved);
        *diagnosis = *saved;
        *saved = fresh;
    }
    diagnose_destroy(saved);
    return good;
}
