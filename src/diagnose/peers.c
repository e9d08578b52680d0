/* Clues that take several GPUs: one that is behind, one that differs in a hang, and turns. */
#include <math.h>

#include "base/number.h"
#include "diagnose/sleuth.h"

#define BEHIND_MS (2 * MINUTE_MS)

/* GPUs are compared while most have this utilisation, and their clocks above the next. */
#define COMPARED_UTIL 30
#define CLOCKED_UTIL 50

/* Healthy cards under one power cap differ by up to about 15% in their clocks. */
#define BEHIND_POINTS 15
#define BEHIND_POWER 0.8
#define BEHIND_CLOCK 0.8

/* GPUs that take turns do about one GPU's work between them. */
#define TURNS_LEAST_UTIL 30
#define TURNS_MOST_UTIL 135
#define TURNS_LOCKSTEP_BELOW (-25)
#define TURNS_MS MINUTE_MS
#define TURNS_SAMPLES 30

static bool is_seen(const struct patient *patient)
{
    return patient->watch->sight == SIGHT_BUSY || patient->watch->sight == SIGHT_QUIET;
}

/* A GPU that is left unused is no peer. */
static bool takes_part(const struct patient *patient)
{
    return is_seen(patient) && patient->watch->was_busy &&
           patient->usage->quiet_ms < patient->rules->idle_after_ms;
}

/* The higher of two middle values, so that of two GPUs or two nodes either can be behind. NAN with
 * fewer than two. */
static double median_of(const struct patient *patients, size_t count, const struct gpu_slice *gpus,
                        enum figure figure)
{
    double *values = xcalloc(count, sizeof(*values));
    size_t known = 0;
    double median;

    for (size_t i = 0; i < count; i++) {
        if (takes_part(&patients[i]) && !isnan(slice_mean(&gpus[i], figure)))
            values[known++] = slice_mean(&gpus[i], figure);
    }
    median = known > 1 ? number_median(values, known) : NAN;
    free(values);
    return median;
}

static void note_behind(const struct patient *patient, enum clue_kind kind,
                        const struct moment *moment, struct clue_values versus, double floor)
{
    if (!isnan(versus.of[VERSUS_OWN]) && !isnan(floor))
        sleuth_persist(patient, kind, moment, versus.of[VERSUS_OWN] <= floor ? &versus : NULL,
                       BEHIND_MS);
}

static void find_stragglers(const struct patient *patients, size_t count,
                            const struct moment *moment)
{
    const struct gpu_slice *gpus = moment->slice->gpus;
    const double util = median_of(patients, count, gpus, FIGURE_UTIL);
    const double power = median_of(patients, count, gpus, FIGURE_POWER);
    const double clock = median_of(patients, count, gpus, FIGURE_SM_CLOCK);

    for (size_t i = 0; util >= COMPARED_UTIL && i < count; i++) {
        const struct patient *patient = &patients[i];
        const double own = slice_mean(&gpus[i], FIGURE_UTIL);

        if (patient->watch->sight != SIGHT_BUSY)
            continue;
        note_behind(patient, CLUE_BEHIND_UTIL, moment, (struct clue_values){ { own, util, own } },
                    util - BEHIND_POINTS);
        note_behind(patient, CLUE_BEHIND_POWER, moment,
                    (struct clue_values){ { slice_mean(&gpus[i], FIGURE_POWER), power, own } },
                    power * BEHIND_POWER);
        if (fmin(own, util) >= CLOCKED_UTIL)
            note_behind(
                patient, CLUE_BEHIND_CLOCK, moment,
                (struct clue_values){ { slice_mean(&gpus[i], FIGURE_SM_CLOCK), clock, own } },
                clock * BEHIND_CLOCK);
    }
}

static void find_odd_ranks(const struct patient *patients, size_t count,
                           const struct moment *moment)
{
    size_t held = 0;
    size_t hung = 0;

    for (size_t i = 0; i < count; i++) {
        held += patients[i].watch->sight != SIGHT_RELEASED;
        hung += patients[i].watch->is_hung;
    }
    for (size_t i = 0; hung && 2 * hung >= held && i < count; i++) {
        const struct gpu_slice *gpu = &moment->slice->gpus[i];
        const struct watch *watch = patients[i].watch;
        const struct clue load = clue_of(
            moment->span, (struct clue_values){ { slice_mean(gpu, FIGURE_UTIL),
                                                  slice_mean(gpu, FIGURE_POWER), NAN, NAN } });

        /* One that began to spin a little later is no different. */
        if (watch->sight != SIGHT_RELEASED && !watch->drafts[DRAFT_SPIN].length_ms)
            clue_merge(usage_add_clue(patients[i].usage, CLUE_ODD), &load);
    }
}

/* The GPUs that take part on one node, within which gpu.lockstep is measured. */
struct team {
    double util, lockstep; /* sums */
    size_t swinging;       /* how many have a lockstep */
};

static void find_turns(const struct patient *patients, size_t count, const struct moment *moment)
{
    const struct slice *slice = moment->slice;
    struct team *teams = xcalloc(slice->host_count, sizeof(*teams));

    for (size_t i = 0; i < count; i++) {
        const struct gpu_slice *gpu = &slice->gpus[i];
        const double lockstep = slice_mean(gpu, FIGURE_LOCKSTEP);
        struct team *team;

        if (!gpu->host || !takes_part(&patients[i]))
            continue;
        team = &teams[gpu->host - slice->hosts];
        team->util += slice_mean(gpu, FIGURE_UTIL);
        team->lockstep += isnan(lockstep) ? 0 : lockstep;
        team->swinging += !isnan(lockstep);
    }
    for (size_t i = 0; i < count; i++) {
        const struct host_slice *host = slice->gpus[i].host;
        const struct team *team = host ? &teams[host - slice->hosts] : NULL;
        struct clue_values seen;

        if (!team || team->swinging < 2 || !takes_part(&patients[i]))
            continue;
        seen = (struct clue_values){ { team->util, team->lockstep / (double)team->swinging } };
        sleuth_persist(&patients[i], CLUE_TURNS, moment,
                       team->util >= TURNS_LEAST_UTIL && team->util <= TURNS_MOST_UTIL &&
                               seen.of[TURNS_LOCKSTEP] <= TURNS_LOCKSTEP_BELOW
                           ? &seen
                           : NULL,
                       max64(TURNS_MS, TURNS_SAMPLES * patients[i].rules->sample_ms));
    }
    free(teams);
}

void sleuth_compare_peers(const struct patient *patients, size_t count, const struct moment *moment)
{
    find_stragglers(patients, count, moment);
    find_odd_ranks(patients, count, moment);
    find_turns(patients, count, moment);
}
