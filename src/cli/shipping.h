/* What the hub's status says of VictoriaMetrics and remote write, in words. */
#pragma once

#include "base/json.h"
#include "model/frame.h"

struct shipping_note {
    const char *name; /* "series" or "forwarding" */
    enum health_status status;
    const char *advice; /* may be NULL */
    struct error text;
};

struct shipping_notes {
    VEC_MEMBERS(struct shipping_note);
};

/* Appends none for a hub that uses neither. */
void shipping_notes(const json_t *status, struct shipping_notes *notes);
