/* The weekly mail as it would be, as an errand. Nothing is sent. */
#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/errands.h"
#include "hub/weekly.h"
#include "hub/weekly_post.h"

struct preview {
    struct errand errand;
    struct weekly weekly;
};

static void begin(struct errand *errand, struct hub *hub)
{
    weekly_begin(&((struct preview *)errand)->weekly, hub, errand->request->now_ms);
}

static void run(struct errand *errand, struct hub *view)
{
    const struct digest_settings *settings = &view->settings->digest;
    struct weekly *weekly = &((struct preview *)errand)->weekly;
    struct letters letters = { 0 };
    json_t *answer = json_object();
    json_t *items = json_put_array(answer, "items");

    weekly_write(weekly, view, &letters);
    vec_each (letter, &letters) {
        json_put_text(letter->message, "withheld", weekly_why_withheld(settings, letter));
        json_array_append(items, letter->message);
    }
    json_put_int(answer, "since", weekly->span.from_ms / SECOND_MS);
    json_put_int(answer, "until", weekly->span.to_ms / SECOND_MS);
    json_put_int_if(answer, "due", settings->enabled,
                    weekly_post_next_ms(settings, weekly->now_ms) / SECOND_MS);
    request_reply(errand->request, 200, answer);
    letters_free(&letters);
}

static void end(struct errand *errand, struct hub *hub, bool is_done)
{
    (void)hub, (void)is_done;
    weekly_free(&((struct preview *)errand)->weekly);
    free(errand);
}

void api_digests(struct hub *hub, struct request *request)
{
    static const struct errand_ops ops = { .begin = begin, .run = run, .end = end };
    const char *user = *request->operand ? request->operand : NULL;
    int64_t until_ms = request->now_ms;
    struct preview *preview;

    if (!request_time(request, "until", &until_ms))
        return;
    if (request->caller.role != ROLE_ADMIN) {
        if (user && !text_equal(user, request->caller.user)) {
            request_refuse(request, 403, "forbidden", "only an admin may see another user's mail");
            return;
        }
        user = request->caller.user;
    }
    until_ms = min64(until_ms, request->now_ms);
    preview = xcalloc(1, sizeof(*preview));
    *preview = (struct preview){ { &ops, request },
                                 { { max64(until_ms - 7 * DAY_MS, 0), until_ms }, .user = user } };
    errands_add(hub->ledgers, hub, &preview->errand);
}
