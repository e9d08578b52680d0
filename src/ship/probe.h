/* Finds out which periods VictoriaMetrics keeps for as long as the hub must. It does not tell its
 * retention, but it drops a sample that is older. So one is written for each period, and read back.
 */
#pragma once

#include "ship/archive.h"

enum keeping {
    KEEPING_UNKNOWN,
    KEEPING_LONG_ENOUGH,
    KEEPING_TOO_SHORT,
};

/* Start it zeroed. */
struct probe {
    enum keeping keeping[PERIOD_COUNT]; /* an answer stands until the next one */
    int64_t written_ms;                 /* 0 between probes */
    int looks, sightings;
};

/* Takes one step. Call it about once a second, while written_ms says that it goes on. */
int probe_step(struct probe *probe, struct archive *archive, const struct retention *retention,
               struct error *err);

/* A small read, to see whether reading works. */
int probe_ping(struct archive *archive, struct error *err);
