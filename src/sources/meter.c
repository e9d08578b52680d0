#include "sources/meter.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"

struct meter {
    char *device;
    int64_t read_ms;
    bool fell; /* at the last reading */
    uint64_t counters[METER_MAX_COUNTERS];
};

void meters_begin(struct meters *meters, int64_t now_ms, int64_t frame_length_ms)
{
    size_t kept = 0;

    vec_each (meter, meters) {
        if (meter->read_ms == meters->now_ms)
            meters->items[kept++] = *meter;
        else
            free(meter->device);
    }
    meters->count = kept;
    meters->next = 0;
    meters->now_ms = now_ms;
    /* After a stall, a difference is about some other time than the frame's. */
    meters->longest_ms = 2 * frame_length_ms + SECOND_MS;
}

static struct meter *find(struct meters *meters, const char *device)
{
    struct meter *meter;

    for (size_t tried = 0; tried < meters->count; tried++) {
        meter = &meters->items[meters->next++ % meters->count];
        if (text_equal(meter->device, device))
            return meter;
    }
    meter = vec_push(meters);
    meter->device = xstrdup(device);
    meter->read_ms = meters->now_ms;
    return meter;
}

static bool is_good(uint64_t counter)
{
    return counter != COUNTER_UNKNOWN && counter != UINT32_MAX;
}

struct rates meters_take(struct meters *meters, const char *device, const uint64_t *counters,
                         size_t count)
{
    struct meter *meter = find(meters, device);
    const int64_t elapsed_ms = meters->now_ms - meter->read_ms;
    struct rates rates = { 0 };
    bool fell = false;

    /* One that fell tells of a reset of all. If it only read as 0 for a moment, its return would
     * look like a flood, so the next difference is no good either. */
    for (size_t i = 0; i < count; i++)
        fell |= is_good(meter->counters[i]) && counters[i] < meter->counters[i];
    for (size_t i = 0; i < count; i++) {
        rates.of[i] = !fell && !meter->fell && elapsed_ms > 0 && elapsed_ms <= meters->longest_ms &&
                              is_good(counters[i]) && is_good(meter->counters[i])
                          ? (double)(counters[i] - meter->counters[i]) * 1000 / (double)elapsed_ms
                          : NAN;
        meter->counters[i] = counters[i];
    }
    meter->fell = fell;
    meter->read_ms = meters->now_ms;
    return rates;
}

bool meters_any(const struct meters *meters)
{
    vec_each (meter, meters) {
        if (meter->read_ms == meters->now_ms)
            return true;
    }
    return false;
}

bool meters_have(const struct meters *meters, const char *device)
{
    vec_each (meter, meters) {
        if (text_equal(meter->device, device))
            return true;
    }
    return false;
}

void meters_free(struct meters *meters)
{
    vec_each (meter, meters)
        free(meter->device);
    vec_free(meters);
}

void rates_add(struct rates *total, const struct rates *rates)
{
    for (size_t i = 0; i < METER_MAX_COUNTERS; i++)
        total->of[i] += rates->of[i];
}

uint64_t counter_scan(const char **cursor)
{
    uint64_t value;
    char *end;

    *cursor += strspn(*cursor, " \t");
    if (**cursor < '0' || **cursor > '9')
        return COUNTER_UNKNOWN;
    errno = 0;
    value = strtoull(*cursor, &end, 10);
    *cursor = end;
    return errno ? COUNTER_UNKNOWN : value;
}

const char *counter_line(const char *text, const char *key)
{
    for (const char *at = strstr(text, key); at; at = strstr(at + 1, key)) {
        const char *start = at;

        while (start > text && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        if (start == text || start[-1] == '\n')
            return at + strlen(key);
    }
    return "";
}

uint64_t counter_find(const char *text, const char *key)
{
    const char *at = counter_line(text, key);

    return counter_scan(&at);
}

uint64_t counter_sum(uint64_t a, uint64_t b)
{
    return a >= COUNTER_UNKNOWN - b ? COUNTER_UNKNOWN : a + b;
}

double counter_value(uint64_t counter)
{
    return counter == COUNTER_UNKNOWN ? NAN : (double)counter;
}
