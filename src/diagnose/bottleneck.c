/* What a starved run waits for, by what its nodes did meanwhile. Storage is measured for a whole
 * node, and so includes other jobs' reads. */
#include <math.h>

#include "base/units.h"
#include "diagnose/dossier.h"

#define BUSY_CPUS 85
#define BUSY_DISK 80

/* Reads are slow from this latency on, if on average this many are waiting. */
#define SLOW_READ_MS 10
#define READS_WAITING 0.2

/* One process feeding each GPU uses about this many CPUs. */
#define ONE_FEEDER 1.5
#define IDLE_FEEDER 0.2

struct storage {
    const char *name;
    double latency_ms, waiting, bytes;
};

static double mean_of(const struct dossier *dossier, enum host_figure figure)
{
    return point_mean(&dossier->starved_hosts[figure]);
}

/* Of NFS and Lustre, the one that more reads wait for. */
static struct storage shared_storage(const struct dossier *dossier)
{
    struct storage nfs = { "NFS", mean_of(dossier, HOST_NFS_READ_LATENCY),
                           mean_of(dossier, HOST_NFS_READ_OPS), mean_of(dossier, HOST_NFS_READ) };
    struct storage lustre = { "Lustre", mean_of(dossier, HOST_LUSTRE_READ_LATENCY),
                              mean_of(dossier, HOST_LUSTRE_READ_OPS),
                              mean_of(dossier, HOST_LUSTRE_READ) };

    nfs.waiting *= nfs.latency_ms / SECOND_MS;
    lustre.waiting *= lustre.latency_ms / SECOND_MS;
    return isnan(nfs.latency_ms) || lustre.waiting > nfs.waiting ? lustre : nfs;
}

/* Returns how busy the CPUs that it may use are, or NAN. */
static double describe_cpus(const struct dossier *dossier, struct buf *evidence)
{
    const double used = mean_of(dossier, HOST_JOB_CPU_USED);
    const double count = mean_of(dossier, HOST_JOB_CPU_COUNT);

    if (used >= 0 && count > 0) {
        finding_say(evidence, "the job's %.0f CPU%s %.0f%% busy", count,
                    count < 1.5 ? " was" : "s were", fmin(100 * used / count, 100));
        return 100 * used / count;
    }
    if (used >= 0)
        finding_say(evidence, "the job used %.1f CPUs", used);
    if (mean_of(dossier, HOST_CPU_UTIL) >= 0)
        finding_say(evidence, "the node's CPUs were %.0f%% busy", mean_of(dossier, HOST_CPU_UTIL));
    return mean_of(dossier, HOST_CPU_UTIL);
}

static void advise_cores(const struct dossier *dossier, struct buf *advice)
{
    const double count = mean_of(dossier, HOST_JOB_CPU_COUNT);
    const double unused =
        mean_of(dossier, HOST_CPU_COUNT) * (1 - mean_of(dossier, HOST_CPU_UTIL) / 100);

    if (!(count > 0) || unused < 1 || count >= mean_of(dossier, HOST_CPU_COUNT)) {
        finding_say(advice, "the node has no CPUs to spare: preprocess the data beforehand, or "
                            "decode it on the GPU");
        return;
    }
    finding_say(advice, "more cores and data-loader workers: --cpus-per-gpu=%.0f",
                ceil(fmin(2 * count, count + unused) / dossier->gpus_per_node));
    if (unused >= 1)
        buf_printf(advice, " (its node left %.0f unused)", unused);
}

void dossier_name_bottleneck(const struct dossier *dossier, struct buf *evidence,
                             struct buf *advice)
{
    const double busy = describe_cpus(dossier, evidence);
    const struct storage shared = shared_storage(dossier);
    const bool shared_is_slow =
        shared.latency_ms >= SLOW_READ_MS && !(shared.waiting < READS_WAITING);
    const double disk_util = mean_of(dossier, HOST_DISK_UTIL);
    const bool disk_is_busy = disk_util >= BUSY_DISK && mean_of(dossier, HOST_DISK_READ) != 0;

    if (!isnan(shared.latency_ms))
        finding_say(evidence, "%s reads took %s", shared.name,
                    units_label(shared.latency_ms, "ms").text);
    if (disk_is_busy)
        finding_say(evidence, "the local disk was %.0f%% busy", disk_util);
    if (busy >= BUSY_CPUS)
        advise_cores(dossier, advice);
    if (shared_is_slow)
        finding_say(advice,
                    "shared storage is %s: copy the data to the node's local disk first, pack "
                    "small files into large ones, and prefetch more",
                    busy >= BUSY_CPUS ? "slow too" : "the bottleneck");
    if (busy >= BUSY_CPUS || shared_is_slow)
        return;
    if (disk_is_busy)
        finding_say(advice,
                    "the local disk is the bottleneck: read large files in order, or keep the "
                    "data in memory");
    else if (mean_of(dossier, HOST_JOB_CPU_USED) <= IDLE_FEEDER * dossier->gpus_per_node)
        finding_say(advice,
                    "its CPUs were nearly idle too: see whether it waits for a network service, "
                    "a lock or a timer, and fetch ahead");
    else if (mean_of(dossier, HOST_JOB_CPU_USED) <= ONE_FEEDER * dossier->gpus_per_node)
        finding_say(advice, "about one CPU feeds each GPU: more data-loader workers (num_workers), "
                            "and prefetching");
    else if (!isnan(busy))
        finding_say(advice,
                    "neither CPUs nor storage look full: prefetch more, keep loader workers "
                    "alive between epochs, and look for work between steps on one thread");
    else
        finding_say(advice, "more data-loader workers and cores, prefetching, or faster storage; "
                            "`sweat run` also measures CPUs and storage, and can tell which");
}
