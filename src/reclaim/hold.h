/* The reasons for which a job is left alone. */
#pragma once

/* Stored, also as bits of 64. Append only. */
enum hold {
    HOLD_NONE,
    HOLD_EXEMPT_USER,
    HOLD_EXEMPT_ACCOUNT,
    HOLD_EXEMPT_PARTITION,
    HOLD_EXEMPT_QOS,
    HOLD_EXEMPT_INTERACTIVE,
    HOLD_NOT_POLLING,
    HOLD_STALE,
    HOLD_SUSPENDED,
    HOLD_SILENT,
    HOLD_BEHIND,
    HOLD_UNKNOWN,
    HOLD_SHARED,
    HOLD_IN_DOUBT,
    HOLD_ELSEWHERE,
    HOLD_COMPONENT,
    HOLD_IN_THE_MAIL,
    HOLD_UNDELIVERED,
    HOLD_CAP,
    HOLD_UNCONFIRMED,
    HOLD_CHANGED,
    HOLD_WORKED,
    HOLD_BROKEN,
    HOLD_ENDED,
    HOLD_CPU_WORK,
    HOLD_SLICE_IN_USE,
    HOLD_COUNT
};

/* A clause, such as "it is suspended". NULL for HOLD_NONE. */
const char *hold_reason(enum hold hold);
