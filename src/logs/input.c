/* A log goes from lines, through its format's reader, to rows; the placer makes those frames. */
#include "logs/input.h"

#include <inttypes.h>

#include "base/text.h"
#include "logs/placer.h"
#include "logs/sheet.h"
#include "logs/table.h"
#include "model/codec.h"
#include "model/recording.h"

struct input {
    const struct input_options *options;
    struct stream *stream; /* the recording's own, if there is one */
    struct input_facts facts;
    int64_t frame_count;
    bool has_ended;
    struct recording *recording;

    struct splitter *lines;
    struct sheet *sheet; /* or else a table */
    struct table *table;
    struct rows rows;
    struct placer *placer;
    bool is_read; /* to the last line */
    bool has_util, used_engine, used_sms;
};

static const char *name_of(const struct input *input)
{
    return text_equal(input->stream->path, "-") ? "stdin" : input->stream->path;
}

static int refuse_archive(const struct stream *stream, struct error *err)
{
    static const char *const kinds[][2] = {
        { "PK\x03\x04", "a zip archive or a workbook" },
        { "\xfd\x37zXZ", "compressed with xz" },
        { "\x28\xb5\x2f\xfd", "compressed with zstd" },
        { "BZh9", "compressed with bzip2" },
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strncmp(stream->data, kinds[i][0], strlen(kinds[i][0])) == 0)
            return error_set(err, "it is %s; pass the log as text, or compressed with gzip",
                             kinds[i][1]);
    }
    return 0;
}

/* A job's output may have a table or two before its CSV, so the format with more rows wins. */
static int choose_format(struct input *input, const struct strings *head, struct error *err)
{
    const int table_rows = table_count_rows(head);
    int sheet_rows;

    if (!head->count)
        return error_set(err, input->stream->is_cut ? "its compressed data is cut off or damaged"
                                                    : "it is empty");
    input->sheet = sheet_open(head, input->options->columns, &sheet_rows, err);
    if (input->sheet && sheet_rows >= table_rows) {
        input->facts.format = sheet_format(input->sheet);
        input->facts.has_clock = sheet_has_clock(input->sheet);
        return 0;
    }
    sheet_close(input->sheet);
    input->sheet = NULL;
    if (!table_rows)
        return -1;
    input->table = table_open(head);
    input->facts.format = "nvidia-smi table";
    input->facts.has_clock = table_has_clock(input->table);
    return 0;
}

static int open_log(struct input *input, struct error *err)
{
    struct strings head = { 0 };
    int result;

    if (refuse_archive(input->stream, err) < 0)
        return error_wrap(err, "%s", name_of(input));
    input->lines = splitter_open(input->stream, err);
    if (!input->lines)
        return -1;
    input->placer = placer_create(&input->rows, input->options->interval_ms);
    splitter_head(input->lines, &head);
    result = choose_format(input, &head, err);
    strings_free(&head);
    return result < 0 ? error_wrap(err, "%s", name_of(input)) : 0;
}

struct input *input_open(const char *path, const struct input_options *options, struct error *err)
{
    struct input *input = xcalloc(1, sizeof(*input));

    input->options = options;
    input->stream = stream_open(path, err);
    if (input->stream && stream_fill(input->stream, 8, err) == 0) {
        if (strncmp(input->stream->data, CODEC_MAGIC, CODEC_MAGIC_BYTES) == 0) {
            input->recording = recording_over(input->stream);
            input->facts.format = "recording";
            input->facts.has_clock = true;
        }
        if (input->recording || open_log(input, err) == 0)
            return input;
    }
    input_close(input);
    return NULL;
}

void input_close(struct input *input)
{
    if (!input)
        return;
    placer_destroy(input->placer);
    vec_free(&input->rows);
    table_close(input->table);
    sheet_close(input->sheet);
    splitter_close(input->lines);
    if (input->recording)
        recording_close(input->recording);
    else
        stream_close(input->stream);
    strings_free(&input->facts.warnings);
    free(input);
}

static int end_recording(struct input *input, struct error *err)
{
    const struct recording_losses losses = recording_losses(input->recording);

    if (!input->frame_count)
        return error_set(err, "%s: the recording has no whole frame of a node", name_of(input));
    if (losses.damaged_bytes)
        warn(&input->facts.warnings, "Skipped %" PRId64 " damaged byte%s.", losses.damaged_bytes,
             plural(losses.damaged_bytes));
    if (losses.is_cut)
        warn(&input->facts.warnings, "The recording is cut off; it is read up to its last whole "
                                     "frame.");
    return 0;
}

static int end_log(struct input *input)
{
    struct strings *warnings = &input->facts.warnings;
    const struct line_count *skipped = &input->rows.skipped;

    placer_warn(input->placer, warnings);
    if (input->sheet)
        sheet_warn(input->sheet, warnings);
    if (input->used_sms)
        warn(warnings, "SM activity (SMACT) stands in for utilisation, which would be higher.");
    if (input->used_engine)
        warn(warnings, "The activity of the graphics engine (GRACT) stands in for utilisation.");
    if (skipped->count)
        warn(warnings,
             "Skipped %" PRId64 " line%s that could not be read as samples, first line %" PRId64
             ".",
             skipped->count, plural(skipped->count), skipped->first);
    if (input->stream->is_cut)
        warn(warnings, "Its compressed data is cut off or damaged; it is read up to there.");
    return 0;
}

static void find_util(struct input *input, struct row *row)
{
    if (!row_has(row, METRIC_GPU_UTIL) && row_has(row, METRIC_GPU_ENGINE_ACTIVE)) {
        row_set(row, METRIC_GPU_UTIL, row->values[METRIC_GPU_ENGINE_ACTIVE]);
        input->used_engine = true;
    } else if (!row_has(row, METRIC_GPU_UTIL) && row_has(row, METRIC_GPU_SM_ACTIVE)) {
        row_set(row, METRIC_GPU_UTIL, row->values[METRIC_GPU_SM_ACTIVE]);
        input->used_sms = true;
    }
    input->has_util |= row_has(row, METRIC_GPU_UTIL);
}

static int read_window(struct input *input, struct error *err)
{
    struct rows *rows = &input->rows;
    const size_t first = rows->count;

    while (rows->count < TIMELINE_WINDOW_ROWS || (input->table && table_is_open(input->table))) {
        struct line line;
        const int got = splitter_next(input->lines, &line, err);

        if (got < 0)
            return -1;
        input->is_read = !got;
        if (!got)
            break;
        if (input->table)
            table_read(input->table, &line, rows);
        else
            sheet_read(input->sheet, &line, rows);
    }
    if (input->sheet && sheet_scale(input->sheet, rows, first, err) < 0)
        return error_wrap(err, "%s", name_of(input));
    for (size_t i = first; i < rows->count; i++)
        find_util(input, &rows->items[i]);
    if (input->is_read && !input->has_util)
        return error_set(err, "%s: %s", name_of(input),
                         rows->count
                             ? "every reading of GPU utilisation is unknown, as it is under "
                               "MIG; there, log GRACT with `dcgmi dmon -e 1001`"
                             : "it has no whole sample of GPU utilisation");
    if (placer_update(input->placer, input->is_read, err) < 0)
        return error_wrap(err, "%s", name_of(input));
    input->facts.interval_ms = placer_interval_ms(input->placer);
    return 0;
}

static int next_of_log(struct input *input, struct frame *frame, struct error *err)
{
    while (!placer_next(input->placer, frame)) {
        if (input->is_read)
            return 0;
        if (read_window(input, err) < 0)
            return -1;
    }
    frame->sequence = input->frame_count;
    return 1;
}

int input_next(struct input *input, struct frame *frame, struct error *err)
{
    int got;

    if (input->has_ended)
        return 0;
    got = input->recording ? recording_next(input->recording, frame, err)
                           : next_of_log(input, frame, err);
    input->frame_count += got > 0;
    input->has_ended = got <= 0;
    if (got)
        return got;
    return input->recording ? end_recording(input, err) : end_log(input);
}

const struct input_facts *input_facts(struct input *input)
{
    input->facts.bytes_read = stream_bytes_read(input->stream);
    input->facts.bytes_total = input->stream->bytes_total;
    return &input->facts;
}
