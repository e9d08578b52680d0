/* Which limits hold for a job: those of its own QOS, or of its partition's. */
#include "base/text.h"
#include "outlook/wait.h"

const char *wait_qos_of_partition(const struct wait *wait, const char *name)
{
    const struct partition *partition = map_get(&wait->partitions, name);

    return partition ? partition->qos : "";
}

const struct quota *wait_qos_limit(const struct wait *wait, const char *qos, const char *name,
                                   const char *tres)
{
    const struct label uid = wait_key(wait->job->uid);
    const struct quota *general = NULL;

    vec_each (quota, &wait->scene->briefing->lists.quotas) {
        if (!*qos || !text_equal(quota->qos, qos) || !text_equal(quota->name, name) ||
            !text_equal(quota->tres, tres))
            continue;
        if (!*quota->user && !*quota->account)
            general = quota;
        else if (*quota->user ? text_equal(quota->user, uid.text)
                              : text_equal(quota->account, wait->job->account))
            return quota;
    }
    return general;
}

/* Where both QOSs set a limit, only the partition's counts, unless the job's is flagged to win. If
 * that flag is not known, either may be the one. */
bool wait_qos_governs(const struct wait *wait, const struct quota *quota, const char *partition)
{
    const char *own = wait->job->qos;
    const struct quota *flag;
    const char *other, *first;

    if (!*quota->qos || *quota->user || *quota->account)
        return false;
    other = wait_qos_of_partition(wait, partition);
    if (!text_equal(quota->qos, own) && !text_equal(quota->qos, other))
        return false;
    flag = wait_qos_limit(wait, own, QUOTA_OVER_PARTITION, "");
    first = !flag ? "" : flag->limit ? own : other;
    return text_equal(quota->qos, first) || !wait_qos_limit(wait, first, quota->name, quota->tres);
}
