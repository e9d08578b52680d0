/* These are counts and times, which tell of nobody's work. So users get them too, and Prometheus
 * needs no admin's token to watch the hub. */
#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "hub/courier.h"
#include "hub/gauges.h"
#include "hub/poller.h"
#include "hub/privacy.h"
#include "ship/shipper.h"

static void write_ingest(const struct hub *hub, const struct request *request,
                         struct exposition *out)
{
    const struct intake *intake = &hub->intake;

    exposition_counter(out, "sweat_hub_pushes_refused_total",
                       "Pushes with a good credential that were refused, or could not be stored",
                       (double)hub->refused_pushes);
    /* Their rate tells how many nodes there are. */
    if (privacy_hides(hub, &request->caller, "nodes"))
        return;
    exposition_counters(out, "sweat_hub_frames_total", "Frames pushed, by what became of them");
    exposition_sample_of(out, "outcome", "stored", (double)intake->stored);
    exposition_sample_of(out, "outcome", "repeated", (double)intake->repeated);
    exposition_sample_of(out, "outcome", "too_old", (double)intake->too_old);
    exposition_sample_of(out, "outcome", "too_new", (double)intake->too_new);
}

static void write_poller(struct hub *hub, const struct request *request, struct exposition *out)
{
    json_t *status = poller_status(hub, request->now_ms);

    exposition_gauge(out, "sweat_hub_poll_timestamp_seconds", "When Slurm last told its queue",
                     json_number_at(status, "time"));
    exposition_gauge(out, "sweat_hub_poll_stale", "1 while that cannot pass for the present",
                     poller_is_stale(hub, request->now_ms));
    exposition_gauge(out, "sweat_hub_accounting_failing",
                     "1 while Slurm's accounting cannot be read, or there is none",
                     poller_is_in_charge(hub) ? *json_text_at(status, "accounting_error") != '\0'
                                              : NAN);
    json_decref(status);
}

static void write_store(const struct hub *hub, struct exposition *out)
{
    exposition_gauge(out, "sweat_hub_store_bytes", "Size of the SQLite store and its log",
                     store_size_bytes(hub->store));
    exposition_gauge(out, "sweat_hub_store_failing", "1 from a failure until a push is stored",
                     *hub->store_trouble.last.message != '\0');
}

static double is_failing(const json_t *fault)
{
    return json_int_at(fault, "failing_since") != 0;
}

static void write_remote_write(const json_t *remote, bool hides_nodes, struct exposition *out)
{
    exposition_gauge(out, "sweat_hub_remote_write_failing", "1 while a request is tried again",
                     is_failing(remote));
    exposition_gauge(out, "sweat_hub_remote_write_behind_seconds",
                     "From the oldest reading that waits to its node's newest",
                     json_number_at(remote, "behind"));
    exposition_counters(out, "sweat_hub_remote_write_samples_total",
                        "Samples forwarded, by what the receiver did with them");
    exposition_sample_of(out, "outcome", "sent",
                         hides_nodes ? NAN : json_number_at(remote, "samples_sent"));
    exposition_sample_of(out, "outcome", "refused", json_number_at(remote, "samples_refused"));
}

static void write_victoriametrics(const json_t *storage, struct exposition *out)
{
    exposition_gauges(out, "sweat_hub_victoriametrics_failing", "1 while that fails");
    exposition_sample_of(out, "operation", "reading", is_failing(json_at(storage, "reading")));
    exposition_sample_of(out, "operation", "writing", is_failing(json_at(storage, "writing")));
    exposition_gauge(out, "sweat_hub_victoriametrics_missing",
                     "1 for an hour after a read has found series lost",
                     *json_text_at(storage, "missing") != '\0');
    exposition_gauge(out, "sweat_hub_victoriametrics_chunks_stuck",
                     "Chunks that stay in SQLite because they could not be read back",
                     json_number_at(storage, "chunks_stuck"));
    exposition_gauge(out, "sweat_hub_victoriametrics_move_percent",
                     "How far the history has moved, there or back; absent unless it is moving",
                     json_number_at(storage, "move_percent"));
}

static void write_shipper(const struct hub *hub, const struct request *request,
                          struct exposition *out)
{
    json_t *status = json_object();

    shipper_put_status(hub->shipper, false, status);
    if (json_is_object(json_at(status, "remote_write")))
        write_remote_write(json_at(status, "remote_write"),
                           privacy_hides(hub, &request->caller, "nodes"), out);
    if (shipper_recall(hub->shipper))
        write_victoriametrics(json_at(status, "storage"), out);
    json_decref(status);
}

static void write_deliveries(struct hub *hub, const struct request *request, struct exposition *out)
{
    json_t *status = courier_status(hub, request->now_ms);

    exposition_gauge(out, "sweat_hub_deliveries_waiting", "Messages in the outbox",
                     json_number_at(status, "waiting"));
    exposition_gauge(out, "sweat_hub_deliveries_retrying", "Messages that are being tried again",
                     json_number_at(status, "retrying"));
    exposition_gauge(out, "sweat_hub_deliveries_failed",
                     "Messages given up within a day, with none delivered that way since",
                     json_number_at(status, "failed"));
    json_decref(status);
}

static double resident_bytes(void)
{
    struct buf text = { 0 };
    struct error ignored;
    int64_t pages;
    const bool is_read = file_read(AT_FDCWD, "/proc/self/statm", 256, &text, &ignored) == 0;
    const char *at = buf_text(&text);
    const bool is_known =
        is_read && number_scan(&at, &pages) && text_skip(&at, " ") && number_scan(&at, &pages);

    buf_free(&text);
    return is_known ? (double)(pages * sysconf(_SC_PAGESIZE)) : NAN;
}

static double open_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    double count = -3; /* ".", ".." and the folder's own descriptor */

    if (!folder)
        return NAN;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Under the names that Prometheus's client libraries use. */
static void write_process(const struct hub *hub, struct exposition *out)
{
    struct rusage usage = { 0 };
    struct rlimit files = { 0 };

    getrusage(RUSAGE_SELF, &usage);
    getrlimit(RLIMIT_NOFILE, &files);
    exposition_gauges(out, "sweat_hub_build_info", "1, with the hub's version");
    exposition_sample_of(out, "version", SWEAT_VERSION, 1);
    exposition_gauge(out, "process_start_time_seconds", "When the hub started",
                     (double)hub->started_unix_ms / SECOND_MS);
    exposition_counter(out, "process_cpu_seconds_total", "CPU time, without Slurm's commands'",
                       seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
    exposition_gauge(out, "process_resident_memory_bytes", "Resident memory", resident_bytes());
    exposition_gauge(out, "process_open_fds", "Open files and connections", open_files());
    exposition_gauge(out, "process_max_fds", "The most that may be open", (double)files.rlim_cur);
}

void gauges_of_hub(struct hub *hub, const struct request *request, struct exposition *out)
{
    write_ingest(hub, request, out);
    write_poller(hub, request, out);
    write_store(hub, out);
    write_shipper(hub, request, out);
    write_deliveries(hub, request, out);
    write_process(hub, out);
}
