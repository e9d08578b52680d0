/* This machine's GPUs in `sweat top`: readings, a chart for each, and their processes. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/units.h"
#include "cli/top.h"
#include "report/timeline.h"

#define CHART_MAX_ROWS 8
#define CHART_X 6
#define OLD_AFTER_S 5

/* The view is drawn in whole, and only the rows that are scrolled into the area show. */
struct sheet {
    struct top_area area;
    int row; /* from the area's first; negative above it */
};

/* A row off the screen takes no drawing. */
static int next_row(struct sheet *sheet)
{
    const int row = sheet->row++;

    return row >= 0 && row < sheet->area.rows ? sheet->area.y + row : LINES;
}

/* One of the rows of a chart of the last seconds, the newest at the right. */
static void draw_chart_row(int y, const json_t *history, int level, int levels)
{
    const int count = (int)json_array_size(history);
    const int shown = (int)max64(min64(count, COLS - CHART_X), 0);
    json_t *parts = json_array();
    struct buf bars = { 0 };

    for (int i = count - shown; i < count; i++) {
        const json_t *util = json_array_get(history, i);
        const double part = json_number_value(util) * levels - 100.0 * level;

        json_array_append_new(
            parts,
            json_measure(json_is_number(util) && (part > 2 || !level) ? fmin(part, 100) : NAN));
    }
    timeline_draw_trace(&bars, parts);
    if (levels > 1 && (level == 0 || level == levels - 1))
        top_cell(y, 0, 1 - CHART_X, A_DIM, level ? "100%" : "0%");
    top_print(y, COLS - shown, top_colour(COLOR_GREEN), "%s", buf_text(&bars));
    json_decref(parts);
    buf_free(&bars);
}

static void draw_gpu(struct sheet *sheet, const json_t *gpu, int levels)
{
    const int y = next_row(sheet);
    const double util = json_number_at(gpu, "util");
    const int model = COLS >= 70 ? (int)min64(COLS / 4, 32) : 0;
    const int meter = (int)max64(min64(COLS - CHART_X - model - 44, 42), 0);
    int x = CHART_X + model;

    top_print(y, 0, A_BOLD, "%s", json_text_at(gpu, "name"));
    top_cell(y, CHART_X, (int)max64(model - 1, 0), A_BOLD, json_text_at(gpu, "model"));
    if (json_is_true(json_at(gpu, "lost"))) {
        top_print(y, x, top_state_look("down"), "lost: the driver cannot reach it");
    } else {
        top_meter(y, x, meter, top_colour(COLOR_GREEN), util / 100);
        x += meter;
        top_cell(y, x, -5, A_BOLD, units_label(util, "%").text);
        top_cell(y, x + 5, -17, A_NORMAL,
                 units_ratio_label(json_number_at(gpu, "mem_used"),
                                   json_number_at(gpu, "mem_total"), "bytes")
                     .text);
        top_cell(
            y, x + 22, -13, A_NORMAL,
            units_ratio_label(json_number_at(gpu, "power"), json_number_at(gpu, "power_limit"), "W")
                .text);
        top_cell(y, x + 35, -8, A_NORMAL,
                 units_label(json_number_at(gpu, "temperature"), "°C").text);
    }
    for (int level = levels - 1; level >= 0; level--)
        draw_chart_row(next_row(sheet), json_at(gpu, "history"), level, levels);
}

static void draw_processes(struct sheet *sheet, const json_t *processes)
{
    const json_t *process;
    size_t i;

    if (json_array_size(processes))
        top_cell(next_row(sheet), 0, COLS, top_colour(COLOR_GREEN) | A_REVERSE,
                 "GPU        PID USER             MEMORY JOB");
    json_array_foreach (processes, i, process) {
        const int y = next_row(sheet);

        top_print(y, 0, A_NORMAL, "%-5s %8" PRId64, json_text_at(process, "gpu"),
                  json_int_at(process, "pid"));
        top_cell(y, 15, 12, A_NORMAL,
                 *json_text_at(process, "user") ? json_text_at(process, "user") : "-");
        top_cell(y, 28, -10, A_NORMAL,
                 units_label(json_number_at(process, "mem_used"), "bytes").text);
        if (json_int_at(process, "job"))
            top_print(y, 39, A_NORMAL, "%" PRId64, json_int_at(process, "job"));
        else
            top_print(y, 39, A_NORMAL, "%s",
                      *json_text_at(process, "sluid") ? json_text_at(process, "sluid") : "-");
    }
}

static void draw(struct top *top, struct top_area area)
{
    const json_t *reading = top->local.reading;
    const json_t *gpus = json_at(reading, "gpus");
    const json_t *processes = json_at(reading, "processes");
    const int count = (int)json_array_size(gpus);
    const int listed = json_array_size(processes) ? (int)json_array_size(processes) + 1 : 0;
    const int64_t age_s = clock_now_ms() / SECOND_MS - json_int_at(reading, "time");
    const int end = area.y + area.rows;
    struct sheet sheet;
    int levels;
    int y = area.y + 1;

    if (!reading)
        top_print(area.y, 0, A_NORMAL, "Reading this machine's GPUs...");
    else if (count && age_s > OLD_AFTER_S)
        top_print(area.y, 0, top_colour(COLOR_RED) | A_REVERSE | A_BOLD,
                  "OLD DATA: the GPUs were last read %s ago", clock_duration_label(age_s).text);
    else
        top_print(area.y, 0, top_colour(COLOR_CYAN),
                  count ? "The GPUs of %s, with their utilisation second by second"
                        : "No GPUs to show on %s",
                  json_text_at(reading, "host"));
    y = top_paragraph(y, (int)min64(end - y, 2), top_colour(COLOR_YELLOW),
                      json_text_at(reading, "problem"));
    if (!count) {
        if (reading)
            top_paragraph(
                y + 1, end - y - 1, A_NORMAL,
                "Left and Right lead to Cluster, Share and Why, which need no GPU and no hub.");
        return;
    }
    levels =
        (int)max64(min64((end - y - min64(listed, area.rows / 3)) / count - 1, CHART_MAX_ROWS), 1);
    top->local.first =
        (int)max64(min64(top->local.first, count * (levels + 1) + listed - (end - y)), 0);
    sheet = (struct sheet){ { y, end - y }, -top->local.first };
    for (int i = 0; i < count; i++)
        draw_gpu(&sheet, json_array_get(gpus, i), levels);
    draw_processes(&sheet, processes);
}

static bool take_key(struct top *top, int key)
{
    struct top_cursor cursor = { top->local.first, 0 };
    const bool has_moved = top_cursor_move(&cursor, key, INT16_MAX, top->area.rows);

    top->local.first = cursor.at;
    return has_moved;
}

const struct top_view top_local_view = { draw, take_key, "Up/Down:Scroll Tab:Next" };
