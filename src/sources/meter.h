/* Turns counters that only rise into rates, for a set of devices that may come and go.
 *
 * A rate is NAN, and so is every sum with it, unless two good readings bracket it. A counter that
 * falls has been reset or has wrapped, and one at 2^32 - 1 has stopped. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

#define COUNTER_UNKNOWN UINT64_MAX
#define METER_MAX_COUNTERS 12

/* Start it zeroed. */
struct meters {
    VEC_MEMBERS(struct meter);
    size_t next; /* devices mostly come in the same order as last time */
    int64_t now_ms, longest_ms;
};

/* Each counter's rise in a second. */
struct rates {
    double of[METER_MAX_COUNTERS];
};

/* Starts a round of readings for a frame of that length, and forgets the devices that the last
 * round lacked. now_ms is by the steady clock. */
void meters_begin(struct meters *meters, int64_t now_ms, int64_t frame_length_ms);
struct rates meters_take(struct meters *meters, const char *device, const uint64_t *counters,
                         size_t count);

/* Whether any device has been read in this round; and whether one is known from the last. */
bool meters_any(const struct meters *meters);
bool meters_have(const struct meters *meters, const char *device);
void meters_free(struct meters *meters);

void rates_add(struct rates *total, const struct rates *rates);

/* Reads the number after any blanks, and moves past it. COUNTER_UNKNOWN if there is none. */
uint64_t counter_scan(const char **cursor);

/* The number after the key that starts a line of the text, perhaps behind blanks. The key must
 * include what ends it. */
uint64_t counter_find(const char *text, const char *key);

/* Where the text goes on after that key; "" if it has no such line. */
const char *counter_line(const char *text, const char *key);

/* These are unknown if a part is. The second gives NAN for that. */
uint64_t counter_sum(uint64_t a, uint64_t b);
double counter_value(uint64_t counter);
