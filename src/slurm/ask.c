#include "slurm/ask.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/user.h"
#include "slurm/bids.h"
#include "slurm/decode.h"
#include "slurm/reply.h"

#define TEXT_MAX_BYTES ((size_t)256 << 20)
#define REFUSAL_MAX_MS (8 * SECOND_MS)

struct decoding {
    struct snapshot *snapshot;
    struct map nodes;
};

static int run(struct asker *asker, struct command *command, struct error *err)
{
    int result;

    command->timeout_ms = asker->timeout_ms;
    command->stop_flag = asker->stop_flag;
    result = child_run(command, err);
    asker->no_slurm = command->not_found ||
                      strstr(buf_text(&command->messages), "establish a configuration source");
    if (result < 0 && strstr(buf_text(&command->messages), "unrecognized option '--json'"))
        asker->scontrol_lacks_json = true;
    if (result < 0 && (strstr(buf_text(&command->messages), "accounting storage is disabled") ||
                       strstr(buf_text(&command->messages), "supported accounting_storage")))
        asker->no_accounting = true;
    buf_free(&command->messages);
    return result;
}

static int feed_reply(void *reply, const char *data, size_t length, struct error *err)
{
    return reply_feed(reply, data, length, err);
}

static int ask_json(struct asker *asker, const char *const *argv, const char *list_key,
                    reply_item_fn *on_item, struct decoding *decoding, struct error *err)
{
    struct reply *reply = reply_create(list_key, on_item, decoding);
    struct command command = { .argv = argv, .consume = feed_reply, .context = reply };
    int result;

    /* 22.05's sacct --json writes its span in this format, and then fails to read it back. */
    command.without = "SLURM_TIME_FORMAT";
    result = run(asker, &command, err);
    if (result == 0 && reply_finish(reply, err) < 0)
        result = error_wrap(err, "%s", argv[0]);
    reply_destroy(reply);
    return result;
}

static int feed_text(void *context, const char *data, size_t length, struct error *err)
{
    struct buf *text = context;

    if (text->length + length > TEXT_MAX_BYTES)
        return error_set(err, "Slurm's reply is larger than 256 MiB");
    buf_append(text, data, length);
    return 0;
}

int ask_text(struct asker *asker, const char *const *argv, struct buf *text, struct error *err)
{
    struct command command = { .argv = argv, .consume = feed_text, .context = text };

    return run(asker, &command, err);
}

static int on_queued_job(void *context, const json_t *item, struct error *err)
{
    struct decoding *decoding = context;
    struct snapshot *snapshot = decoding->snapshot;

    if (decode_queued_job(item, &decoding->nodes, &snapshot->queue, err) < 0)
        return -1;
    if (job_is_pending(vec_last(&snapshot->queue)))
        bids_decode(item, vec_last(&snapshot->queue), &snapshot->bids);
    return 0;
}

/* One bad record must not hold up all that come after it, for good. */
static int on_past_job(void *context, const json_t *item, struct error *err)
{
    if (decode_past_job(item, &((struct decoding *)context)->snapshot->history, err) < 0)
        log_line("skipping a record of Slurm's accounting: %s", err->message);
    return 0;
}

static int on_node(void *context, const json_t *item, struct error *err)
{
    (void)err;
    decode_node(item, &((struct decoding *)context)->snapshot->nodes);
    return 0;
}

static int on_partition(void *context, const json_t *item, struct error *err)
{
    (void)err;
    decode_partition(item, &((struct decoding *)context)->snapshot->partitions);
    return 0;
}

static const char *const partition_lines[] = { "scontrol", "-a", "-o", "show", "partition", NULL };

/* The jobs matter more than these, so a failure here leaves the poll good. */
static void ask_partition_flags(struct asker *asker, struct partitions *partitions)
{
    struct buf text = { 0 };
    struct error ignored;

    if (ask_text(asker, partition_lines, &text, &ignored) == 0)
        decode_partition_flags(buf_text(&text), partitions);
    buf_free(&text);
}

static int ask_layout_of_22_05(struct asker *asker, struct decoding *decoding, struct error *err)
{
    static const char *const nodes[] = { "sinfo", "--all", "--json", NULL };
    struct buf text = { 0 };
    int result = ask_json(asker, nodes, "nodes", on_node, decoding, err);

    if (result == 0)
        result = ask_text(asker, partition_lines, &text, err);
    if (result == 0)
        decode_partition_lines(buf_text(&text), &decoding->snapshot->partitions);
    else
        asker->scontrol_lacks_json = false; /* Slurm may have been upgraded. */
    buf_free(&text);
    return result;
}

static int ask_layout(struct asker *asker, struct decoding *decoding, struct error *err)
{
    static const char *const nodes[] = { "scontrol", "-a", "--json", "show", "nodes", NULL };
    static const char *const partitions[] = {
        "scontrol", "-a", "--json", "show", "partitions", NULL
    };

    if (asker->scontrol_lacks_json || ask_json(asker, nodes, "nodes", on_node, decoding, err) < 0)
        return asker->scontrol_lacks_json ? ask_layout_of_22_05(asker, decoding, err) : -1;
    if (ask_json(asker, partitions, "partitions", on_partition, decoding, err) < 0)
        return -1;
    ask_partition_flags(asker, &decoding->snapshot->partitions);
    return 0;
}

/* 22.05 calls a refusal "Unspecified error", as it does a controller that is down. But that takes
 * long, and asking again would double the wait. Returns whether it was a refusal. */
static bool explain_refusal(struct asker *asker, int64_t took_ms, struct error *err)
{
    static const char *const argv[] = { "sinfo", "--all", "--noheader", "--format=%P", NULL };
    struct buf text = { 0 };
    struct error cause = *err;
    bool is_refusal;

    if (strstr(cause.message, "Unspecified error") && took_ms < REFUSAL_MAX_MS)
        ask_text(asker, argv, &text, &cause);
    else if (strstr(cause.message, "Unspecified error"))
        error_format(err, "%s; its controller may be down", cause.message);
    is_refusal = strstr(cause.message, "Access/permission denied");
    if (is_refusal) {
        char *user = user_name(getuid());

        error_format(
            err, "Slurm's PrivateData keeps the cluster's nodes or partitions from user %s", user);
        free(user);
    }
    buf_free(&text);
    return is_refusal;
}

/* The queue may lack names, and accounting lacks uids. Each user is looked up once. */
static void identify_users(struct jobs *jobs)
{
    struct map done = { 0 };

    vec_each (job, jobs) {
        const struct job *same;
        char key[256];

        if ((job->uid >= 0) == (*job->user != '\0'))
            continue;
        snprintf(key, sizeof(key), "%" PRId64 " %s", job->uid, job->user);
        same = map_get(&done, key);
        if (same) {
            job->uid = same->uid;
            xreplace(&job->user, same->user);
        } else if (job->uid < 0) {
            job->uid = user_id(job->user);
        } else {
            free(job->user);
            job->user = user_name(job->uid);
        }
        map_put(&done, key, job);
    }
    map_free(&done, NULL);
}

/* While Slurm requeues a job, it shows the requeue as the start and an end yet to come. */
static void drop_requeue_times(struct jobs *jobs, int64_t now_s)
{
    vec_each (job, jobs) {
        if (text_equal(job->state, "COMPLETING") && job->end_s > now_s + 1)
            job->start_s = job->end_s = 0;
    }
}

int ask_cluster(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const queue[] = { "squeue", "--all", "--states=all", "--json", NULL };
    struct decoding decoding = { .snapshot = snapshot };
    const int64_t began_ms = clock_steady_ms();
    int result = ask_layout(asker, &decoding, err);
    const int64_t layout = result == 0 ? SNAPSHOT_NODES | SNAPSHOT_PARTITIONS : 0;

    if (result < 0 && explain_refusal(asker, clock_steady_ms() - began_ms, err) &&
        asker->layout_is_optional) {
        snapshot_free(snapshot);
        *snapshot = (struct snapshot){ 0 };
        result = 0;
    }
    vec_each (node, &snapshot->nodes)
        map_put(&decoding.nodes, node->name, node);
    snapshot->time_ms = clock_now_ms();
    if (result == 0)
        result = ask_json(asker, queue, "jobs", on_queued_job, &decoding, err);
    map_free(&decoding.nodes, NULL);
    if (result < 0)
        return -1;
    identify_users(&snapshot->queue);
    drop_requeue_times(&snapshot->queue, clock_now_ms() / SECOND_MS);
    snapshot->parts |= SNAPSHOT_QUEUE | SNAPSHOT_BIDS | layout;
    return snapshot_validate(snapshot, err);
}

int ask_history(struct asker *asker, int64_t from_ms, int64_t to_ms, struct snapshot *snapshot,
                struct error *err)
{
    const int64_t now_ms = clock_now_ms();
    struct decoding decoding = { .snapshot = snapshot };
    char from[48];
    char to[48];
    const char *const argv[] = {
        "sacct",        "--allusers", "--allocations",
        "--duplicates", "--json",     "--state=CA,CD,F,TO,NF,PR,BF,DL,OOM,RQ",
        from,           to,           NULL
    };

    /* Relative times: sacct refuses Unix times, and local ones are ambiguous once a year. */
    snprintf(from, sizeof(from), "--starttime=now-%" PRId64, (now_ms - from_ms) / SECOND_MS);
    snprintf(to, sizeof(to), "--endtime=now-%" PRId64, (now_ms - to_ms) / SECOND_MS);
    asker->no_accounting = false;
    if (ask_json(asker, argv, "jobs", on_past_job, &decoding, err) < 0) {
        jobs_free(&snapshot->history);
        return -1;
    }
    identify_users(&snapshot->history);
    snapshot->history_ms = to_ms;
    return 0;
}

int ask_coordinators(struct asker *asker, struct snapshot *snapshot, struct error *err)
{
    static const char *const argv[] = { "sacctmgr", "-nP",       "show",
                                        "user",     "withcoord", "format=user,coordinators",
                                        NULL };
    struct buf text = { 0 };
    const int result = ask_text(asker, argv, &text, err);

    if (result == 0) {
        decode_coordinators(buf_text(&text), &snapshot->coordinators);
        snapshot->parts |= SNAPSHOT_COORDINATORS;
    }
    buf_free(&text);
    return result;
}

void ask_drop_filters(void)
{
    static const char *const prefixes[] = { "SQUEUE_", "SINFO_",  "SACCT_",   "SCONTROL_",
                                            "SPRIO_",  "SSHARE_", "SCANCEL_", "SLURM_CLUSTERS=" };
    struct strings unwanted = { 0 };

    for (char **entry = environ; *entry; entry++) {
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0)
                *vec_push(&unwanted) = xstrndup(*entry, strcspn(*entry, "="));
        }
    }
    vec_each (name, &unwanted)
        unsetenv(*name);
    strings_free(&unwanted);
}

void ask_clean_environment(void)
{
    ask_drop_filters();
    setenv("SLURM_JSON", "compact", 1);
    setenv("SLURM_BITSTR_LEN", "0", 1); /* Do not shorten an array's list of tasks. */
    setenv("SLURM_TIME_FORMAT", "%s", 1);
    setenv("LC_ALL", "C", 1);
}
