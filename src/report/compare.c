#include "report/compare.h"

#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/state.h"
#include "report/print.h"

static const struct measure {
    const char *label, *key, *unit;
    double divisor;
} measures[] = {
    { "Nodes", "node_count", "count", 1 },
    { "GPUs", "gpu_count", "count", 1 },
    { "CPUs", "cpu_count", "count", 1 },
    { "GPU-hours", "gpu_seconds", "count", 3600 },
    { "Lost GPU-hours", "lost_seconds", "count", 3600 },
    { "Utilisation", "util_mean", "%", 1 },
    { "SM activity", "sm_active_mean", "%", 1 },
    { "FLOP use (estimate)", "flop_util_estimate", "%", 1 },
    { "Peak GPU memory", "mem_used_max", "bytes", 1 },
    { "Power of a GPU", "power_mean", "W", 1 },
    { "GPU energy", "energy_joules", "kWh", 3.6e6 },
};

static bool is_completed(const json_t *report)
{
    return text_equal(json_text_at(report, "state"), "COMPLETED");
}

json_t *compare_json(json_t *first, json_t *second)
{
    static const char *const keys[][2] = { { "elapsed_ratio", "elapsed" },
                                           { "gpu_seconds_ratio", "gpu_seconds" } };
    json_t *comparison = json_object();
    json_t *runs = json_put_array(comparison, "runs");

    json_array_append(runs, first);
    json_array_append(runs, second);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const double ratio = json_number_at(second, keys[i][1]) / json_number_at(first, keys[i][1]);

        json_put_measure(comparison, keys[i][0],
                         is_completed(first) && is_completed(second) && isfinite(ratio) ? ratio
                                                                                        : NAN);
    }
    return comparison;
}

/* Fills one run's cell in each row, and adds the rows that are not there yet. */
struct sheet {
    json_t *rows;
    size_t next;
    const char *side;
};

static void put_cell(struct sheet *sheet, const char *label, const char *text)
{
    json_t *row = sheet->next < json_array_size(sheet->rows)
                      ? json_array_get(sheet->rows, sheet->next)
                      : json_append_object(sheet->rows);

    sheet->next++;
    json_put_text(row, "label", label);
    json_put_text(row, sheet->side, text_equal(text, "-") ? NULL : text);
}

static void put_shares(struct sheet *sheet, const json_t *report)
{
    for (enum state state = 0; state < STATE_COUNT; state++) {
        const double share = json_number_at(json_at(report, "states"), state_name(state)) /
                             json_number_at(report, "gpu_seconds");
        char *label = xasprintf("Time %s", state_name(state));

        put_cell(sheet, label, units_label(share >= 0.005 ? round(100 * share) : NAN, "%").text);
        free(label);
    }
}

static void put_side(struct sheet *sheet, const json_t *report)
{
    struct buf kinds = { 0 };
    const json_t *finding;
    size_t i;

    put_cell(sheet, "Name", json_text_at(report, "name"));
    put_cell(sheet, "Slurm's state", json_text_at(report, "state"));
    put_cell(sheet, "Verdict", json_text_at(report, "verdict"));
    put_cell(sheet, "Elapsed",
             json_int_at(report, "start")
                 ? clock_duration_label(json_int_at(report, "elapsed")).text
                 : "");
    put_cell(sheet, "GPU type", json_text_at(report, "gpu_type"));
    for (const struct measure *each = measures; each < measures + COUNT_OF(measures); each++)
        put_cell(sheet, each->label,
                 units_label(json_number_at(report, each->key) / each->divisor, each->unit).text);
    put_shares(sheet, report);
    json_array_foreach (json_at(report, "findings"), i, finding) {
        if (!text_list_has(buf_text(&kinds), json_text_at(finding, "kind")))
            buf_join(&kinds, ", ", json_text_at(finding, "kind"));
    }
    put_cell(sheet, "Findings", kinds.length ? kinds.data : "none");
    buf_free(&kinds);
}

void compare_print(const json_t *comparison)
{
    const json_t *first = json_array_get(json_at(comparison, "runs"), 0);
    const json_t *second = json_array_get(json_at(comparison, "runs"), 1);
    const struct column columns[] = {
        { "label", "JOB", .kind = COLUMN_TEXT },
        { "first", json_text_at(first, "id"), .kind = COLUMN_NAME },
        { "second", json_text_at(second, "id"), .kind = COLUMN_NAME },
        { 0 },
    };
    json_t *rows = json_array();

    put_side(&(struct sheet){ rows, 0, "first" }, first);
    put_side(&(struct sheet){ rows, 0, "second" }, second);
    for (size_t i = json_array_size(rows); i-- > 0;) {
        const json_t *row = json_array_get(rows, i);

        if (!*json_text_at(row, "first") && !*json_text_at(row, "second"))
            json_array_remove(rows, i);
    }
    table_print(columns, rows);
    if (json_number_at(comparison, "gpu_seconds_ratio") > 0) {
        print_line("%s", "");
        print_line("If both did the same work, job %s took %.2f times as long, and %.2f times the "
                   "GPU-hours.",
                   json_text_at(second, "id"), json_number_at(comparison, "elapsed_ratio"),
                   json_number_at(comparison, "gpu_seconds_ratio"));
    }
    json_decref(rows);
}
