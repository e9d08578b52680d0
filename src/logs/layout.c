#include "logs/layout.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"

#define MAX_COLUMNS 2048

static bool holds_the_same(const struct column *a, const struct column *b)
{
    return a->role == b->role && a->metric == b->metric && a->gpu == b->gpu &&
           a->role != COLUMN_FLAG;
}

/* Keeps the best of the columns that hold one thing, and finds those with a part to play. */
static void choose_columns(struct layout *layout)
{
    bool is_wide = false;

    vec_each (column, layout) {
        is_wide |= column->gpu >= 0 && column->metric == METRIC_GPU_UTIL;
        for (struct column *other = layout->items; column->role && other < column; other++) {
            if (holds_the_same(column, other))
                (column->rank < other->rank ? other : column)->role = COLUMN_IGNORED;
        }
    }
    layout->time = layout->date = layout->loose = -1;
    vec_each (column, layout) {
        const int at = (int)(column - layout->items);

        /* Beside columns for each GPU, the others are totals, or the host's. */
        if (column->role > COLUMN_HOST && is_wide != (column->gpu >= 0))
            column->role = COLUMN_IGNORED;
        layout->known_count += column->role != COLUMN_IGNORED;
        layout->has_util |=
            column->role == COLUMN_VALUE &&
            (column->metric == METRIC_GPU_UTIL || column->metric == METRIC_GPU_ENGINE_ACTIVE ||
             column->metric == METRIC_GPU_SM_ACTIVE);
        layout->time = column->role == COLUMN_TIME ? at : layout->time;
        layout->date = column->role == COLUMN_DATE ? at : layout->date;
        layout->loose = column->role == COLUMN_MODEL ? at : layout->loose;
    }
    /* dmon's date has no time of day. */
    if (layout->time < 0 && layout->dialect != DIALECT_DMON) {
        layout->time = layout->date;
        layout->date = -1;
    }
    if (layout->loose < 0)
        layout->loose = layout->time;
}

/* Split at blanks, "power.draw [W]", "55 %" and "GPU 0" each fall in two. */
static void mend_cells(struct cells *cells, bool is_header)
{
    for (size_t i = 1; i < cells->count; i++) {
        const char *cell = cells->items[i], *before = cells->items[i - 1];

        if (is_header ? *cell == '[' || *cell == '(' ||
                            (text_equal(before, "Entity") && strcasecmp(cell, "ID") == 0)
            : is_digit(*cell) ? text_equal(before, "GPU")
                              : is_digit(*before) && unit_named(cell))
            cells_join(cells, --i, 1);
    }
}

bool layout_set(struct layout *layout, const char *header, char separator)
{
    struct cells *names = &layout->cells;
    struct stamps stamps = { 0 };
    const char *at = header;
    bool is_gputil = false;
    int64_t time_ms;

    layout_free(layout);
    layout->header = xstrdup(header);
    layout->separator = separator;
    layout->is_prefixed = stamp_scan(&stamps, &at, &time_ms);
    if (!layout->is_prefixed)
        at = header;
    at += strspn(at, layout->is_prefixed ? " \t,;:#" : " #");
    cells_split(names, at, separator);
    if (separator == CELLS_BLANKS)
        mend_cells(names, true);
    if (names->count > MAX_COLUMNS)
        return false;
    layout->dialect = column_dialect(names);
    vec_each (name, names) {
        struct quantity number;

        if (cell_quantity(*name, 0, &number) || stamp_parse(&stamps, *name, 1, &time_ms))
            return false;
    }
    /* "load" could be the host's, but beside memoryUtil it is GPUtil's word. */
    vec_each (name, names)
        is_gputil |= text_equal(*name, "memoryUtil") || text_equal(*name, "memoryUsed");
    vec_each (name, names) {
        *vec_push(layout) = column_named(
            is_gputil && text_equal(*name, "load") ? "gpu_load" : *name, layout->dialect);
        layout->fewest = **name ? layout->count : layout->fewest;
        layout->is_query |= strncasecmp(*name, "utilization.gpu", strlen("utilization.gpu")) == 0;
        layout->is_per_process |= layout->dialect == DIALECT_DMON && text_equal(*name, "pid");
    }
    choose_columns(layout);
    return true;
}

void layout_find_time(struct layout *layout, const char *line)
{
    if (layout->time >= 0 || layout->is_prefixed)
        return;
    cells_split(&layout->cells, line, layout->separator);
    for (size_t i = 0; i < layout->count && i < layout->cells.count; i++) {
        struct stamps stamps = { 0 };
        int64_t time_ms;
        const enum stamp_kind kind = stamp_parse(&stamps, layout->cells.items[i], 1e3, &time_ms);

        /* Further along, a large number is more likely a count of bytes. */
        if (!layout->items[i].role &&
            (kind == STAMP_DATE || (!i && kind && kind != STAMP_ELAPSED))) {
            layout->items[i] = (struct column){ .role = COLUMN_TIME, .scale = 1e3, .gpu = -1 };
            layout->time = (int)i;
            return;
        }
    }
}

void layout_free(struct layout *layout)
{
    vec_free(layout);
    free(layout->header);
    cells_free(&layout->cells);
    buf_free(&layout->stamp);
    *layout = (struct layout){ 0 };
}

static enum reading split_row(struct layout *layout, const char *text)
{
    struct cells *cells = &layout->cells;
    size_t filled;

    cells_split(cells, text, layout->separator);
    for (filled = cells->count; filled && !*cells->items[filled - 1];)
        filled--;
    if (!filled)
        return READ_NOTHING;
    if (filled > layout->count && layout->separator == CELLS_BLANKS) {
        mend_cells(cells, false);
        if (cells->count > layout->count && layout->loose >= 0)
            cells_join(cells, layout->loose, cells->count - layout->count);
        filled = cells->count;
    } else if (filled > layout->count && layout->separator == ',') {
        /* In some locales nvidia-smi writes "18,14 W, 0 %". */
        cells_split(cells, text, CELLS_COMMA_SPACE);
        filled = cells->count;
    }
    return filled <= layout->count && cells->count >= layout->fewest ? READ_ROWS : READ_MISFIT;
}

static bool read_index(const char *cell, struct row *row)
{
    const char *at = cell;
    struct quantity number;

    if (strncasecmp(at, "gpu", 3) == 0 || strncasecmp(at, "cuda", 4) == 0 ||
        strncasecmp(at, "nvidia", 6) == 0) {
        while (is_letter(*at))
            at++;
        at += *at && strchr(" :_-#", *at);
    }
    if (!cell_quantity(at, 0, &number) || number.unit || number.value < 0 ||
        number.value > INT32_MAX || number.value != floor(number.value))
        return false;
    row->index = (int)number.value;
    return true;
}

static bool read_uuid(const char *cell, struct row *row)
{
    text_copy(row->uuid, sizeof(row->uuid), cell);
    return !strchr(cell, ' ');
}

static bool read_bus(const char *cell, struct row *row)
{
    /* nvidia-smi's pci.bus has only the middle of the address. */
    if (strlen(cell) != 4 || cell[1] != 'x')
        return row_set_bus(row, cell);
    gpu_format_bus(row->bus, 0, (unsigned)strtoul(cell, NULL, 16), 0);
    return true;
}

/* A column called "gpu" or "device" may name the GPU in any way. */
static bool read_identity(const char *cell, struct row *row)
{
    if (read_index(cell, row) || row_set_bus(row, cell))
        return true;
    return (strncmp(cell, "GPU-", 4) == 0 || strncmp(cell, "MIG-", 4) == 0) &&
           isxdigit(cell[4] & 0xff) && isxdigit(cell[5] & 0xff) && read_uuid(cell, row);
}

static void raise_flag(struct row *row, enum metric metric, double value)
{
    row_set(row, metric, row_has(row, metric) ? fmax(row->values[metric], value) : value);
}

static bool read_flag(const struct column *column, const char *cell, struct row *row)
{
    int64_t number;

    if (strcasecmp(cell, "Active") == 0 || strcasecmp(cell, "Yes") == 0)
        number = 1;
    else if (strcasecmp(cell, "Not Active") == 0 || strcasecmp(cell, "No") == 0)
        number = 0;
    else if (!number_parse(cell, 0, 100, &number))
        return false;
    raise_flag(row, column->metric, number ? column->scale : 0);
    return true;
}

static bool read_reasons(const char *cell, struct row *row)
{
    /* The bits are NVML's. */
    static const struct {
        enum metric metric;
        uint64_t bits;
    } reasons[] = {
        { METRIC_GPU_THROTTLE_POWER, 0x4 },
        { METRIC_GPU_THROTTLE_THERMAL, 0x20 | 0x40 },
        { METRIC_GPU_THROTTLE_HARDWARE, 0x8 },
        { METRIC_GPU_THROTTLE_BRAKE, 0x80 },
        { METRIC_GPU_THROTTLE_SETTING, 0x2 | 0x10 | 0x100 },
    };
    char *end;
    const uint64_t mask = strtoull(cell, &end, strchr(cell, 'x') ? 16 : 10);

    /* All ones is a sentinel, not every reason at once. */
    for (size_t i = 0; !*end && mask < UINT32_MAX && i < COUNT_OF(reasons); i++)
        raise_flag(row, reasons[i].metric, mask & reasons[i].bits ? 100 : 0);
    return !*end;
}

static bool read_value(struct layout *layout, struct column *column, const char *cell,
                       struct row *row, struct outcome *outcome)
{
    const struct metric_info *info = metric_info(column->metric);
    const bool is_util = column->metric == METRIC_GPU_UTIL, had_unit = column->had_unit;
    const bool is_whole = *info->unit == 'M' || (*info->unit == 'b' && column->scale < 1e9);
    double scale = column->scale;
    struct quantity number;

    if (!cell_quantity(cell, !is_whole ? 0 : layout->has_decimal_comma ? '.' : ',', &number))
        return false;
    layout->has_decimal_comma |= number.decimal_mark == ',';
    column->had_unit = number.unit;
    column->had_fraction |= number.decimal_mark != 0;
    /* "95 %" may have been cut to "9". */
    if (number.unit ? !text_equal(number.unit->base, info->unit) : had_unit)
        return false;
    if (number.unit)
        scale = number.unit->scale;
    if (is_util && !scale) {
        outcome->is_unscaled = true;
        scale = 1;
    }
    if (scale && metric_accepts(column->metric, number.value * scale))
        row_set(row, column->metric, number.value * scale);
    return !is_util || number.value * scale <= info->high;
}

static void read_host(const char *cell, struct row *row)
{
    text_copy(row->host, sizeof(row->host), cell);
    for (char *at = row->host; *at; at++) {
        if (!is_letter(*at) && !is_digit(*at) && !strchr(".-@", *at))
            *at = '_';
    }
}

static bool read_cell(struct layout *layout, struct column *column, const char *cell,
                      struct row *row, struct outcome *outcome)
{
    switch (column->role) {
    case COLUMN_HOST:
        read_host(cell, row);
        return true;
    case COLUMN_INDEX:
    case COLUMN_ENTITY:
        return read_identity(cell, row);
    case COLUMN_UUID:
        return read_uuid(cell, row);
    case COLUMN_BUS:
        return read_bus(cell, row);
    case COLUMN_MODEL:
        text_copy(row->model, sizeof(row->model), cell);
        return true;
    case COLUMN_VALUE:
        return read_value(layout, column, cell, row, outcome);
    case COLUMN_FLAG:
        return read_flag(column, cell, row);
    case COLUMN_REASONS:
        return read_reasons(cell, row);
    default:
        return true;
    }
}

/* Whether more of the cell could have followed. */
static bool may_be_cut(const struct column *column, const char *cell)
{
    int64_t number;

    if (column->role != COLUMN_VALUE)
        return column->role != COLUMN_IGNORED && column->role != COLUMN_FLAG &&
               !(column->role == COLUMN_INDEX && text_equal(cell, "0"));
    if (column->had_unit)
        return false;
    return column->had_fraction || !number_parse(cell, 0, INT32_MAX, &number) ||
           (number &&
            (!column->good_count || (double)number * 10 <= metric_info(column->metric)->high));
}

static bool is_essential(const struct column *column)
{
    return column->metric == METRIC_GPU_UTIL || column->role == COLUMN_ENTITY;
}

/* The row for a column's GPU, among those from first on. */
static struct row *row_for(const struct column *column, struct rows *rows, size_t first)
{
    struct row *row = &rows->items[first];

    if (column->gpu < 0)
        return row;
    for (size_t i = first; i < rows->count; i++) {
        if (rows->items[i].index == column->gpu)
            return &rows->items[i];
    }
    if (row->index >= 0)
        row = rows_add(rows, row->line);
    row->index = column->gpu;
    return row;
}

static bool read_cells(struct layout *layout, const struct line *line, struct rows *rows,
                       struct outcome *outcome)
{
    const size_t first = rows->count - 1, count = layout->cells.count;

    for (size_t i = 0; i < count && i < layout->count; i++) {
        struct column *column = &layout->items[i];
        const char *cell = outcome->cell = layout->cells.items[i];

        if (!column->role)
            continue;
        if ((line->may_lack_end && i == count - 1 && !is_blank(line->text[line->length - 1]) &&
             may_be_cut(column, cell)) ||
            (line->may_lack_start && !i && column->role == COLUMN_VALUE && is_digit(*line->text))) {
            if (is_essential(column) || column->role < COLUMN_MODEL)
                return false;
        } else if (column->metric == METRIC_GPU_UTIL && strcasestr(cell, "GPU is lost")) {
            row_set(row_for(column, rows, first), METRIC_GPU_LOST, 1);
        } else if (cell_is_unknown(cell)) {
            continue;
        } else if (read_cell(layout, column, cell, row_for(column, rows, first), outcome)) {
            column->good_count++;
        } else if (column->good_count > column->bad_count++ || is_essential(column)) {
            /* Otherwise the column is not what its name suggests, and the line is sound. */
            return false;
        }
    }
    return true;
}

static enum stamp_kind read_time(struct layout *layout, struct stamps *stamps, int64_t *time_ms,
                                 struct outcome *outcome)
{
    const struct cells *cells = &layout->cells;
    enum stamp_kind kind;

    if ((size_t)max64(layout->time, layout->date) >= cells->count)
        return STAMP_NONE;
    outcome->cell = cells->items[layout->time];
    if (layout->date >= 0) {
        buf_truncate(&layout->stamp, 0);
        buf_puts(&layout->stamp, cells->items[layout->date]);
        buf_join(&layout->stamp, " ", outcome->cell);
        kind = stamp_parse(stamps, buf_text(&layout->stamp), 1, time_ms);
        if (kind)
            return kind;
    }
    return stamp_parse(stamps, outcome->cell, layout->items[layout->time].scale, time_ms);
}

struct outcome layout_read(struct layout *layout, const struct line *line, struct stamps *stamps,
                           struct rows *rows)
{
    struct outcome outcome = { .cell = line->text };
    const struct rows before = *rows;
    const char *text = line->text;
    int64_t time_ms = ROW_NO_TIME;

    if (layout->is_prefixed) {
        outcome.kind = stamp_scan(stamps, &text, &time_ms);
        text += strspn(text, " \t,;:");
    }
    outcome.reading = split_row(layout, text);
    if (outcome.reading != READ_ROWS)
        return outcome;
    if (layout->time >= 0 && !layout->is_prefixed)
        outcome.kind = read_time(layout, stamps, &time_ms, &outcome);
    if ((layout->time >= 0 || layout->is_prefixed) &&
        (!outcome.kind || (layout->kind && outcome.kind != layout->kind))) {
        outcome.reading = READ_BAD_TIME;
        return outcome;
    }
    rows_add(rows, line->number);
    if (!read_cells(layout, line, rows, &outcome)) {
        rows->count = before.count;
        rows->saw_header = before.saw_header;
        rows->saw_damage = before.saw_damage;
        outcome.reading = READ_BAD_CELL;
    }
    for (size_t i = before.count; i < rows->count; i++) {
        rows->items[i].time_ms = time_ms;
        if (i > before.count)
            memcpy(rows->items[i].host, rows->items[before.count].host, ROW_NAME_SIZE);
    }
    return outcome;
}
