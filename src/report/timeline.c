#include "report/timeline.h"

#include <langinfo.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/tally.h"

static size_t step_count(const struct summary *summary)
{
    return summary ? min64(timeline_length(&summary->timeline, summary->until_ms), TIMELINE_BUCKETS)
                   : 0;
}

/* A tie goes to the kinder state. */
static enum state greatest(const int64_t *state_ms)
{
    struct tally tally = { 0 };

    for (int state = 0; state < STATE_COUNT; state++)
        tally.now[state] = (double)state_ms[state];
    return tally_state_now(&tally);
}

void timeline_put(json_t *report, const struct summary *summary)
{
    json_t *timeline;
    json_t *states;

    if (!step_count(summary)) {
        json_object_set_new(report, "timeline", json_null());
        return;
    }
    timeline = json_put_object(report, "timeline");
    json_put_int(timeline, "start", summary->timeline.start_ms / SECOND_MS);
    json_put_int(timeline, "step", summary->timeline.step_ms / SECOND_MS);
    states = json_put_array(timeline, "states");
    for (size_t i = 0; i < step_count(summary); i++)
        json_array_append_new(states,
                              json_string(state_name(greatest(summary->timeline.state_ms[i]))));
}

void timeline_put_trace(json_t *gpu, const struct summary *summary, const struct trace *trace)
{
    json_t *means = json_put_array(gpu, "util_timeline");

    for (size_t i = 0; i < step_count(summary); i++)
        json_array_append_new(means, json_measure(round(trace_mean(trace, i))));
}

void timeline_draw_trace(struct buf *out, const json_t *percentages)
{
    static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    static const char marks[] = "_.:-=+*#";
    const bool has_blocks = text_equal(nl_langinfo(CODESET), "UTF-8");
    const json_t *value;
    size_t i;

    json_array_foreach (percentages, i, value) {
        /* The lowest bar is kept for next to nothing. */
        const int64_t height = (int64_t)fmax(0, fmin(ceil((json_number_value(value) - 2) / 14), 7));

        if (!json_is_number(value))
            buf_putc(out, ' ');
        else if (has_blocks)
            buf_puts(out, blocks[height]);
        else
            buf_putc(out, marks[height]);
    }
}

void timeline_draw_states(struct buf *out, const json_t *timeline)
{
    static const char letters[STATE_COUNT] = {
        [STATE_UNKNOWN] = '?', [STATE_DOWN] = 'X',  [STATE_FREE] = '-',    [STATE_SUSPENDED] = 'z',
        [STATE_STARTUP] = '>', [STATE_IDLE] = '.',  [STATE_WORKING] = '#', [STATE_HUNG] = 'H',
        [STATE_STARVED] = 's', [STATE_LIGHT] = 'l',
    };
    struct buf key = { 0 };
    bool is_in_key[STATE_COUNT] = { false };
    const json_t *name;
    size_t i;

    json_array_foreach (json_at(timeline, "states"), i, name) {
        const int state =
            (int)max64(state_named(json_is_string(name) ? json_string_value(name) : ""), 0);

        buf_putc(out, letters[state]);
        if (!is_in_key[state])
            buf_printf(&key, ", %c %s", letters[state], state_name(state));
        is_in_key[state] = true;
    }
    if (key.length)
        buf_printf(out, "  (%s each%s)", clock_duration_label(json_int_at(timeline, "step")).text,
                   key.data);
    buf_free(&key);
}
