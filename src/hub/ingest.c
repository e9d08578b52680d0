#include "hub/ingest.h"

#include <inttypes.h>

#include "base/number.h"
#include "hub/api.h"
#include "hub/history.h"
#include "hub/missing.h"
#include "hub/poller.h"
#include "hub/tracker.h"
#include "hub/twins.h"
#include "model/codec.h"

#define AGENT_BODY_BYTES ((size_t)4 << 20)

/* A push waits for others, unless many are waiting already. The more nodes there are, the more it
 * saves to wait. */
#define GROUP_WAIT_LEAST_MS 100
#define GROUP_WAIT_MOST_MS 500
#define NODES_PER_WAIT_MS 4
#define GROUP_MAX_PUSHES 256
#define NAPS_PER_WAIT 10

/* A push of one frame is decoded only once, if a node's is no larger than this. */
#define KEPT_MAX_BYTES ((size_t)8 << 10)
#define KEPT_MAX_PARTS 256

/* A shift is whole windows, so up to half a window is left. The rest is for the way here. */
#define CLOCK_TOLERANCE_MS (7 * SECOND_MS)
#define FUTURE_TOLERANCE_MS (3 * WINDOW_MS)

/* The nodes whose frames came too late for the diagnoses that were following them. */
struct late {
    struct strings nodes;
    struct map spans;
};

size_t ingest_body_limit(enum role role)
{
    return role == ROLE_SCHEDULER ? CODEC_FRAME_MAX_BYTES : AGENT_BODY_BYTES;
}

static bool read_header(const struct request *request, const char *name, int64_t *value)
{
    const char *text = request_header(request, name);

    return !text || number_parse(text, -CLOCK_MAX_MS, CLOCK_MAX_MS, value);
}

static bool check_clock(struct request *request)
{
    int64_t clock_ms = request->now_ms;
    int64_t shift_ms = 0;

    if (!read_header(request, "Sweat-Clock", &clock_ms) ||
        !read_header(request, "Sweat-Clock-Shift", &shift_ms)) {
        request_refuse(request, 400, "bad_request",
                       "Sweat-Clock and its shift must be milliseconds");
    } else if (llabs(clock_ms + shift_ms - request->now_ms) > CLOCK_TOLERANCE_MS) {
        request_refuse(
            request, 409, "clock_skew", "the sender's clock is %s off the hub's",
            clock_duration_label(llabs(clock_ms + shift_ms - request->now_ms) / SECOND_MS).text);
        json_put_measure(request->answer, "time", (double)clock_now_ms() / SECOND_MS);
    }
    return !request->status;
}

/* Decodes the frame at *offset and moves past it. Returns its size, or 0. Of its samples, only
 * whether a GPU is lost matters here. */
static size_t next_frame(const struct request *request, size_t *offset, struct frame *frame,
                         struct error *err)
{
    const char *at = buf_text(&request->body) + *offset;
    const size_t limit =
        request->caller.role == ROLE_SCHEDULER ? CODEC_FRAME_MAX_BYTES : CODEC_NODE_FRAME_MAX_BYTES;
    const size_t size = codec_check(at, request->body.length - *offset, limit, err);

    if (!size || codec_decode_only(at, size, METRIC_GPU_LOST, frame, err) < 0)
        return 0;
    *offset += size;
    return size;
}

/* Leaves the frame decoded if it is the only one, and worth its memory. */
static bool check_frames(struct hub *hub, struct request *request, struct frame *frame)
{
    const bool is_scheduler = request->caller.role == ROLE_SCHEDULER;
    struct error err;
    size_t offset = 0;
    size_t size = 0;

    if (is_scheduler && poller_is_in_charge(hub))
        request_refuse(request, 409, "polling",
                       "this hub polls Slurm itself; set poll = off under [slurm]");
    else if (!request->body.length)
        request_refuse(request, 400, "bad_frame", "the body is empty: expected frames");
    while (!request->status && offset < request->body.length) {
        size = next_frame(request, &offset, frame, &err);
        if (!size)
            request_refuse(request, 400, "bad_frame", "%s (at byte %zu); nothing was stored",
                           err.message, offset);
        else if (is_scheduler != (frame->snapshot != NULL))
            request_refuse(request, 403, "forbidden", "the %s role may not push %s",
                           role_name(request->caller.role),
                           is_scheduler ? "a node's readings" : "the scheduler's snapshots");
    }
    if (!request->status && !is_scheduler)
        twins_check(hub, request, frame->node);
    if (request->status || size != request->body.length ||
        (!is_scheduler && size > KEPT_MAX_BYTES) || frame->parts.count > KEPT_MAX_PARTS)
        frame_free(frame);
    return !request->status;
}

static int64_t group_wait_ms(const struct hub *hub)
{
    return min64(max64((int64_t)hub->senders.count / NODES_PER_WAIT_MS, GROUP_WAIT_LEAST_MS),
                 GROUP_WAIT_MOST_MS);
}

int64_t ingest_nap_ms(const struct hub *hub)
{
    return (group_wait_ms(hub) - GROUP_WAIT_LEAST_MS) / NAPS_PER_WAIT;
}

void api_push(struct hub *hub, struct request *request)
{
    struct frame *frame;

    if (hub->push_frames.count == hub->pushes.count)
        (void)vec_push(&hub->push_frames);
    frame = &hub->push_frames.items[hub->pushes.count];
    if (!check_clock(request) || !check_frames(hub, request, frame)) {
        hub->refused_pushes++;
        return;
    }
    if (!hub->pushes.count)
        hub->commit_due_ms = clock_steady_ms() + group_wait_ms(hub);
    *vec_push(&hub->pushes) = request;
    if (hub->pushes.count >= GROUP_MAX_PUSHES || frame->snapshot)
        hub->commit_due_ms = 0;
}

static void note_late(const struct frame *frame, struct late *late)
{
    struct span *span = map_get(&late->spans, frame->node);

    if (!span) {
        span = xcalloc(1, sizeof(*span));
        *span = frame_span(frame);
        map_put(&late->spans, frame->node, span);
        strings_add(&late->nodes, frame->node);
    }
    span->from_ms = min64(span->from_ms, frame->start_ms);
    span->to_ms = max64(span->to_ms, frame_span(frame).to_ms);
}

/* Diagnoses wait for a node that is reporting, and go on without one that is silent. */
static void note_arrival(struct hub *hub, const struct frame *frame, int64_t shift_ms,
                         struct late *late)
{
    const struct store_node *node = store_node(hub->store, frame->node);
    const int64_t newest_ms = node ? node->newest_ms : 0;
    const int64_t now_ms = clock_now_ms();
    struct sender *sender = hub_sender(hub, frame->node);

    if (!sender->late_before_ms || newest_ms < hub_silent_before_ms(now_ms))
        sender->late_before_ms = now_ms;
    sender->shift_ms = shift_ms;
    if (frame->start_ms < max64(newest_ms, sender->late_before_ms))
        note_late(frame, late);
}

static bool is_too_old(const struct hub *hub, const struct frame *frame)
{
    if (frame->snapshot)
        return frame->snapshot->parts & SNAPSHOT_QUEUE &&
               frame->snapshot->time_ms < hub->schedule.polled_ms;
    return frame->start_ms <= 0 || frame->start_ms < store_final_ms(hub->store);
}

/* What storing one push needs to know, and has come to. */
struct storing {
    struct hub *hub;
    const struct request *request;
    struct late *late;
    int64_t shift_ms;
    struct intake outcome;
};

static void store_frame(struct storing *storing, struct frame *frame, const char *bytes,
                        size_t size)
{
    struct hub *hub = storing->hub;
    const int64_t now_ms = storing->request->now_ms;

    frame_shift(frame, storing->shift_ms);
    if ((frame->snapshot ? frame->snapshot->time_ms : frame_span(frame).to_ms) >
        now_ms + FUTURE_TOLERANCE_MS) {
        storing->outcome.too_new++;
    } else if (!store_receive(hub->store, frame)) {
        storing->outcome.repeated++;
    } else if (is_too_old(hub, frame)) {
        storing->outcome.too_old++;
    } else if (frame->snapshot) {
        schedule_apply(hub, frame->snapshot);
        storing->outcome.stored++;
    } else {
        note_arrival(hub, frame, storing->shift_ms, storing->late);
        missing_note(hub, frame);
        history_note_frame(hub, frame);
        store_add_frame(hub->store, frame, bytes, size, now_ms);
        storing->outcome.stored++;
    }
}

static void store_push(struct hub *hub, struct request *request, struct frame *frame,
                       struct late *late)
{
    struct storing storing = { hub, request, .late = late };
    const struct intake *outcome = &storing.outcome;
    const struct buf *body = &request->body;
    struct buf answer = { 0 };
    struct error ignored;
    size_t offset = 0;
    size_t size;

    read_header(request, "Sweat-Clock-Shift", &storing.shift_ms);
    if (frame->length_ms) {
        store_frame(&storing, frame, body->data, body->length);
        frame_clear(frame);
    } else {
        while (offset < body->length && (size = next_frame(request, &offset, frame, &ignored)))
            store_frame(&storing, frame, body->data + offset - size, size);
        frame_free(frame);
    }
    hub->intake.stored += outcome->stored;
    hub->intake.repeated += outcome->repeated;
    hub->intake.too_old += outcome->too_old;
    hub->intake.too_new += outcome->too_new;
    buf_printf(&answer,
               "{\"stored\":%" PRId64 ",\"repeated\":%" PRId64 ",\"too_old\":%" PRId64
               ",\"too_new\":%" PRId64 "}\n",
               outcome->stored, outcome->repeated, outcome->too_old, outcome->too_new);
    request_reply_text(request, "application/json", &answer);
}

void ingest_commit(struct hub *hub)
{
    const struct intake before = hub->intake;
    struct late late = { 0 };
    struct error err;
    int result;

    if (!hub->pushes.count)
        return;
    hub_begin(hub);
    for (size_t i = 0; i < hub->pushes.count; i++)
        store_push(hub, hub->pushes.items[i], &hub->push_frames.items[i], &late);
    tracker_take_late(hub, &late.nodes, &late.spans);
    hub->roster.has_news = true;
    result = hub_end(hub, &err);
    if (result == 0) {
        log_trouble(&hub->store_trouble, "store", NULL);
    } else {
        hub->intake = before;
        hub->refused_pushes += (int64_t)hub->pushes.count;
    }
    vec_each (request, &hub->pushes) {
        if (result < 0)
            request_refuse(*request, 503, "store_failed", "the hub's store failed: %s",
                           err.message);
        (*request)->resume(*request);
    }
    hub->pushes.count = 0;
    strings_free(&late.nodes);
    map_free(&late.spans, free);
}

void ingest_free(struct hub *hub)
{
    vec_each (frame, &hub->push_frames)
        frame_free(frame);
    vec_free(&hub->push_frames);
    vec_free(&hub->pushes);
}
