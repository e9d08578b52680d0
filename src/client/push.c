#include "client/push.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

/* A slower answer says too little of what time it is at the hub. */
#define CLOCK_READING_MAX_MS (2 * SECOND_MS)

static int send_once(struct push *push, const struct buf *frames, bool *clock_learnt,
                     struct error *err)
{
    struct strings headers = { 0 };
    struct http_response response;
    int result;

    *vec_push(&headers) = xasprintf("Sweat-Clock: %" PRId64, clock_now_ms() - push->step_ms);
    *vec_push(&headers) = xasprintf("Sweat-Clock-Shift: %" PRId64, push->shift_ms + push->step_ms);
    if (push->agent_id)
        *vec_push(&headers) = xasprintf("Sweat-Agent: %" PRId64 " %" PRId64, push->agent_id,
                                        clock_steady_ms() - push->started_ms);
    result = client_send(push->client,
                         (struct http_request){ "POST", "/api/v1/frames", NULL,
                                                "application/vnd.sweat.frames", frames->data,
                                                frames->length, &headers },
                         &response, err);
    push->too_old = json_int_at(response.body, "too_old");
    push->too_new = json_int_at(response.body, "too_new");
    *clock_learnt = text_equal(json_text_at(response.body, "error.code"), "clock_skew") &&
                    json_int_at(response.body, "time") &&
                    response.elapsed_ms < CLOCK_READING_MAX_MS;
    if (*clock_learnt) {
        const double behind_ms = json_number_at(response.body, "time") * 1000 -
                                 ((double)clock_now_ms() - (double)response.elapsed_ms / 2);

        /* By whole windows, so that frames stay aligned with them. */
        push->shift_ms = llround(behind_ms / WINDOW_MS) * WINDOW_MS;
    }
    json_decref(response.body);
    strings_free(&headers);
    return result;
}

int push_frames(struct push *push, const struct buf *frames, struct error *err)
{
    bool clock_learnt;
    const int result = send_once(push, frames, &clock_learnt, err);

    return clock_learnt ? send_once(push, frames, &clock_learnt, err) : result;
}
