#include "lib/activity.h"

#include <stdlib.h>
#include <string.h>

#include "lib/steady.h"
#include "nvidia/gpm.h"

#define SECOND_US INT64_C(1000000)
#define LONGEST_PERIOD_US (30 * SECOND_US)
#define POLL_NS 20000000

/* The counters that have a signal are among this many. Older cards take turns among those that
 * they watch, so each one more makes the rest less exact. */
#define COUNTERS (PROFILE_SM_OCCUPANCY + 1)

enum route {
    ROUTE_NONE,
    ROUTE_DCGM,
    ROUTE_GPM,
};

struct counter {
    bool wanted;
    double value;
    int64_t taken_us, seen_us; /* by the engine's clock; when it was first seen, by ours */
};

struct gauge {
    bool wanted;
    char uuid[96]; /* empty until the card has answered */
    enum route route;
    struct gpm gpm;
    struct counter counters[COUNTERS];
    struct failure failure; /* why it has no values at all */
    bool pending;           /* waiting may bring more */
};

struct activity {
    struct cards *cards;
    struct terms *terms;
    bool changed;     /* the next update is patient */
    bool watch_holds; /* its cards and terms are still the wanted ones */
    bool dcgm_loaded;
    struct dcgm_api dcgm;
    struct dcgm_watch *watch;
    struct dcgm_terms watch_terms;
    struct gauge gauges[CARDS_MAX];
};

/* What the engine said at one reading. */
struct answer {
    struct failure failure;
    bool gpm_may_serve; /* despite the failure */
    const struct dcgm_target *targets;
    size_t count;
};

static enum profile_counter counter_of(enum signal_id signal)
{
    return signal == SIGNAL_SM_ACTIVE      ? PROFILE_SM_ACTIVE
           : signal == SIGNAL_SM_OCCUPANCY ? PROFILE_SM_OCCUPANCY
                                           : PROFILE_DRAM_ACTIVE;
}

struct activity *activity_create(struct cards *cards, struct terms *terms)
{
    struct activity *activity = calloc(1, sizeof(*activity));

    if (activity) {
        activity->cards = cards;
        activity->terms = terms;
    }
    return activity;
}

void activity_destroy(struct activity *activity)
{
    if (!activity)
        return;
    dcgm_watch_destroy(activity->watch);
    for (int index = 0; index < CARDS_MAX; index++)
        gpm_free(&activity->cards->api, &activity->gauges[index].gpm);
    free(activity);
}

void activity_want(struct activity *activity, struct card_span span, enum signal_id signal)
{
    for (int index = span.first; index < span.end; index++) {
        struct gauge *gauge = &activity->gauges[index];
        struct counter *counter = &gauge->counters[counter_of(signal)];

        activity->changed = activity->changed || !counter->wanted;
        gauge->wanted = counter->wanted = true;
    }
}

void activity_renew(struct activity *activity)
{
    activity->changed = true;
    activity->watch_holds = false;
}

static bool needs_dcgm(const struct gauge *gauge)
{
    return *gauge->uuid && gauge->route != ROUTE_GPM;
}

/* The engine sees every card, also those of other people's jobs. */
static bool is_ours(const char *uuid, void *context)
{
    const struct activity *activity = context;

    for (int index = 0; index < activity->cards->count; index++) {
        if (needs_dcgm(&activity->gauges[index]) && strcmp(activity->gauges[index].uuid, uuid) == 0)
            return true;
    }
    return false;
}

static void identify(struct activity *activity, int index)
{
    struct gauge *gauge = &activity->gauges[index];
    struct cards *cards = activity->cards;
    int status;

    if (cards_open(cards, index, &gauge->failure) < 0)
        return;
    status = cards->api.get_uuid(cards->devices[index], gauge->uuid, sizeof(gauge->uuid) - 1);
    if (status == NVML_SUCCESS && *gauge->uuid) {
        activity->watch_holds = false;
    } else {
        *gauge->uuid = '\0';
        cards_fail(index, status == NVML_SUCCESS ? NVML_NO_DATA : status, &gauge->failure);
    }
}

static void end_watch(struct activity *activity)
{
    dcgm_watch_destroy(activity->watch);
    activity->watch = NULL;
    activity->watch_holds = false;
}

static const char *engine_address(void)
{
    const char *address = secure_getenv("SWEAT_DCGM_ADDRESS");

    return address && *address ? address : DCGM_DEFAULT_ADDRESS;
}

static int begin_watch(struct activity *activity, struct answer *answer)
{
    char note[NOTE_SIZE];

    end_watch(activity);
    if (!activity->dcgm_loaded) {
        activity->dcgm = (struct dcgm_api){ 0 };
        activity->dcgm_loaded = dcgm_api_load(&activity->dcgm, note) == DCGM_OK;
        answer->gpm_may_serve = !activity->dcgm_loaded;
        if (!activity->dcgm_loaded)
            return failure_set(&answer->failure, SWEAT_ERROR_UNAVAILABLE, "%s", note);
    }
    if (terms_get_all(activity->terms, &activity->watch_terms, &answer->failure) < 0)
        return answer->failure.code;
    activity->watch = dcgm_watch_create(&activity->dcgm, engine_address(), activity->watch_terms);
    if (!activity->watch)
        return failure_set(&answer->failure, SWEAT_ERROR_MEMORY, "out of memory");
    dcgm_watch_narrow(activity->watch, COUNTERS, is_ours, activity);
    activity->watch_holds = true;
    return 0;
}

static void describe(int status, struct failure *failure)
{
    failure_describe(failure, "%s (DCGM error %d, engine %s)", dcgm_status_text(status), status,
                     engine_address());
    failure->code = SWEAT_ERROR_UNAVAILABLE;
}

static void ask_engine(struct activity *activity, struct answer *answer)
{
    int status;

    if (!activity->watch_holds && begin_watch(activity, answer) < 0)
        return;
    answer->gpm_may_serve = true;
    status = dcgm_watch_read(activity->watch, &answer->targets, &answer->count);
    if (status != DCGM_OK)
        describe(status, &answer->failure);
}

/* NULL, with the cause, unless the engine watches the card. */
static const struct dcgm_target *find_target(const struct answer *answer, const char *uuid,
                                             struct failure *cause)
{
    int status = DCGM_NO_SUCH_GPU;

    for (size_t i = 0; i < answer->count; i++) {
        const struct dcgm_target *target = &answer->targets[i];

        if (target->instance >= 0 || strcmp(target->uuid, uuid) != 0)
            continue;
        if (target->status == DCGM_OK)
            return target;
        status = target->status;
    }
    if (answer->failure.code)
        *cause = answer->failure;
    else
        describe(status, cause);
    return NULL;
}

/* A reading stands until the next is a whole period late. */
static void take_target(struct gauge *gauge, const struct dcgm_target *target, int64_t period_us)
{
    const int64_t now_us = steady_now_us();

    for (int i = 0; i < COUNTERS; i++) {
        struct counter *counter = &gauge->counters[i];

        if (!isnan(target->values[i]) && target->times_us[i] != counter->taken_us) {
            counter->taken_us = target->times_us[i];
            counter->seen_us = now_us;
        }
        counter->value = now_us - counter->seen_us <= 2 * period_us ? target->values[i] : NAN;
        gauge->pending = gauge->pending || (counter->wanted && isnan(counter->value));
    }
}

static void read_gpm(struct cards *cards, int index, struct gauge *gauge)
{
    const int64_t sampled_ms = gauge->gpm.older_ms;
    struct gpm_reading reading;
    const int status = gpm_read(&cards->api, cards->devices[index], NVML_NO_INSTANCE,
                                steady_now_us() / 1000, &gauge->gpm, &reading);

    /* Where it is too soon for another sample, the last reading stands. */
    if (status != NVML_NOT_READY || !sampled_ms || gauge->gpm.older_ms != sampled_ms) {
        for (int i = 0; i < COUNTERS; i++)
            gauge->counters[i].value = reading.values[i];
    }
    for (int i = 0; status == NVML_NOT_READY && i < COUNTERS; i++)
        gauge->pending |= gauge->counters[i].wanted && isnan(gauge->counters[i].value);
    if (status != NVML_SUCCESS && status != NVML_NOT_READY)
        cards_fail(index, status, &gauge->failure);
}

static void read_gauge(struct activity *activity, int index, const struct answer *answer)
{
    struct gauge *gauge = &activity->gauges[index];
    struct cards *cards = activity->cards;
    struct failure cause = { 0 };
    const struct dcgm_target *target =
        needs_dcgm(gauge) ? find_target(answer, gauge->uuid, &cause) : NULL;

    gauge->failure.code = 0;
    gauge->pending = false;
    if (target)
        gauge->route = ROUTE_DCGM;
    else if (gauge->route == ROUTE_NONE && answer->gpm_may_serve &&
             gpm_is_supported(&cards->api, cards->devices[index]))
        gauge->route = ROUTE_GPM;

    if (target)
        take_target(gauge, target, activity->watch_terms.period_us);
    else if (gauge->route == ROUTE_GPM)
        read_gpm(cards, index, gauge);
    else if (gauge->route == ROUTE_DCGM)
        (void)failure_set(&gauge->failure, SWEAT_ERROR_FAILED, "GPU %d: %s", index, cause.message);
    else if (answer->gpm_may_serve)
        (void)failure_set(&gauge->failure, cause.code, "GPU %d needs DCGM for this, and %s", index,
                          cause.message);
    else
        gauge->failure = cause;
}

/* Returns whether a wanted value is still on its way. */
static bool read_gauges(struct activity *activity)
{
    const int count = activity->cards->count;
    struct answer answer = { 0 };
    bool dcgm_needed = false;
    bool pending = false;

    for (int index = 0; index < count; index++) {
        if (activity->gauges[index].wanted && !*activity->gauges[index].uuid)
            identify(activity, index);
        dcgm_needed = dcgm_needed || needs_dcgm(&activity->gauges[index]);
    }
    if (dcgm_needed)
        ask_engine(activity, &answer);
    else
        end_watch(activity);
    for (int index = 0; index < count; index++) {
        if (*activity->gauges[index].uuid)
            read_gauge(activity, index, &answer);
        pending = pending || activity->gauges[index].pending;
    }
    return pending;
}

void activity_update(struct activity *activity, bool patient)
{
    bool pending = read_gauges(activity);
    const int64_t period_us = activity->watch_terms.period_us;
    const int64_t end_us = steady_now_us() + SECOND_US +
                           (period_us < LONGEST_PERIOD_US ? period_us : LONGEST_PERIOD_US);

    while (pending && (patient || activity->changed) && steady_now_us() < end_us) {
        nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
        pending = read_gauges(activity);
    }
    activity->changed = false;
}

static bool is_split(const struct cards *cards, int index)
{
    uint32_t current = 0;
    uint32_t pending;

    return cards->devices[index] &&
           nvml_call(cards->api.get_mig_mode, cards->devices[index], &current, &pending) ==
               NVML_SUCCESS &&
           current;
}

int activity_get(const struct activity *activity, int index, enum signal_id signal, double *value,
                 struct failure *failure)
{
    const struct gauge *gauge = &activity->gauges[index];

    *value = gauge->counters[counter_of(signal)].value;
    if ((gauge->failure.code || isnan(*value)) && is_split(activity->cards, index))
        return failure_set(failure, SWEAT_ERROR_UNAVAILABLE,
                           "GPU %d is in MIG mode, where only its slices have this; "
                           "`sweat stat -sG` shows them",
                           index);
    if (gauge->failure.code) {
        *failure = gauge->failure;
        return failure->code;
    }
    if (isnan(*value))
        return failure_set(failure, SWEAT_ERROR_FAILED,
                           "GPU %d: %s has no fresh value; a profiler may be using the counters",
                           index, gauge->route == ROUTE_GPM ? "the driver" : "DCGM");
    return 0;
}
