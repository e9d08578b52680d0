#include "sim/feed.h"

#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "base/number.h"
#include "base/thread.h"
#include "model/codec.h"

/* A hub takes 4 MiB from an agent at once. */
#define BATCH_BYTES ((size_t)3 << 20)
#define PUSH_TIMEOUT_MS (2 * MINUTE_MS)
#define RETRY_MS SECOND_MS

struct channel {
    struct push push;
    struct buf batch;
    const char *too_old; /* what it means if the hub says so */
};

struct feed {
    struct channel agents, scheduler;
    FILE *file; /* in the place of a hub */
    int64_t scheduler_stream;
    int stop_flag;
    bool persists;
    struct trouble trouble;
};

struct feed *feed_open(const struct settings *settings, const char *scheduler_token_file,
                       int stop_flag, struct error *err)
{
    struct client_config config = { .settings = settings,
                                    .token = "",
                                    .token_file = settings->agent.token_file,
                                    .role = ROLE_AGENT,
                                    .timeout_ms = PUSH_TIMEOUT_MS,
                                    .stop_flag = stop_flag };
    struct feed *feed = xcalloc(1, sizeof(*feed));

    feed->stop_flag = stop_flag;
    feed->scheduler_stream = (int64_t)(number_random() >> 1);
    feed->agents.too_old = "the history is longer than the hub keeps its 10 s data: shorten "
                           "--history, or raise 10s under [retention]";
    feed->scheduler.too_old = "the hub has heard from a scheduler since this history starts: "
                              "give the simulation a hub of its own, with an empty data folder";
    feed->agents.push.client = client_open(&config, err);
    config.token_file = scheduler_token_file;
    if (feed->agents.push.client)
        feed->scheduler.push.client = client_open(&config, err);
    if (!feed->scheduler.push.client) {
        feed_close(feed);
        return NULL;
    }
    return feed;
}

struct feed *feed_open_file(const char *path, struct error *err)
{
    FILE *file = fopen(path, "we");
    struct feed *feed;

    if (!file) {
        error_format(err, "cannot write %s: %s", path, strerror(errno));
        return NULL;
    }
    feed = xcalloc(1, sizeof(*feed));
    feed->file = file;
    feed->scheduler_stream = (int64_t)(number_random() >> 1);
    return feed;
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    if (feed->file)
        fclose(feed->file);
    client_close(feed->scheduler.push.client);
    client_close(feed->agents.push.client);
    buf_free(&feed->scheduler.batch);
    buf_free(&feed->agents.batch);
    free(feed);
}

static int write_batch(FILE *file, struct buf *batch, struct error *err)
{
    if (fwrite(batch->data, batch->length, 1, file) != 1 || fflush(file))
        return error_set(err, "cannot write the frames: %s", strerror(errno));
    buf_truncate(batch, 0);
    return 0;
}

static int send_batch(struct feed *feed, struct channel *channel, struct error *err)
{
    if (!channel->batch.length)
        return 0;
    if (feed->file)
        return write_batch(feed->file, &channel->batch, err);
    while (push_frames(&channel->push, &channel->batch, err) < 0) {
        const long status = client_last_status(channel->push.client);

        if (!feed->persists || (status && status < 500) || flag_wait(feed->stop_flag, RETRY_MS))
            return -1;
        log_trouble(&feed->trouble, "hub", err->message);
    }
    log_trouble(&feed->trouble, "hub", NULL);
    buf_truncate(&channel->batch, 0);
    if (channel->push.too_new)
        return error_set(err, "the hub takes the simulation's present for the future");
    return channel->push.too_old ? error_set(err, "%s", channel->too_old) : 0;
}

/* Readings go first. A hub judges as far as the last snapshot, and would have to start over. */
int feed_flush(struct feed *feed, struct error *err)
{
    return send_batch(feed, &feed->agents, err) < 0 ? -1 : send_batch(feed, &feed->scheduler, err);
}

int feed_add_frame(struct feed *feed, const struct frame *frame, struct error *err)
{
    codec_encode(&feed->agents.batch, frame);
    return feed->agents.batch.length < BATCH_BYTES ? 0 : feed_flush(feed, err);
}

int feed_add_snapshot(struct feed *feed, struct cluster *cluster, struct error *err)
{
    cluster_encode_snapshot(cluster, feed->scheduler_stream, &feed->scheduler.batch);
    return feed->scheduler.batch.length < BATCH_BYTES ? 0 : feed_flush(feed, err);
}

void feed_persist(struct feed *feed)
{
    feed->persists = true;
}
