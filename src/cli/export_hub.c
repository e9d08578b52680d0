/* `sweat export` from a hub. It is a series of ordinary queries, each for one metric, a slice of
 * the time and a few series. So neither side holds more than a page, and others get their turn. */
#include <inttypes.h>
#include <math.h>

#include "base/log.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/export.h"

#define TIMEOUT_MS (2 * MINUTE_MS)

/* A slice has this many windows; fewer where one series adds up many GPUs. */
#define SLICE_WINDOWS 2160
#define GROUPED_SLICE_WINDOWS 180
#define PAGE_SERIES 16

struct fetch {
    const struct export_request *request;
    struct export_csv *csv;
    struct client *client;
    char *job; /* NULL for none */
    struct span span;
    int64_t period_ms;
    struct map notes; /* those that have been shown */
};

static void add_seconds(struct call *call, const char *name, int64_t time_ms)
{
    buf_printf(&call->path, "&%s=%" PRId64, name, time_ms / SECOND_MS);
}

static struct call start_query(const struct fetch *fetch, enum metric metric)
{
    const struct export_request *request = fetch->request;
    const bool of_gpus = metric_info(metric)->domain == DOMAIN_GPU;
    struct call call = cli_path(NULL, NULL, "query", NULL);

    cli_add(&call, "metric", metric_info(metric)->name);
    cli_add(&call, "job", fetch->job);
    cli_add(&call, "node", request->nodes);
    cli_add(&call, "gpu", of_gpus ? request->gpus : NULL);
    cli_add(&call, "by", request->grouping);
    return call;
}

/* Frees the call's path. The calls share a connection, and a login. */
static json_t *ask(struct fetch *fetch, struct call *call, struct error *err)
{
    json_t *answer = client_call(fetch->client, "GET", buf_text(&call->path), NULL, err);

    buf_free(&call->path);
    return answer;
}

/* An id stands for its newest run, which a requeue would change in the middle of the export. */
static int pin_job(struct fetch *fetch, struct error *err)
{
    const char *id = fetch->request->job;
    struct call call = cli_path(NULL, NULL, "jobs", id);
    json_t *report = ask(fetch, &call, err);
    const json_t *other;
    size_t i;
    int result = 0;

    if (!report)
        return -1;
    fetch->job = xstrdup(*json_text_at(report, "run") ? json_text_at(report, "run") : id);
    json_array_foreach (json_at(report, "other_runs"), i, other)
        log_line("job %s has another run, which is left out: --job %s", id,
                 json_text_at(other, "run"));
    cli_warn_if_stale(report);
    if (!json_int_at(report, "start"))
        result = error_set(err, "job %s has not started, so it has no samples", id);
    json_decref(report);
    return result;
}

/* The hub knows the job's time, and what time it is. This also meets any refusal before a row. */
static int find_span(struct fetch *fetch, enum metric metric, struct error *err)
{
    const struct span asked = fetch->request->span;
    struct call call = start_query(fetch, metric);
    json_t *answer;

    if (asked.from_ms >= 0)
        add_seconds(&call, "since", asked.from_ms);
    if (asked.to_ms < CLOCK_MAX_MS)
        add_seconds(&call, "until", asked.to_ms);
    /* Many points keep the ends exact; but a group would be read whole, for nothing. */
    cli_add(&call, "points", fetch->request->grouping ? "250" : "10000");
    cli_add(&call, "limit", "1");
    answer = ask(fetch, &call, err);
    if (!answer)
        return -1;
    fetch->span = span_intersect(asked, (struct span){ json_int_at(answer, "since") * SECOND_MS,
                                                       json_int_at(answer, "until") * SECOND_MS });
    json_decref(answer);
    return 0;
}

/* Series expire in whole hours. */
static int64_t kept_from_ms(const json_t *answer)
{
    return round_down(json_int_at(answer, "kept_since") * SECOND_MS, HOUR_MS);
}

static int64_t ask_kept_from_ms(struct fetch *fetch, enum metric metric, int64_t step_ms,
                                struct error *err)
{
    struct call call = start_query(fetch, metric);
    json_t *answer;
    int64_t from_ms;

    add_seconds(&call, "period", step_ms);
    buf_puts(&call.path, "&since=0&until=0&limit=1");
    answer = ask(fetch, &call, err);
    from_ms = answer ? kept_from_ms(answer) : -1;
    json_decref(answer);
    return from_ms;
}

static struct label time_label(int64_t time_ms)
{
    return clock_time_label(time_ms / SECOND_MS, "%F %R %Z");
}

/* The one that was asked for, or else the finest that reaches back to the start. */
static int choose_period(struct fetch *fetch, enum metric metric, struct error *err)
{
    const int64_t asked_ms = fetch->request->period_ms;
    int64_t finest_from_ms = 0;
    int64_t from_ms = 0;

    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        fetch->period_ms = asked_ms ? asked_ms : period_ms(period);
        from_ms = ask_kept_from_ms(fetch, metric, fetch->period_ms, err);
        if (from_ms < 0)
            return -1;
        if (period == PERIOD_10S)
            finest_from_ms = from_ms;
        if (asked_ms || from_ms <= fetch->span.from_ms)
            break;
    }
    if (from_ms > fetch->span.from_ms && from_ms >= fetch->span.to_ms)
        return error_set(
            err, "those samples have expired: a period of %" PRId64 " s is kept only from %s%s",
            fetch->period_ms / SECOND_MS, time_label(from_ms).text,
            asked_ms ? "; leave out --period for the finest that is left" : "");
    if (!asked_ms && fetch->period_ms != WINDOW_MS)
        log_line("10 s data has expired before %s, so the period is %" PRId64 " s",
                 time_label(finest_from_ms).text, fetch->period_ms / SECOND_MS);
    if (from_ms > fetch->span.from_ms)
        log_line("warning: a period of %" PRId64
                 " s is kept only from %s, so the export starts there",
                 fetch->period_ms / SECOND_MS, time_label(from_ms).text);
    fetch->span.from_ms = max64(fetch->span.from_ms, from_ms);
    return 0;
}

static double number_in(const json_t *array, size_t at)
{
    const json_t *value = json_array_get(array, at);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

static int write_series(struct fetch *fetch, enum metric metric, struct span slice,
                        const json_t *series, struct error *err)
{
    const json_t *values = json_at(series, "values"), *covered = json_at(series, "covered");
    const json_t *min = json_at(series, "min"), *max = json_at(series, "max");
    const json_t *time;
    size_t i;

    export_csv_label(fetch->csv, &(struct export_labels){ json_text_at(series, "labels.node"),
                                                          json_text_at(series, "labels.gpu"),
                                                          json_text_at(series, "labels.uuid"),
                                                          json_text_at(series, "labels.job"),
                                                          json_text_at(series, "labels.run") });
    json_array_foreach (json_at(series, "times"), i, time) {
        const struct export_row row = { json_integer_value(time) * SECOND_MS,
                                        fetch->period_ms,
                                        metric,
                                        number_in(values, i),
                                        number_in(min, i),
                                        number_in(max, i),
                                        number_in(covered, i) };

        /* Asked for a time before a job's start, the hub answers with the job's first window. */
        if (row.time_ms < slice.to_ms && export_csv_add(fetch->csv, &row, err) < 0)
            return -1;
    }
    return 0;
}

/* Each is shown once, with the first metric that it is true of. */
static void show_notes(struct fetch *fetch, enum metric metric, const json_t *answer)
{
    const json_t *note;
    size_t i;

    json_array_foreach (json_at(answer, "notes"), i, note) {
        const char *text = json_is_string(note) ? json_string_value(note) : "";

        if (!map_get(&fetch->notes, text))
            log_line("%s: %s", metric_info(metric)->name, text);
        map_put(&fetch->notes, text, fetch);
    }
}

static int write_page(struct fetch *fetch, enum metric metric, struct span slice,
                      const json_t *answer, struct error *err)
{
    const json_t *series;
    size_t i;

    if (kept_from_ms(answer) > max64(slice.from_ms, fetch->span.from_ms))
        return error_set(err, "the samples before %s expired during the export; run it again",
                         time_label(kept_from_ms(answer)).text);
    json_array_foreach (json_at(answer, "items"), i, series) {
        if (write_series(fetch, metric, slice, series, err) < 0)
            return -1;
    }
    show_notes(fetch, metric, answer);
    return 0;
}

static int write_slice(struct fetch *fetch, enum metric metric, struct span slice,
                       struct error *err)
{
    json_t *answer = NULL;
    int result;

    do {
        struct call call = start_query(fetch, metric);

        add_seconds(&call, "period", fetch->period_ms);
        add_seconds(&call, "since", slice.from_ms);
        add_seconds(&call, "until", slice.to_ms);
        buf_printf(&call.path, "&detail=true&limit=%d", PAGE_SERIES);
        cli_add(&call, "cursor", answer ? json_text_at(answer, "next") : NULL);
        json_decref(answer);
        answer = ask(fetch, &call, err);
        result = answer ? write_page(fetch, metric, slice, answer, err) : -1;
    } while (result == 0 && *json_text_at(answer, "next"));
    json_decref(answer);
    return result;
}

static int write_slices(struct fetch *fetch, struct error *err)
{
    const int64_t step_ms = fetch->period_ms;
    const int64_t slice_ms =
        step_ms * (fetch->request->grouping ? GROUPED_SLICE_WINDOWS : SLICE_WINDOWS);
    const struct span whole = { round_down(fetch->span.from_ms, step_ms),
                                round_up(fetch->span.to_ms, step_ms) };

    for (int64_t at_ms = round_down(whole.from_ms, slice_ms); at_ms < whole.to_ms;
         at_ms += slice_ms) {
        const struct span slice = span_intersect(whole, (struct span){ at_ms, at_ms + slice_ms });

        metric_each (metric) {
            if (fetch->request->metrics[metric] && write_slice(fetch, metric, slice, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int fetch_all(struct fetch *fetch, struct error *err)
{
    enum metric first = METRIC_NONE + 1;

    while (!fetch->request->metrics[first])
        first++;
    if ((fetch->request->job && pin_job(fetch, err) < 0) || find_span(fetch, first, err) < 0)
        return -1;
    if (!span_length_ms(fetch->span))
        return 0;
    return choose_period(fetch, first, err) < 0 ? -1 : write_slices(fetch, err);
}

int export_from_hub(const struct export_request *request, struct settings *settings,
                    struct export_csv *csv, struct error *err)
{
    struct fetch fetch = { request, csv, .client = cli_connect(settings, TIMEOUT_MS, err) };
    int status = EXIT_SUCCESS;

    if (!fetch.client)
        return EXIT_FAILURE;
    if (fetch_all(&fetch, err) < 0)
        status = client_last_status(fetch.client) == 400 && !export_csv_rows(csv) ? EXIT_USAGE
                                                                                  : EXIT_FAILURE;
    map_free(&fetch.notes, NULL);
    free(fetch.job);
    client_close(fetch.client);
    return status;
}
