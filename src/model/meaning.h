/* What an event means. It is looked up when the event is shown, and is not stored with it. */
#pragma once

#include "model/event.h"

/* The likely one: a faulty GPU can look like a faulty program, if rarely. */
enum cause {
    CAUSE_UNKNOWN,
    CAUSE_PROGRAM,
    CAUSE_HARDWARE, /* with its firmware */
    CAUSE_SYSTEM,   /* the node's software or its set-up */
};

struct meaning {
    enum cause cause;
    const char *summary; /* NULL where the event's own text says it all */
    const char *advice;  /* NULL for none */
};

const struct meaning *meaning_of(const struct event *event);

/* Whether a line of the driver's is one whose meaning is known. */
bool meaning_knows_line(const char *text);

/* NULL for CAUSE_UNKNOWN. */
const char *meaning_cause_name(enum cause cause);
