#include "hub/twins.h"

#include "base/number.h"
#include "base/text.h"

/* An agent's last push may be read this long after its successor has started. One that has waited
 * longer is refused for its clock. */
#define HANDOVER_MS (8 * SECOND_MS)

/* Longer than agents wait before they try again. */
#define REMEMBERED_MS (25 * SECOND_MS)

bool twins_are_at_large(const struct sender *sender)
{
    return sender && sender->twins_ms && clock_steady_ms() - sender->twins_ms < REMEMBERED_MS;
}

/* They are two if their lives overlap. An older agent does not tell its age, and goes unnoticed. */
void twins_check(struct hub *hub, struct request *request, const char *node)
{
    const char *text = request_header(request, "Sweat-Agent");
    const int64_t now_ms = clock_steady_ms();
    struct sender *sender;
    int64_t id, age_ms;

    if (!text || !number_scan(&text, &id) || !text_skip(&text, " ") ||
        !number_parse(text, 0, CLOCK_MAX_MS, &age_ms))
        return;
    sender = hub_sender(hub, node);
    if (sender->life.to_ms && sender->agent_id != id &&
        span_length_ms(span_intersect(sender->life, (struct span){ now_ms - age_ms, now_ms })) >
            HANDOVER_MS) {
        if (!twins_are_at_large(sender))
            log_line("warning: several agents report as %s, and none of them is heard", node);
        sender->twins_ms = now_ms;
    }
    sender->agent_id = id;
    sender->life = (struct span){ now_ms - age_ms, now_ms };
    if (twins_are_at_large(sender))
        request_refuse(request, 409, "shared_name",
                       "another agent also reports as %s, so neither is heard; give each its own "
                       "--node, and empty the spool of the one that had the wrong name",
                       node);
}
