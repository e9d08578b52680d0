/* Decides what is to be done about a job. There is no I/O, and every doubt ends in doing nothing.
 * docs/reclaiming.md gives the rules. */
#pragma once

#include "model/docket.h"
#include "reclaim/sighting.h"

enum step {
    STEP_NONE,
    STEP_CLOSE, /* forget the docket */
    STEP_WARN,
    STEP_CANCEL,
};

struct ruling {
    enum step step;
    enum hold spared; /* for the audit record: why a job that was due, or threatened, is left */
};

/* Opens a zeroed docket if there is cause, and brings an open one up to date, but for its names. It
 * takes no step. allowance is how many more jobs the cap lets be cancelled now. */
struct ruling ruling_make(const struct reclaim_settings *settings, struct docket *docket,
                          const struct sighting *sighting, int64_t allowance, int64_t now_ms);

/* Moves the docket on, once a warning has been posted. */
void ruling_note_warning(const struct reclaim_settings *settings, struct docket *docket,
                         int64_t now_ms);

/* Whether it is on its way to being cancelled, in earnest or in a dry run. */
bool ruling_threatens(const struct docket *docket);

/* The earliest times of its next step and of its cancellation; 0 if there is to be none. */
int64_t ruling_next_ms(const struct reclaim_settings *settings, const struct docket *docket,
                       int64_t now_ms);
int64_t ruling_cancel_ms(const struct reclaim_settings *settings, const struct docket *docket,
                         int64_t now_ms);

/* Refuses settings that contradict each other. */
int ruling_check_settings(const struct settings *settings, struct error *err);
