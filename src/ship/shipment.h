/* A parcel on its way to VictoriaMetrics.
 *
 * VictoriaMetrics acknowledges samples before they are on its disk, and may drop some without a
 * word. So nothing is taken on trust: each visit reads what is there, and writes what is not. A
 * chunk has arrived when two visits in a row have found all of it. */
#pragma once

#include "ship/archive.h"

enum leg {
    LEG_SENT,
    LEG_SEEN,
    LEG_ENDED,
};

struct shipment {
    struct parcel parcel;
    enum leg *legs; /* one for each leaver */
    struct origin origin;
    size_t bytes; /* of memory, roughly */
    size_t open_count, stuck_count;
    int visits;
    int64_t due_ms; /* of its next visit, by the steady clock */
};

/* Packs the first chunks on the shelf. NULL if there are none. */
struct shipment *shipment_create(struct store *store, struct shelf *shelf,
                                 const struct origin *origin);
void shipment_destroy(struct shipment *shipment);

/* Afterwards has_arrived marks the leavers that arrived on this visit, even if it fails. */
int shipment_visit(struct shipment *shipment, struct archive *archive, struct error *err);
