/* A report's table: its GPUs, or an array's tasks. Where there are many, those that stand out keep
 * their rows, and the rest share one for each verdict. */
#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "report/print.h"
#include "report/timeline.h"

#define ROWS_SHOWN 32
#define ODD_ROWS_SHOWN 16

static void write_trace(struct buf *cell, const json_t *item)
{
    timeline_draw_trace(cell, json_at(item, "util_timeline"));
}

const struct column print_gpu_columns[] = {
    { "name", "GPU", .kind = COLUMN_TEXT },
    { .key = "job" },
    { .key = "node" },
    { .key = "index" },
    { .key = "uuid" },
    { .key = "share" },
    { "verdict", "VERDICT", .kind = COLUMN_STATE },
    { "state_now", "NOW", .kind = COLUMN_STATE, .is_optional = true },
    { "util_mean", "UTIL", COLUMN_NUMBER, .unit = "%" },
    { "", "OVER TIME", .write = write_trace, .is_optional = true },
    { "mem_used_max", "PEAK MEMORY", COLUMN_NUMBER, "bytes", "mem_total", 2, .is_optional = true },
    { .key = "mem_total" },
    { "power_mean", "POWER", COLUMN_NUMBER, "W", "power_limit", 1, .is_optional = true },
    { .key = "power_limit" },
    { "temperature_max", "PEAK TEMP", COLUMN_NUMBER, "°C", .spare = 5, .is_optional = true },
    { .key = "gpu_seconds" },
    { .key = "lost_seconds" },
    { "sm_active_mean", "SM", COLUMN_NUMBER, "%", .spare = 3, .is_optional = true },
    { "tensor_active_mean", "TENSOR", COLUMN_NUMBER, "%", .spare = 4, .is_optional = true },
    { .key = "flop_util_estimate" },
    { 0 },
};

static json_t *mean_of(const json_t *values)
{
    const json_t *value;
    double sum = 0;
    double count = 0;
    size_t i;

    json_array_foreach (values, i, value) {
        sum += json_number_value(value);
        count += json_is_number(value);
    }
    return json_measure(sum / count);
}

/* The mean over the GPUs of a key, or of one step of it. */
static json_t *mean_at(const json_t *gpus, const char *key, size_t step)
{
    json_t *values = json_array();
    const json_t *gpu;
    json_t *mean;
    size_t i;

    json_array_foreach (gpus, i, gpu) {
        json_t *value = json_at(gpu, key);

        json_array_append(values, json_is_array(value) ? json_array_get(value, step) : value);
    }
    mean = mean_of(values);
    json_decref(values);
    return mean;
}

static json_t *joint_row(const json_t *gpus)
{
    const json_t *first = json_array_get(gpus, 0);
    json_t *row = json_copy((json_t *)first);
    json_t *trace = json_put_array(row, "util_timeline");
    const json_t *value;
    const char *key;

    if (json_array_size(gpus) > 1)
        json_object_set_new(row, "name", json_sprintf("%zu GPUs", json_array_size(gpus)));
    json_object_foreach ((json_t *)first, key, value) {
        if (json_is_number(value))
            json_object_set_new(row, key, mean_at(gpus, key, 0));
    }
    for (size_t step = 0; step < json_array_size(json_at(first, "util_timeline")); step++)
        json_array_append_new(trace, mean_at(gpus, "util_timeline", step));
    return row;
}

/* Those of a finding that concerns only some. */
static void mark_found(const json_t *report, struct map *found)
{
    const json_t *finding;
    const json_t *name;
    size_t i, j;

    json_array_foreach (json_at(report, "findings"), i, finding) {
        const json_t *names = json_at(finding, "gpus");

        json_array_foreach (names, j, name) {
            if (2 * json_array_size(names) <= json_array_size(json_at(report, "gpus")) &&
                json_is_string(name))
                map_put(found, json_string_value(name), found);
        }
    }
}

static bool differs(const json_t *gpu, const json_t *report, const char *key)
{
    return *json_text_at(gpu, key) &&
           !text_equal(json_text_at(gpu, key), json_text_at(report, key));
}

static json_t *condense_gpus(const json_t *report)
{
    json_t *rows = json_array();
    json_t *groups = json_object();
    struct map found = { 0 };
    const char *key;
    json_t *gpu;
    json_t *group;
    size_t i;

    mark_found(report, &found);
    json_array_foreach (json_at(report, "gpus"), i, gpu) {
        const bool is_found = map_get(&found, json_text_at(gpu, "name"));
        char *kind = xasprintf("%s %s %d", json_text_at(gpu, "verdict"),
                               json_text_at(gpu, "state_now"), is_found);

        if (json_array_size(rows) < ODD_ROWS_SHOWN &&
            (is_found || differs(gpu, report, "verdict") || differs(gpu, report, "state_now"))) {
            json_array_append(rows, gpu);
        } else {
            group = json_object_get(groups, kind);
            json_array_append(group ? group : json_put_array(groups, kind), gpu);
        }
        free(kind);
    }
    json_object_foreach (groups, key, group)
        json_array_append_new(rows, joint_row(group));
    map_free(&found, NULL);
    json_decref(groups);
    return rows;
}

static json_t *outlying_tasks(const json_t *report)
{
    json_t *rows = json_array();
    struct map ids = { 0 };
    json_t *item;
    size_t i;

    json_array_foreach (json_at(report, "outliers"), i, item)
        map_put(&ids, json_text_at(item, "job"), item);
    json_array_foreach (json_at(report, "parts"), i, item) {
        if (map_get(&ids, json_text_at(item, "id")) && json_array_size(rows) < ROWS_SHOWN)
            json_array_append(rows, item);
    }
    map_free(&ids, NULL);
    return rows;
}

void print_report_table(const json_t *report, bool all)
{
    const bool has_parts = json_array_size(json_at(report, "parts"));
    json_t *items = json_at(report, has_parts ? "parts" : "gpus");
    const size_t count = json_array_size(items);
    json_t *rows = all || count <= ROWS_SHOWN ? json_incref(items)
                   : has_parts                ? outlying_tasks(report)
                                              : condense_gpus(report);

    if (count)
        print_line("%s", "");
    if (json_array_size(rows))
        table_print(has_parts ? print_job_columns : print_gpu_columns, rows);
    if (rows != items && has_parts)
        print_line("Of %zu tasks, only outliers are listed; --all lists each.", count);
    else if (rows != items)
        print_line("A row of several GPUs has their means; --all lists each of the %zu.", count);
    json_decref(rows);
}
