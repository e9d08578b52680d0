#include "lib/cards.h"

#include <math.h>

#define MHZ 1e6

int cards_start(struct cards *cards, struct failure *failure)
{
    char note[NOTE_SIZE];
    uint32_t count = 0;
    int status;

    if (cards->started)
        return 0;
    *cards = (struct cards){ 0 };
    if (nvml_api_load(&cards->api, note) != NVML_SUCCESS)
        return failure_set(failure, SWEAT_ERROR_UNAVAILABLE, "%s", note);
    status = cards->api.init();
    cards->started = status == NVML_SUCCESS;
    if (cards->started)
        status = cards->api.get_count(&count);
    if (status != NVML_SUCCESS) {
        cards_stop(cards);
        return failure_set(failure, SWEAT_ERROR_UNAVAILABLE,
                           "NVML does not start: %s (NVML error %d)", nvml_status_text(status),
                           status);
    }
    if (count > CARDS_MAX) {
        cards_stop(cards);
        return failure_set(failure, SWEAT_ERROR_UNAVAILABLE,
                           "NVML counts %u GPUs, and at most %d can be read", count, CARDS_MAX);
    }
    cards->count = (int)count;
    return 0;
}

void cards_stop(struct cards *cards)
{
    /* NVML counts its users, so the program's own use of it goes on. */
    if (cards->started && cards->api.shutdown)
        cards->api.shutdown();
    cards->started = false;
}

static int error_of(int status)
{
    switch (status) {
    case NVML_NOT_SUPPORTED:
    case NVML_FUNCTION_NOT_FOUND:
    case NVML_DEPRECATED:
        return SWEAT_ERROR_UNAVAILABLE;
    case NVML_NO_PERMISSION:
    case NVML_BLOCKED_BY_SYSTEM:
        return SWEAT_ERROR_PERMISSION;
    default:
        return SWEAT_ERROR_FAILED;
    }
}

int cards_fail(int index, int status, struct failure *failure)
{
    return failure_set(failure, error_of(status), "GPU %d: %s (NVML error %d)", index,
                       nvml_status_text(status), status);
}

int cards_open(struct cards *cards, int index, struct failure *failure)
{
    struct nvml_device *device = cards->devices[index];
    const int status = device ? NVML_SUCCESS : cards->api.get_handle(index, &device);

    if (status != NVML_SUCCESS)
        return cards_fail(index, status, failure);
    cards->devices[index] = device;
    return 0;
}

/* What NVML's calls fill. */
struct raw {
    uint32_t narrow;
    uint64_t wide;
    struct nvml_utilization rates;
};

static int ask(const struct nvml_api *api, struct nvml_device *device, enum signal_id signal,
               struct raw *raw)
{
    switch (signal) {
    case SIGNAL_UTILIZATION:
    case SIGNAL_MEMORY_UTILIZATION:
        return nvml_call(api->get_utilization, device, &raw->rates);
    case SIGNAL_POWER:
        return nvml_call(api->get_power, device, &raw->narrow);
    case SIGNAL_POWER_LIMIT:
        return nvml_call(api->get_chosen_power_limit, device, &raw->narrow);
    case SIGNAL_ENERGY:
        return nvml_call(api->get_energy, device, &raw->wide);
    case SIGNAL_TEMPERATURE:
        return nvml_call(api->get_temperature, device, NVML_SENSOR_GPU, &raw->narrow);
    case SIGNAL_SM_CLOCK:
        return nvml_call(api->get_clock, device, NVML_CLOCK_SM, &raw->narrow);
    case SIGNAL_SM_CLOCK_MAX:
        return nvml_call(api->get_max_clock, device, NVML_CLOCK_SM, &raw->narrow);
    case SIGNAL_MEMORY_CLOCK:
        return nvml_call(api->get_clock, device, NVML_CLOCK_MEMORY, &raw->narrow);
    case SIGNAL_THROTTLE_REASONS:
        return nvml_call(api->get_clock_reasons, device, &raw->wide);
    case SIGNAL_PERFORMANCE_STATE:
        return nvml_call(api->get_performance_state, device, &raw->narrow);
    case SIGNAL_PCIE_RX:
        return nvml_call(api->get_pcie_rate, device, NVML_PCIE_RX, &raw->narrow);
    case SIGNAL_PCIE_TX:
        return nvml_call(api->get_pcie_rate, device, NVML_PCIE_TX, &raw->narrow);
    default:
        return NVML_NOT_SUPPORTED;
    }
}

static double in_units(enum signal_id signal, const struct raw *raw)
{
    switch (signal) {
    case SIGNAL_UTILIZATION:
        return raw->rates.gpu / 100.0;
    case SIGNAL_MEMORY_UTILIZATION:
        return raw->rates.memory / 100.0;
    case SIGNAL_POWER:
    case SIGNAL_POWER_LIMIT:
        return raw->narrow / 1000.0;
    case SIGNAL_ENERGY:
        return (double)raw->wide / 1000;
    case SIGNAL_SM_CLOCK:
    case SIGNAL_SM_CLOCK_MAX:
    case SIGNAL_MEMORY_CLOCK:
        return raw->narrow * MHZ;
    case SIGNAL_THROTTLE_REASONS:
        return (double)raw->wide;
    case SIGNAL_PCIE_RX:
    case SIGNAL_PCIE_TX:
        return raw->narrow * 1024.0;
    default:
        return raw->narrow;
    }
}

int cards_read(struct cards *cards, int index, enum signal_id signal, double *value,
               struct failure *failure)
{
    struct raw raw = { UINT32_MAX, UINT64_MAX, { UINT32_MAX, UINT32_MAX } };
    int status;

    if (cards_open(cards, index, failure) < 0)
        return failure->code;
    status = ask(&cards->api, cards->devices[index], signal, &raw);
    if (status != NVML_SUCCESS)
        return cards_fail(index, status, failure);
    *value = in_units(signal, &raw);
    if (!signal_allows(signal, *value))
        return failure_set(failure, SWEAT_ERROR_FAILED,
                           "GPU %d: the driver gives %.10g, which cannot be right", index, *value);
    return 0;
}

struct limit_change {
    uint32_t old_mw, new_mw;
};

static int plan_limit(struct cards *cards, int index, double watts, struct limit_change *change,
                      struct failure *failure)
{
    const struct nvml_api *api = &cards->api;
    uint32_t low_mw = 0;
    uint32_t high_mw = 0;
    struct nvml_device *device;
    int status;

    if (cards_open(cards, index, failure) < 0)
        return failure->code;
    device = cards->devices[index];
    status = nvml_call(api->get_chosen_power_limit, device, &change->old_mw);
    if (status == NVML_SUCCESS)
        status = isnan(watts) ? nvml_call(api->get_default_power_limit, device, &change->new_mw)
                              : nvml_call(api->get_power_range, device, &low_mw, &high_mw);
    if (status != NVML_SUCCESS)
        return cards_fail(index, status, failure);
    if (isnan(watts))
        return 0;
    if (watts < low_mw / 1000.0 || watts > high_mw / 1000.0)
        return failure_set(failure, SWEAT_ERROR_INVALID,
                           "GPU %d takes a limit from %g to %g watts, not %g", index,
                           low_mw / 1000.0, high_mw / 1000.0, watts);
    change->new_mw = (uint32_t)((uint64_t)(watts * 2000 + 1) / 2);
    return 0;
}

static int set_limit(struct cards *cards, int index, uint32_t limit_mw)
{
    return nvml_call(cards->api.set_power_limit, cards->devices[index], limit_mw);
}

/* Undoes the changes to a span, because the card at its end has refused with this status. */
static int take_back(struct cards *cards, struct card_span done, const struct limit_change *changes,
                     int status, struct failure *failure)
{
    int stuck = -1;

    for (int index = done.first; index < done.end; index++) {
        if (set_limit(cards, index, changes[index].old_mw) != NVML_SUCCESS)
            stuck = index;
    }
    if (stuck >= 0)
        return failure_set(failure, SWEAT_ERROR_FAILED,
                           "GPU %d refuses the limit (NVML error %d), and GPU %d is left with it",
                           done.end, status, stuck);
    if (status == NVML_NO_PERMISSION)
        return failure_set(failure, SWEAT_ERROR_PERMISSION,
                           "GPU %d: only root may set the power limit", done.end);
    return cards_fail(done.end, status, failure);
}

int cards_limit_power(struct cards *cards, struct card_span span, double watts,
                      struct failure *failure)
{
    struct limit_change changes[CARDS_MAX] = { 0 };

    for (int index = span.first; index < span.end; index++) {
        if (plan_limit(cards, index, watts, &changes[index], failure) < 0)
            return failure->code;
    }
    for (int index = span.first; index < span.end; index++) {
        const int status = set_limit(cards, index, changes[index].new_mw);

        if (status != NVML_SUCCESS)
            return take_back(cards, (struct card_span){ span.first, index }, changes, status,
                             failure);
    }
    return 0;
}
