/* All that is remembered of one GPU from slice to slice, and the rules that give it its states.
 * watch.c has start-up and idleness. What is left is work, which level.c tells from light work,
 * swing.c from starvation and spin.c from a hang. */
#pragma once

#include "diagnose/slice.h"
#include "diagnose/track.h"
#include "model/settings.h"

/* What one slice shows of one GPU, taken alone. */
enum sight {
    SIGHT_RELEASED,
    SIGHT_LOST,
    SIGHT_SUSPENDED,
    SIGHT_NOTHING,
    SIGHT_QUIET,
    SIGHT_BUSY,
};

/* Clues that are still being gathered. Stored in checkpoints; see checkpoint.c. */
enum draft {
    DRAFT_STRETCH_LOAD, /* the current run of busy windows */
    DRAFT_STRETCH_SWING,
    DRAFT_BURSTS_LOAD, /* all since it was first busy, or last idle */
    DRAFT_BURSTS_SWING,
    DRAFT_HOLDING, /* the current quiet spell */
    DRAFT_LEVEL,   /* up to a minute of work */
    DRAFT_LULL,    /* the current run of windows that are mostly gap */
    DRAFT_CYCLES,  /* whole cycles, from one gap's start to the next */
    DRAFT_CYCLE,   /* since the last gap began */
    DRAFT_SPIN,
    DRAFT_MINUTE,   /* of warmth */
    DRAFT_BASELINE, /* the first minutes at this load */
    DRAFT_MAYBE_SPIN,
    DRAFT_COUNT
};

/* Something has been seen in most of the latest windows, but not yet for long enough. */
struct streak {
    enum clue_kind kind;
    int64_t missed_ms;
    struct clue clue;
};

/* Start it zeroed. */
struct watch {
    int64_t sight;       /* in the last slice */
    int64_t pending_ms;  /* quiet time that may still turn out to be idle */
    int64_t after_work;  /* the current quiet spell came straight after work */
    int64_t was_busy;    /* at any time, or may have been in a window shared with a neighbour */
    int64_t was_doubted; /* the run may have been at work on some other GPU */
    int64_t has_worked;  /* for long enough */
    int64_t blind_ms;    /* how long its readings have been missing */
    int64_t busy_ms, busy_stretches; /* all of its busy time, and in how many pieces */
    int64_t grew_ms;                 /* when its memory in use last grew */
    double last_memory;
    int64_t peak_ms;   /* how long it has drawn about its peak power */
    double last_power; /* in the last window if that was busy, else 0 */

    int64_t level; /* working or light, as last judged; unknown at first */
    double unused; /* its lost share */

    double last_gap_share;    /* in the last window */
    int64_t starved_cycle_ms; /* the length of the last cycles judged, if they were starved */
    int64_t gappy_ms;         /* of those being gathered, in cycles with many gaps */

    int64_t is_hung;
    int64_t rippled; /* its power did, in the last window */
    double baseline_temperature;
    double early_temperatures[2]; /* in the first and the middle minute at this load */

    struct clue drafts[DRAFT_COUNT];
    struct {
        VEC_MEMBERS(struct streak);
    } streaks; /* most GPUs have none */
    struct intervals track;

    /* Only checkpoints from store versions 1 and 2 fill these. */
    int64_t dormant_ms, retired;
};

/* What the rules work on. */
struct patient {
    const struct rules *rules;
    struct watch *watch;
    struct usage *usage;
};

/* What holds for all of a run's GPUs during a slice. */
struct moment {
    const struct slice *slice;
    struct span span;
    bool is_starting;
    int64_t idle_after_ms;
    bool awaits_a_rank; /* most of the GPUs spin, while another is plainly at work */
};

/* Some time at work or in a pause: one window, or several together. */
struct stint {
    struct clue load, swing;
};

/* False also where there is no reading. */
bool watch_is_quiet(const struct rules *rules, const struct gpu_slice *gpu);

/* Where Slurm and the processes disagree, the readings may not be about this run's work. */
bool watch_is_in_doubt(const struct rules *rules, const struct gpu_slice *gpu);

void watch_step(const struct patient *patient, const struct moment *moment,
                const struct gpu_slice *gpu);

/* The run has done sustained work. What this GPU was doing meanwhile is not start-up. Returns when
 * that began, or INT64_MAX. */
int64_t watch_end_startup(const struct patient *patient);

/* No rule will change what lies before this time, other than start-up. */
int64_t watch_settled_ms(const struct patient *patient, int64_t until_ms);

/* Judges all that is open as if there were no more to come. The watch is of no use afterwards. */
void watch_conclude(const struct patient *patient, const struct moment *last, bool finished);

/* For watch.c. Each rule is stepped while the GPU works, and ended when anything else happens. */

void level_step(const struct patient *patient, const struct stint *stint);
void level_end(const struct patient *patient);

struct stint swing_measure(const struct patient *patient, const struct gpu_slice *gpu,
                           struct span span);
double swing_gap_count(const struct clue *swing);
void swing_step(const struct patient *patient, const struct stint *stint);
void swing_end(const struct patient *patient);

/* Whether the gaps so far look like starvation, before that is certain. */
bool swing_seems_starved(const struct patient *patient);

bool spin_awaits_a_rank(const struct slice *slice, size_t gpu_count);
void spin_step(const struct patient *patient, const struct moment *moment,
               const struct gpu_slice *gpu);
void spin_end(const struct patient *patient);
