/* The values that some of the API's parameters take, for the hub to check and the shells to offer.
 * Each list is in the order of the enum that its user has. */
#pragma once

#define CHOICES_JOB_SORT                                                                           \
    "id, submit, start, end, elapsed, gpus, util, lost, name, user, account, partition, state, "   \
    "verdict, now"
#define CHOICES_LEDGER_BY "user, account, partition, node, gpu-type"
#define CHOICES_QUERY_BY "gpu, node, job, cluster"
#define CHOICES_QUERY_STAT "mean, min, max, covered"
#define CHOICES_VIEW "overview, monitoring, jobs, nodes, capacity, shares, ledger, alerts"
