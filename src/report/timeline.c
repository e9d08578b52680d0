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

enum state timeline_commonest(const int64_t *state_ms)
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
        json_array_append_new(
            states,
            json_string(state_name(timeline_commonest(timeline_bucket(&summary->timeline, i)))));
}

void timeline_put_trace(json_t *gpu, const struct summary *summary, const struct trace *trace)
{
    json_t *means = json_put_array(gpu, "util_timeline");

    for (size_t i = 0; i < step_count(summary); i++)
        json_array_append_new(means, json_measure(round(trace_mean(trace, i))));
}

void timeline_find_course(struct util_course *course, const struct run *run,
                          const struct summary *summary)
{
    course->count = (uint8_t)step_count(summary);
    for (size_t step = 0; step < course->count; step++) {
        double sum = 0;
        double covered_ms = 0;

        for (size_t i = 0; i < summary->gpus.count && i < run->allocations.count; i++) {
            const double weight = run_allocation_weight(&run->allocations.items[i]);

            sum += weight * (double)summary->gpus.items[i].trace.sums[step];
            covered_ms += weight * (double)summary->gpus.items[i].trace.covered_ms[step];
        }
        course->percent[step] = (int8_t)(covered_ms > 0 ? fmin(round(sum / covered_ms), 100) : -1);
    }
}

void timeline_put_course(json_t *item, const struct util_course *course)
{
    json_t *means = json_put_array(item, "util_timeline");

    for (size_t i = 0; i < course->count; i++)
        json_array_append_new(means, course->percent[i] < 0 ? json_null()
                                                            : json_integer(course->percent[i]));
}

char timeline_letter(enum state state)
{
    static const char letters[STATE_COUNT] = {
        [STATE_UNKNOWN] = '?', [STATE_DOWN] = 'X',  [STATE_FREE] = '-',    [STATE_SUSPENDED] = 'z',
        [STATE_STARTUP] = '>', [STATE_IDLE] = '.',  [STATE_WORKING] = '#', [STATE_HUNG] = 'H',
        [STATE_STARVED] = 's', [STATE_LIGHT] = 'l',
    };

    return letters[state];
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
    struct buf key = { 0 };
    bool is_in_key[STATE_COUNT] = { false };
    const json_t *name;
    size_t i;

    json_array_foreach (json_at(timeline, "states"), i, name) {
        const int state =
            (int)max64(state_named(json_is_string(name) ? json_string_value(name) : ""), 0);

        buf_putc(out, timeline_letter(state));
        if (!is_in_key[state])
            buf_printf(&key, ", %c %s", timeline_letter(state), state_name(state));
        is_in_key[state] = true;
    }
    if (key.length)
        buf_printf(out, "  (%s each%s)", clock_duration_label(json_int_at(timeline, "step")).text,
                   key.data);
    buf_free(&key);
}
