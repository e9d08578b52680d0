#include "alert/ready_made.h"

#include <math.h>

#include "base/clock.h"

/* Advice follows what the finding or the job's report says, so it does not repeat that. */
static const struct {
    const char *name, *when;
    enum alert_unit unit;
    enum severity severity;
    int64_t for_ms;
    int64_t clear_for_ms;
    const char *advice;
} rules[] = {
    { "low-utilisation", "gpu.util < 20", UNIT_JOB, SEVERITY_WARNING, 30 * MINUTE_MS, 5 * MINUTE_MS,
      "if the job has no use for its GPUs, cancel it or ask for fewer" },
    { "high-temperature", "gpu.temperature > 85", UNIT_GPU, SEVERITY_WARNING, 5 * MINUTE_MS, -1,
      "check the node's fans and airflow, and compare the GPU with its neighbours" },
    { "hung-job", "state == hung", UNIT_JOB, SEVERITY_WARNING, 5 * MINUTE_MS, -1,
      "a job that is hung holds its GPUs until it is cancelled or runs out of time" },
    { "hardware-xid", "xid == hardware", UNIT_GPU, SEVERITY_CRITICAL, 0, -1,
      "`sweat events --verbose` has the driver's own line" },
    { "lost-gpu", "finding == gpu_lost", UNIT_GPU, SEVERITY_CRITICAL, 30 * SECOND_MS, -1,
      "`sweat events` may show an Xid that tells why" },
    { "silent-agent", "agent == silent", UNIT_NODE, SEVERITY_WARNING, 5 * MINUTE_MS, -1,
      "see that the node is up and run `sweat doctor` there; until it reports, its GPUs are not "
      "watched" },
    { "idle-cluster", "finding == idle_cluster", UNIT_CLUSTER, SEVERITY_INFO, HOUR_MS,
      10 * MINUTE_MS, "`sweat cluster` shows what is free" },
    { "store-nearly-full", "store.fullness > 90", UNIT_CLUSTER, SEVERITY_CRITICAL, MINUTE_MS, -1,
      "free space on the disk of the hub's data folder, or shorten the times under [retention]; "
      "on a full disk the hub can neither store nor alert" },
};

bool ready_made_rule(size_t position, struct alert_rule *rule)
{
    if (position >= COUNT_OF(rules))
        return false;
    *rule = (struct alert_rule){ .name = xstrdup(rules[position].name),
                                 .when = xstrdup(rules[position].when),
                                 .unit = rules[position].unit,
                                 .for_ms = rules[position].for_ms,
                                 .clear = NAN,
                                 .clear_for_ms = rules[position].clear_for_ms,
                                 .severity = rules[position].severity,
                                 .advice = xstrdup(rules[position].advice),
                                 .is_ready_made = true };
    alert_rule_fill(rule);
    return true;
}
