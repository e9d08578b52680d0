#include "logs/sniff.h"

#include "base/text.h"

#define MAX_HEADERS 24  /* that are tried */
#define TRIAL_LINES 400 /* that each is tried on */
#define QUOTE_BYTES 120

static const char separators[] = { ',', ';', '\t', '|', CELLS_BLANKS };

/* A header, and how the lines after it fare. */
struct trial {
    const char *header;
    bool is_given; /* by --columns */
    char separator;
    size_t from; /* the first of those lines */

    int fit_count;
    size_t known_count;
    enum stamp_kind kind;
    const char *sample; /* a line that fits */
    struct span times;  /* of the first and the last of them */
    struct error trouble;
};

bool sniff_mentions_util(const char *line)
{
    return strcasestr(line, "gpu") || strcasestr(line, "util") || strcasestr(line, "gract") ||
           strstr(line, "sm") || strstr(line, "SMACT") || strstr(line, "SM_ACTIVE");
}

/* Other people's text, short and safe to print. */
static struct error quote(const char *text)
{
    char start[QUOTE_BYTES];
    struct buf safe = { 0 };
    struct error quoted;

    text_copy(start, sizeof(start), text);
    text_escape(&safe, start);
    error_format(&quoted, "\"%.200s%s\"", buf_text(&safe), text[strlen(start)] ? "..." : "");
    buf_free(&safe);
    return quoted;
}

static bool set_up(const struct trial *trial, struct layout *layout)
{
    if (!layout_set(layout, trial->header, trial->is_given ? ',' : trial->separator))
        return false;
    layout->separator = trial->separator;
    if (trial->sample)
        layout_find_time(layout, trial->sample);
    return true;
}

static void describe(const struct layout *layout, struct outcome outcome, const char *line,
                     struct error *trouble)
{
    if (outcome.reading == READ_MISFIT)
        error_format(trouble,
                     "there are %zu column names but %zu cells in %s; name each column with "
                     "--columns",
                     layout->count, layout->cells.count, quote(line).message);
    else if (outcome.reading == READ_BAD_TIME)
        error_format(trouble,
                     "cannot read %s as a time; write times as 2026-03-01 14:30:00, or give that "
                     "column another name with --columns and pass --interval",
                     quote(outcome.cell).message);
    else if (outcome.reading == READ_BAD_CELL)
        error_format(trouble, "%s does not fit its column, in %s", quote(outcome.cell).message,
                     quote(line).message);
}

static void run_trial(struct trial *trial, const struct strings *head, size_t line_count,
                      struct layout *layout, struct stamps *stamps)
{
    int kinds[STAMP_KIND_END] = { 0 };
    struct rows rows = { 0 };

    trial->known_count = layout->known_count;
    for (size_t i = trial->from; i < head->count && i < trial->from + line_count; i++) {
        const struct line line = { .text = head->items[i], .length = strlen(head->items[i]) };
        const struct outcome outcome = layout_read(layout, &line, stamps, &rows);

        if (outcome.reading == READ_ROWS) {
            trial->times.to_ms = rows.items[0].time_ms;
            if (!trial->fit_count++)
                trial->times.from_ms = trial->times.to_ms;
            rows.count = 0;
            trial->sample = line.text;
            kinds[outcome.kind]++;
        } else if (i < trial->from + 3 && strpbrk(line.text, "0123456789")) {
            describe(layout, outcome, line.text, &trial->trouble);
        }
    }
    for (enum stamp_kind kind = STAMP_NONE; kind < STAMP_KIND_END; kind++)
        trial->kind = kinds[kind] > kinds[trial->kind] ? kind : trial->kind;
    vec_free(&rows);
}

static bool is_better(const struct trial *trial, const struct trial *best)
{
    if (trial->fit_count != best->fit_count)
        return trial->fit_count > best->fit_count;
    return !best->header || trial->known_count > best->known_count;
}

/* Tries each separator. Returns whether the header has utilisation with any of them. */
static bool try_header(struct trial wanted, const struct strings *head, struct trial *best)
{
    struct layout layout = { 0 };
    bool has_util = false;

    for (size_t i = 0; i < sizeof(separators); i++) {
        struct trial trial = wanted;
        struct stamps stamps = { 0 };

        trial.separator = separators[i];
        if (!set_up(&trial, &layout) || !layout.has_util)
            continue;
        has_util = true;
        run_trial(&trial, head, TRIAL_LINES, &layout, &stamps);
        if (is_better(&trial, best))
            *best = trial;
    }
    layout_free(&layout);
    return has_util;
}

static void try_own_headers(const struct strings *head, struct trial *best)
{
    const char *tried[MAX_HEADERS];
    size_t count = 0;

    for (size_t i = 0; i < head->count && count < MAX_HEADERS; i++) {
        const char *line = head->items[i];
        bool is_new = sniff_mentions_util(line);

        for (size_t j = 0; is_new && j < count; j++)
            is_new = !text_equal(tried[j], line);
        if (is_new && try_header((struct trial){ .header = line, .from = i + 1 }, head, best))
            tried[count++] = line;
    }
}

static bool is_mostly_numbers(const char *line)
{
    struct cells cells = { 0 };
    bool found = false;

    for (size_t i = 0; !found && i < sizeof(separators); i++) {
        size_t count = 0;

        cells_split(&cells, line, separators[i]);
        vec_each (cell, &cells)
            count += is_digit(**cell) && (cells.count > 1 || strlen(*cell) < 12);
        found = count && 2 * count >= cells.count;
    }
    cells_free(&cells);
    return found;
}

/* The line before the first numbers that has the most names that are understood, or NULL. */
static const char *find_other_header(const struct strings *head, size_t numbers_at)
{
    struct layout layout = { 0 };
    const char *header = NULL;
    size_t most = 0;

    for (size_t at = 0; at < numbers_at; at++) {
        for (size_t i = 0; i < sizeof(separators); i++) {
            if (layout_set(&layout, head->items[at], separators[i]) && layout.known_count > most &&
                3 * layout.known_count >= layout.count) {
                most = layout.known_count;
                header = head->items[at];
            }
        }
    }
    layout_free(&layout);
    return header;
}

static int explain_no_util(const struct strings *head, struct error *err)
{
    const char *header;
    size_t at = 0;

    while (at < head->count && at < TRIAL_LINES && !is_mostly_numbers(head->items[at]))
        at++;
    header = find_other_header(head, at);
    if (header)
        return error_set(
            err,
            "it has no column of GPU utilisation (utilization.gpu, dmon's sm, dcgmi's "
            "GPUTL, GRACT or SMACT) in %s; log one, or name the columns with --columns",
            quote(header).message);
    if (at < head->count && at < TRIAL_LINES)
        return error_set(err,
                         "it has no header that names GPU utilisation; name the columns of %s with "
                         "--columns, such as --columns timestamp,index,utilization.gpu",
                         quote(head->items[at]).message);
    return error_set(err,
                     "it is neither a recording nor a log with GPU utilisation in it; it starts "
                     "with %s",
                     quote(head->items[0]).message);
}

/* A spreadsheet may save times as days since 1900, which as seconds would hardly move. */
static bool has_serial_dates(const struct trial *trial)
{
    const struct span times = trial->times;

    return trial->kind == STAMP_ELAPSED && times.from_ms > 36000 * SECOND_MS &&
           times.from_ms < 73000 * SECOND_MS && times.to_ms >= times.from_ms &&
           times.to_ms < times.from_ms + INT64_C(4) * (trial->fit_count - 1);
}

int sniff_layout(const struct strings *head, const char *columns, struct layout *layout,
                 struct stamps *stamps, struct error *err)
{
    struct trial best = { 0 };

    try_own_headers(head, &best);
    if (!best.fit_count && columns) {
        best = (struct trial){ 0 };
        if (!try_header((struct trial){ .header = columns, .is_given = true }, head, &best))
            return error_set(err, "--columns names no GPU utilisation: call it utilization.gpu");
    }
    if (!best.header)
        return explain_no_util(head, err);
    set_up(&best, layout);
    if (layout->is_per_process)
        return error_set(err, "nvidia-smi pmon has the utilisation of processes, not of GPUs; "
                              "log with nvidia-smi dmon");
    if (!best.fit_count)
        return error_set(err, "%s",
                         *best.trouble.message ? best.trouble.message
                                               : "it has a header, but no samples");
    best.fit_count = 0;
    best.from = 0;
    run_trial(&best, head, head->count, layout, stamps);
    if (has_serial_dates(&best))
        return error_set(err, "its times look like a spreadsheet's count of days; format them as "
                              "dates with seconds, and save it again");
    stamps_rewind(stamps);
    layout->kind = best.kind;
    vec_each (column, layout)
        column->had_unit = false;
    return best.fit_count;
}
