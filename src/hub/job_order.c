#include "hub/job_order.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"

const char *job_order_verdict(const struct digest *digest)
{
    return digest->has_verdict ? state_name(tally_verdict(&digest->tally)) : "";
}

const char *job_order_state_now(const struct digest *digest)
{
    return digest->has_verdict && job_is_active(&digest->job)
               ? state_name(tally_state_now(&digest->tally))
               : "";
}

/* The worst comes first. */
static int64_t rank_now(const struct digest *digest)
{
    static const char *const order[] = { "hung",    "down",    "idle",    "starved",  "light",
                                         "startup", "unknown", "working", "suspended" };
    const char *state = job_order_state_now(digest);
    size_t rank = 0;

    while (rank < COUNT_OF(order) && !text_equal(order[rank], state))
        rank++;
    return (int64_t)rank;
}

/* What is unknown or still to come sorts last, except that the greatest loss comes first. */
static int64_t sort_number(const struct digest *digest, enum sort_key key)
{
    const struct job *job = &digest->job;
    const double util = point_mean(&digest->tally.figures[FIGURE_UTIL]);
    const int64_t last = CLOCK_MAX_MS;
    const int64_t family = job->array_id ? job->array_id : job->het_id;
    const int64_t part = digest->folded ? 0 : job->array_id ? job->array_task : job->het_offset;

    switch (key) {
    case BY_ID:
        return ((family ? family : job->job_id) << 24) + (part & 0xffffff);
    case BY_SUBMIT:
        return job->submit_s;
    case BY_START:
        return job->start_s ? job->start_s : last;
    case BY_END:
        return job->end_s ? job->end_s : last;
    case BY_ELAPSED:
        return digest->elapsed_s;
    case BY_GPUS:
        return job->gpu_count;
    case BY_UTIL:
        return isnan(util) ? last : llround(util * 1000);
    case BY_LOST:
        return -llround(tally_lost_ms(&digest->tally));
    case BY_NOW:
        return rank_now(digest);
    default:
        return 0;
    }
}

struct position job_order_position(const struct digest *digest, enum sort_key key)
{
    const struct job *job = &digest->job;
    const char *const texts[] = { [BY_NAME] = job->name,
                                  [BY_USER] = job->user,
                                  [BY_ACCOUNT] = job->account,
                                  [BY_PARTITION] = job->partition,
                                  [BY_STATE] = job->state,
                                  [BY_VERDICT] =
                                      key == BY_VERDICT ? job_order_verdict(digest) : NULL,
                                  [BY_NOW] = NULL };
    struct position position = { sort_number(digest, key), digest->first_run_id, "" };

    /* Only ASCII goes through a cursor unchanged. */
    text_copy(position.text, sizeof(position.text), texts[key] ? texts[key] : "");
    for (char *at = position.text; *at; at++)
        *at = *at & 0x80 ? '~' : *at;
    return position;
}

int job_order_compare(const struct position *a, const struct position *b)
{
    int order = compare64(a->number, b->number);

    if (!order)
        order = text_compare_natural(a->text, b->text);
    return order ? order : compare64(a->tie, b->tie);
}

json_t *job_order_cursor(const struct position *position)
{
    return json_sprintf("%" PRId64 ".%" PRId64 ".%s", position->number, position->tie,
                        position->text);
}

bool job_order_parse_cursor(const char *text, struct position *position)
{
    const bool negative = text_skip(&text, "-");

    if (!number_scan(&text, &position->number) || !text_skip(&text, ".") ||
        !number_scan(&text, &position->tie) || !text_skip(&text, "."))
        return false;
    position->number *= negative ? -1 : 1;
    text_copy(position->text, sizeof(position->text), text);
    return true;
}
