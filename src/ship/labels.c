#include "ship/labels.h"

#include <inttypes.h>
#include <stdio.h>

const char *labels_key(enum label_name name)
{
    static const char *const keys[LABEL_COUNT] = {
        "__name__", "account",   "cluster", "gpu",   "layer",   "node", "partition", "period",
        "sluid",    "slurm_job", "stat",    "store", "subject", "user", "uuid",
    };

    return keys[name];
}

void labels_set_number(struct labels *labels, enum label_name name, int64_t number)
{
    snprintf(labels->numbers[name], sizeof(labels->numbers[name]), "%" PRId64, number);
    labels->of[name] = labels->numbers[name];
}

void labels_start(struct labels *labels, const struct origin *origin,
                  const struct subject_name *name, int64_t subject)
{
    *labels = (struct labels){ .of = { [LABEL_CLUSTER] = origin->cluster,
                                       [LABEL_STORE] = origin->store.text,
                                       [LABEL_NODE] = name->node,
                                       [LABEL_GPU] = name->gpu.text,
                                       [LABEL_UUID] = name->uuid,
                                       [LABEL_SLUID] = name->owner.sluid } };
    if (name->owner.job_id > 0)
        labels_set_number(labels, LABEL_JOB, name->owner.job_id);
    if (*origin->store.text)
        labels_set_number(labels, LABEL_SUBJECT, subject);
}

const char *labels_period(enum period period)
{
    static const char *const names[PERIOD_COUNT] = { "10s", "60s", "300s", "1h", "1d" };

    return names[period];
}
