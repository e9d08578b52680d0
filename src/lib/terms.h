/* The controls of the DCGM watch, and the files that keep them for a user's later handles. */
#pragma once

#include "lib/failure.h"
#include "lib/signals.h"
#include "nvidia/dcgm_watch.h"

#define TERMS_COUNT (SIGNAL_MAX_SAMPLES - SIGNAL_UPDATE_RATE + 1)

/* Start it zeroed. A control's file is read when its value is first needed, so that a write can
 * mend a file that is broken. */
struct terms {
    double values[TERMS_COUNT];
    bool known[TERMS_COUNT];
};

/* These return 0, or a sweat_error with failure filled. signal is one that signal_is_term. */
int terms_get(struct terms *terms, enum signal_id signal, double *value, struct failure *failure);
int terms_get_all(struct terms *terms, struct dcgm_terms *all, struct failure *failure);

/* NAN stands for the default. */
int terms_set(struct terms *terms, enum signal_id signal, double value, struct failure *failure);
int terms_keep(struct terms *terms, enum signal_id signal, struct failure *failure);
