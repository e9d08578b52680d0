#include "cli/shipping.h"

#include <inttypes.h>

#include "base/text.h"

/* Readings are forwarded within seconds. */
#define BEHIND_S 120

static struct error *add(struct shipping_notes *notes, const char *name, enum health_status status,
                         const char *advice)
{
    *vec_push(notes) = (struct shipping_note){ name, status, .advice = advice };
    return &vec_last(notes)->text;
}

static void add_fault(struct shipping_notes *notes, const json_t *status, const char *path,
                      const char *name, const char *what, const char *effect)
{
    const json_t *fault = json_at(status, path);
    const int64_t since_s = json_int_at(fault, "failing_since");
    const char *cause = json_text_at(fault, "error");

    if (since_s)
        error_format(add(notes, name, HEALTH_FAILED, "see that it runs, and the hub's settings"),
                     "%s has FAILED for %s, so %s%s%s", what,
                     clock_duration_label(json_int_at(status, "time") - since_s).text, effect,
                     *cause ? ": " : "", cause);
}

static void add_limits(struct shipping_notes *notes, const json_t *storage)
{
    struct buf periods = { 0 };
    const json_t *period;
    size_t i;

    json_array_foreach (json_at(storage, "periods_not_moved"), i, period)
        buf_join(&periods, ", ", clock_duration_label(json_integer_value(period)).text);
    if (periods.length)
        error_format(add(notes, "series", HEALTH_DEGRADED,
                         "raise its -retentionPeriod, or lower the hub's [retention]"),
                     "those at %s stay in SQLite: VictoriaMetrics would not keep them long enough",
                     periods.data);
    if (json_int_at(storage, "chunks_stuck"))
        error_format(add(notes, "series", HEALTH_DEGRADED, "see its log for limits on series"),
                     "%" PRId64 " chunks stay in SQLite: VictoriaMetrics does not give them back",
                     json_int_at(storage, "chunks_stuck"));
    if (*json_text_at(storage, "missing"))
        error_format(add(notes, "series", HEALTH_FAILED,
                         "restore its data, or set missing = gap under [victoriametrics]"),
                     "%s", json_text_at(storage, "missing"));
    buf_free(&periods);
}

static void add_storage(struct shipping_notes *notes, const json_t *status)
{
    const json_t *storage = json_at(status, "storage");
    const bool is_out = text_equal(json_text_at(storage, "series"), "victoriametrics");

    if (json_is_number(json_at(storage, "move_percent")))
        error_format(add(notes, "series", HEALTH_OK, NULL),
                     "the history is moving %s VictoriaMetrics: %" PRId64 "%%",
                     is_out ? "to" : "back from", json_int_at(storage, "move_percent"));
    add_fault(notes, status, "storage.reading", "series", "reading from VictoriaMetrics",
              "older series cannot be shown");
    add_fault(notes, status, "storage.writing", "series", "writing to VictoriaMetrics",
              "new series wait in SQLite");
    if (is_out && !notes->count)
        error_format(add(notes, "series", HEALTH_OK, NULL), "older ones are in VictoriaMetrics");
    add_limits(notes, storage);
}

static void add_remote_write(struct shipping_notes *notes, const json_t *status)
{
    const json_t *remote = json_at(status, "remote_write");
    const char *refusal = json_text_at(remote, "refusal");
    const int64_t behind_s = json_int_at(remote, "behind");

    add_fault(notes, status, "remote_write", "forwarding", "remote write", "readings wait");
    if (json_is_object(remote) && !json_int_at(remote, "failing_since"))
        error_format(add(notes, "forwarding", HEALTH_OK, NULL), "remote write is %s%s",
                     behind_s > BEHIND_S ? clock_duration_label(behind_s).text : "up to date",
                     behind_s > BEHIND_S ? " behind" : "");
    if (json_int_at(remote, "samples_refused"))
        error_format(add(notes, "forwarding", HEALTH_DEGRADED,
                         "let the receiver take older samples, or lower backfill"),
                     "the receiver has refused %" PRId64 " samples since the hub started%s%s",
                     json_int_at(remote, "samples_refused"), *refusal ? ": " : "", refusal);
}

void shipping_notes(const json_t *status, struct shipping_notes *notes)
{
    add_storage(notes, status);
    add_remote_write(notes, status);
}
