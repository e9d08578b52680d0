#include "logs/sheet.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "logs/sniff.h"

/* More rows than this after each line with a date, and the dates are not the samples'. */
#define MAX_ROWS_PER_DATE 64

struct sheet {
    struct layout layout;
    struct layout next; /* a new header, until a row shows that it was not a torn line */
    int64_t next_line;
    struct stamps stamps;
    const char *format;
    enum stamp_kind date_kind; /* of the lines with only a time, if they time the rows */
    int64_t date_ms;
    struct line_count others; /* of MIG instances and switches */

    bool is_unscaled;
    bool saw_one;
    enum {
        SCALE_UNKNOWN,
        SCALE_PERCENT,
        SCALE_FRACTION
    } scale;
};

static enum stamp_kind read_date(struct sheet *sheet, const char *text, int64_t *time_ms)
{
    const enum stamp_kind kind =
        stamp_parse(&sheet->stamps, text + strspn(text, " \t#"), SECOND_MS, time_ms);

    return kind == STAMP_ELAPSED ? STAMP_NONE : kind;
}

/* A loop of `date; nvidia-smi ...` has its times on lines of their own. */
static void look_for_dates(struct sheet *sheet, const struct strings *head, int row_count)
{
    int counts[STAMP_KIND_END] = { 0 };
    int64_t time_ms;

    vec_each (line, head)
        counts[read_date(sheet, *line, &time_ms)]++;
    stamps_rewind(&sheet->stamps);
    for (enum stamp_kind kind = STAMP_DATE; kind < STAMP_KIND_END; kind++) {
        if (counts[kind] >= 3 && counts[kind] * MAX_ROWS_PER_DATE >= row_count)
            sheet->date_kind = kind;
    }
}

struct sheet *sheet_open(const struct strings *head, const char *columns, int *row_count,
                         struct error *err)
{
    struct sheet *sheet = xcalloc(1, sizeof(*sheet));
    const struct layout *layout = &sheet->layout;

    *row_count = sniff_layout(head, columns, &sheet->layout, &sheet->stamps, err);
    if (*row_count < 0) {
        sheet_close(sheet);
        return NULL;
    }
    sheet->format = layout->dialect == DIALECT_DMON    ? "nvidia-smi dmon"
                    : layout->dialect == DIALECT_DCGMI ? "dcgmi dmon"
                    : layout->is_query                 ? "nvidia-smi CSV"
                                                       : "CSV";
    sheet->date_ms = ROW_NO_TIME;
    if (!layout->kind)
        look_for_dates(sheet, head, *row_count);
    return sheet;
}

void sheet_close(struct sheet *sheet)
{
    if (!sheet)
        return;
    layout_free(&sheet->layout);
    layout_free(&sheet->next);
    free(sheet);
}

static bool read_rows(struct sheet *sheet, struct layout *layout, const struct line *line,
                      struct rows *rows)
{
    const size_t first = rows->count;
    const struct outcome outcome = layout_read(layout, line, &sheet->stamps, rows);

    sheet->is_unscaled |= outcome.reading == READ_ROWS && outcome.is_unscaled;
    for (size_t i = first; sheet->date_kind && i < rows->count; i++)
        rows->items[i].time_ms = sheet->date_ms;
    return outcome.reading == READ_ROWS || outcome.reading == READ_NOTHING;
}

/* What seemed a new header had no rows, so it was a title, or torn. */
static void drop_next(struct sheet *sheet, struct rows *rows)
{
    if (!sheet->next.header)
        return;
    if (sheet->next.header[0] != '#')
        line_count_add(&rows->skipped, sheet->next_line);
    layout_free(&sheet->next);
}

/* Another run may have added to the file, with other columns. */
static bool read_header(struct sheet *sheet, const struct line *line, struct rows *rows)
{
    const struct layout *layout = &sheet->layout;
    struct layout next = { 0 };
    const bool is_header = sniff_mentions_util(line->text) && !strstr(layout->header, line->text) &&
                           layout_set(&next, line->text, layout->separator) && next.has_util;

    if (!is_header) {
        layout_free(&next);
        return false;
    }
    drop_next(sheet, rows);
    sheet->next_line = line->number;
    sheet->next = next;
    sheet->next.kind = layout->kind;
    return true;
}

/* A comment, or the line of units under the header of dmon or dcgmi. */
static bool is_remark(const struct sheet *sheet, const char *text)
{
    if (sheet->layout.is_prefixed && strchr(text, '#'))
        return true;
    text += strspn(text, " \t");
    return *text == '#' || (sheet->layout.dialect == DIALECT_DCGMI &&
                            strncasecmp(text, "ID", 2) == 0 && !is_letter(text[2]));
}

static bool is_other_entity(const char *text)
{
    return strstr(text, "GPU-I ") || strstr(text, "GPU-CI ") || strstr(text, "Switch ");
}

void sheet_read(struct sheet *sheet, const struct line *line, struct rows *rows)
{
    int64_t time_ms;

    if (text_equal(line->text, sheet->layout.header)) {
        drop_next(sheet, rows);
        rows->saw_header = true;
    } else if (sheet->date_kind && read_date(sheet, line->text, &time_ms) == sheet->date_kind) {
        sheet->date_ms = time_ms;
        rows->saw_header = true;
    } else if (sheet->next.header && read_rows(sheet, &sheet->next, line, rows)) {
        layout_free(&sheet->layout);
        sheet->layout = sheet->next;
        sheet->next = (struct layout){ 0 };
    } else if (read_rows(sheet, &sheet->layout, line, rows)) {
        drop_next(sheet, rows);
    } else if (read_header(sheet, line, rows)) {
        rows->saw_header = true;
    } else if (sheet->layout.dialect == DIALECT_DCGMI && is_other_entity(line->text)) {
        line_count_add(&sheet->others, line->number);
    } else if (!is_remark(sheet, line->text)) {
        rows_skip(rows, line->number);
    }
}

int sheet_scale(struct sheet *sheet, struct rows *rows, size_t first, struct error *err)
{
    const struct row *above_one = NULL;
    bool has_fraction = false;

    if (!sheet->is_unscaled || sheet->scale == SCALE_PERCENT)
        return 0;
    for (size_t i = first; i < rows->count && !above_one; i++) {
        const struct row *row = &rows->items[i];
        const double util = row_has(row, METRIC_GPU_UTIL) ? row->values[METRIC_GPU_UTIL] : 0;

        above_one = util > 1 ? row : NULL;
        has_fraction |= util > 0 && util < 1;
        sheet->saw_one |= util == 1;
    }
    if (above_one && sheet->scale == SCALE_FRACTION)
        return error_set(err,
                         "its utilisation looked like a fraction of 1, but line %" PRId64
                         " has %g; put %% in the column's name",
                         above_one->line, above_one->values[METRIC_GPU_UTIL]);
    if (above_one || has_fraction)
        sheet->scale = above_one ? SCALE_PERCENT : SCALE_FRACTION;
    for (size_t i = first; sheet->scale == SCALE_FRACTION && i < rows->count; i++) {
        if (row_has(&rows->items[i], METRIC_GPU_UTIL))
            rows->items[i].values[METRIC_GPU_UTIL] *= 100;
    }
    return 0;
}

const char *sheet_format(const struct sheet *sheet)
{
    return sheet->format;
}

bool sheet_has_clock(const struct sheet *sheet)
{
    const enum stamp_kind kind = sheet->date_kind ? sheet->date_kind : sheet->layout.kind;

    return kind == STAMP_DATE || kind == STAMP_EPOCH;
}

void sheet_warn(const struct sheet *sheet, struct strings *warnings)
{
    if (sheet->scale == SCALE_FRACTION)
        warn(warnings, "Utilisation is never above 1, so it is read as a fraction; put %% in the "
                       "column's name if it is a percentage.");
    if (sheet->scale == SCALE_UNKNOWN && sheet->saw_one)
        warn(warnings, "Utilisation is only ever 0 or 1, and is read as a percentage; end the "
                       "column's name in _ratio if 1 means 100%%.");
    if (sheet->stamps.order_was_assumed)
        warn(warnings, "Its dates could have the day or the month first; assumed the month.");
    if (sheet->others.count)
        warn(warnings, "Skipped %" PRId64 " line%s on MIG instances or switches.",
             sheet->others.count, plural(sheet->others.count));
}
