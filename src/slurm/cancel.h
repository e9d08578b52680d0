/* Cancelling a job, and the right to. */
#pragma once

#include "slurm/ask.h"

enum rights {
    RIGHTS_UNKNOWN,
    RIGHTS_LACKING,
    RIGHTS_HELD,
};

/* Whether this process's user is root, SlurmUser or an operator. slurm_user is as `scontrol show
 * config` gives it, or NULL. err tells why it is unknown. */
enum rights cancel_ask_rights(struct asker *asker, const char *slurm_user, struct error *err);

/* Cancels a job or one task of an array, if it is running and still that user's. For a component of
 * a heterogeneous job, it cancels all of them. Success proves nothing: scancel says nothing of a
 * job that it did not find. Only the queue tells. */
int cancel_job(struct asker *asker, const struct job *job, struct error *err);

/* Whether that error is Slurm's refusal of this user. */
bool cancel_was_refused(const struct error *err);
