#include "reclaim/hold.h"

#include <stddef.h>

const char *hold_reason(enum hold hold)
{
    static const char *const reasons[HOLD_COUNT] = {
        [HOLD_EXEMPT_USER] = "its user is exempt",
        [HOLD_EXEMPT_ACCOUNT] = "its account is exempt",
        [HOLD_EXEMPT_PARTITION] = "its partition is exempt",
        [HOLD_EXEMPT_QOS] = "its QOS is exempt",
        [HOLD_EXEMPT_INTERACTIVE] = "interactive jobs are exempt",
        [HOLD_NOT_POLLING] = "this hub does not poll Slurm itself",
        [HOLD_STALE] = "the scheduler's data is stale",
        [HOLD_SUSPENDED] = "it is suspended",
        [HOLD_SILENT] = "an agent is silent, or its readings are late",
        [HOLD_BEHIND] = "its diagnosis is catching up",
        [HOLD_UNKNOWN] = "the state of one of its GPUs is not known",
        [HOLD_SHARED] = "it shares a GPU with other jobs",
        [HOLD_IN_DOUBT] = "it is not certain which GPUs it holds",
        [HOLD_ELSEWHERE] = "it has processes on GPUs that it does not hold",
        [HOLD_COMPONENT] = "one of its components has no GPU, and may be at work",
        [HOLD_IN_THE_MAIL] = "its warning has not been delivered yet",
        [HOLD_UNDELIVERED] = "its warning could not be delivered",
        [HOLD_CAP] = "the cap on cancellations per hour is reached",
        [HOLD_UNCONFIRMED] = "Slurm did not confirm in time that it is the same run",
        [HOLD_CHANGED] = "Slurm no longer shows the same run as running",
        [HOLD_WORKED] = "one of its GPUs is at work again",
        [HOLD_BROKEN] = "it was not seen idle without a break, so its time starts afresh",
        [HOLD_ENDED] = "it ended first",
        [HOLD_CPU_WORK] = "it works on its CPUs, so it is only warned",
        [HOLD_SLICE_IN_USE] = "it has a process on a MIG slice, so it is only warned",
    };

    return hold < HOLD_COUNT ? reasons[hold] : NULL;
}
