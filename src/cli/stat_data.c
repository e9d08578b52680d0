/* The styles of `sweat stat` for programs: collectl's plot format, CSV and JSON. Each has one line
 * for each frame. */
#include <math.h>

#include "base/text.h"
#include "cli/stat.h"

struct line {
    const struct frame *frame;
    struct buf *heading, *out;
    bool is_csv;
};

static bool belongs_to(const struct stat_section *section, enum metric metric)
{
    const char *name = metric_info(metric)->name;
    const bool is_space =
        metric == METRIC_DISK_USED || metric == METRIC_DISK_TOTAL || metric == METRIC_DISK_FULLNESS;

    return text_skip(&name, section->prefix) && (section->kind == PART_VOLUME) == is_space;
}

/* collectl's names, where it has the same figure in the same unit. Its Sys% leaves out interrupts,
 * and its memory is in KB. */
static const struct {
    const char *summary, *detail;
} plot_names[METRIC_END] = {
    [METRIC_CPU_UTIL] = { "Totl%", "Totl%" },
    [METRIC_CPU_IOWAIT] = { "Wait%", "Wait%" },
    [METRIC_CPU_INTERRUPTS] = { "Intrpt/sec", NULL },
    [METRIC_CPU_SWITCHES] = { "Ctx/sec", NULL },
    [METRIC_DISK_READ] = { "ReadKBTot", "RKBytes" },
    [METRIC_DISK_WRITE] = { "WriteKBTot", "WKBytes" },
    [METRIC_DISK_READ_OPS] = { "ReadTot", "Reads" },
    [METRIC_DISK_WRITE_OPS] = { "WriteTot", "Writes" },
    [METRIC_DISK_WAIT] = { NULL, "Wait" },
    [METRIC_DISK_UTIL] = { NULL, "Util" },
    [METRIC_NET_RX] = { "RxKBTot", "RxKB" },
    [METRIC_NET_TX] = { "TxKBTot", "TxKB" },
    [METRIC_NET_RX_PACKETS] = { "RxPktTot", "RxPkt" },
    [METRIC_NET_TX_PACKETS] = { "TxPktTot", "TxPkt" },
    [METRIC_RDMA_RX] = { "InKB", "InKB" },
    [METRIC_RDMA_TX] = { "OutKB", "OutKB" },
    [METRIC_RDMA_RX_PACKETS] = { "InPkt", "InPkt" },
    [METRIC_RDMA_TX_PACKETS] = { "OutPkt", "OutPkt" },
    [METRIC_NFS_READ_OPS] = { "ReadsC", NULL },
    [METRIC_NFS_WRITE_OPS] = { "WritesC", NULL },
    [METRIC_LUSTRE_READ] = { "ReadKB", "ReadKB" },
    [METRIC_LUSTRE_WRITE] = { "WriteKB", "WriteKB" },
};

/* [TAG]Heading, or [TAG:DEVICE]Heading. gnuplot and pandas both take NaN for a missing value. */
static void add_plot_cells(const struct line *line, const struct stat_section *section,
                           const struct stat_row *row)
{
    const char *separator = line->frame->display.separator;
    struct buf device = { 0 };

    if (row) {
        buf_putc(&device, ':');
        text_escape(&device, row->name.text);
    }
    for (size_t i = 0; i < device.length; i++)
        device.data[i] = device.data[i] == *separator ? '_' : device.data[i];
    for (const struct stat_column *column = section->columns; column->heading; column++) {
        const char *name =
            row ? plot_names[column->metric].detail : plot_names[column->metric].summary;
        double value;

        if (!(column->places & (row ? IN_DETAIL | IN_FULL_DETAIL : IN_SUMMARY)))
            continue;
        value = stat_column_value(line->frame, row ? row->subject : SUBJECT_NODE, column);
        buf_printf(line->heading, "%s[%s%s]%s", separator, section->tag, buf_text(&device),
                   name ? name : column->heading);
        if (isnan(value))
            buf_printf(line->out, "%sNaN", separator);
        else
            buf_printf(line->out, "%s%.*f", separator, column->decimals, value);
    }
    buf_free(&device);
}

/* The node's figure, as the catalogue aggregates it. A sum that lacks a GPU is unknown. */
static double node_value(const struct frame *frame, enum metric metric)
{
    const struct metric_info *info = metric_info(metric);
    double sum = 0;
    bool any = false;

    if (info->domain != DOMAIN_GPU || info->aggregation != AGGREGATE_SUM)
        return stat_value(frame, SUBJECT_NODE, metric);
    for (size_t i = 0; i < frame->gpus.count; i++) {
        if (gpu_has_metric(&frame->gpus.items[i], metric)) {
            sum += frame_value(frame, (int)i, metric);
            any = true;
        }
    }
    return any ? sum : NAN;
}

/* METRIC or METRIC:DEVICE, in the catalogue's units. */
static void add_csv_cells(const struct line *line, const struct stat_section *section,
                          const struct stat_row *row)
{
    metric_each (metric) {
        char *name;
        double value;

        if (!belongs_to(section, metric))
            continue;
        name = xasprintf("%s%s%s", metric_info(metric)->name, row ? ":" : "",
                         row ? row->name.text : "");
        value =
            row ? frame_value(line->frame, row->subject, metric) : node_value(line->frame, metric);
        buf_putc(line->heading, ',');
        text_csv_cell(line->heading, name);
        buf_putc(line->out, ',');
        if (!isnan(value))
            buf_printf(line->out, "%.15g", round(value * 1000) / 1000);
        free(name);
    }
}

void stat_write_plot(const struct frame *frame, struct buf *heading, struct buf *out)
{
    const struct display *display = &frame->display;
    const struct line line = { frame, heading, out, text_equal(display->style, "csv") };
    void (*add_cells)(const struct line *, const struct stat_section *, const struct stat_row *) =
        line.is_csv ? add_csv_cells : add_plot_cells;
    const int64_t end_ms = frame_span(frame).to_ms;

    if (line.is_csv) {
        buf_puts(heading, "time");
        buf_printf(out, "%.3f", (double)end_ms / SECOND_MS);
    } else {
        buf_printf(heading, "#Date%sTime", display->separator);
        buf_printf(out, "%s%s%s", clock_time_label(end_ms / SECOND_MS, "%Y%m%d").text,
                   display->separator, stat_time_label(frame, "%T").text);
    }
    for (const struct stat_section *section = stat_sections; section->letter; section++) {
        struct stat_rows rows = { 0 };

        if (stat_has_summary(display->shown, section))
            add_cells(&line, section, NULL);
        if (stat_has_detail(display->shown, section))
            stat_find_rows(frame, section, &rows);
        vec_each (row, &rows)
            add_cells(&line, section, row);
        vec_free(&rows);
    }
    buf_putc(heading, '\n');
    buf_putc(out, '\n');
}

static void put_metrics(json_t *item, const struct frame *frame, int subject,
                        const struct stat_section *section)
{
    vec_each (sample, &frame->samples) {
        if (sample->subject == subject && belongs_to(section, sample->metric))
            json_put_measure(item, metric_info(sample->metric)->name, point_mean(&sample->point));
    }
}

static json_t *add_gpu(json_t *list, const struct frame *frame, int subject)
{
    const struct gpu *gpu = &frame->gpus.items[subject];
    json_t *item = json_append_object(list);

    json_put_int(item, "index", gpu->index);
    json_put_text(item, "uuid", gpu->uuid);
    json_put_text(item, "name", name_of_gpu(frame->node, gpu->index, gpu->slice).text);
    json_put_text(item, "model", gpu->model);
    json_put_int_if(item, "slice", gpu->slice, gpu->slice - 1);
    json_put_text(item, "parent", gpu->parent);
    json_put_bool(item, "split", gpu->is_split);
    json_put_bool(item, "shared", frame_gpu_is_shared(frame, subject));
    return item;
}

static json_t *add_part(json_t *line, const struct frame *frame, int subject)
{
    static const char *const kinds[] = {
        [PART_CPU] = "cpu",
        [PART_DISK] = "disk",
        [PART_VOLUME] = "file_system",
        [PART_INTERFACE] = "interface",
        [PART_RDMA_PORT] = "rdma_port",
        [PART_NFS] = "nfs",
        [PART_LUSTRE] = "lustre",
    };
    const struct part *part = &frame->parts.items[SUBJECT_PART(subject)];
    json_t *item =
        json_append_object(json_object_get(line, part->kind == PART_JOB ? "jobs" : "devices"));

    if (part->kind == PART_JOB) {
        json_put_int_if(item, "raw_id", part->owner.job_id > 0, part->owner.job_id);
        json_put_text(item, "sluid", part->owner.sluid);
    } else {
        json_put_text(item, "kind", kinds[part->kind]);
        json_put_text(item, "name", part->name);
    }
    return item;
}

void stat_write_json(const struct frame *frame, struct buf *out)
{
    static const char *const lists[] = { "gpus", "jobs", "devices", "events" };
    const char *shown = frame->display.shown;
    json_t *line = json_object();
    json_t *node;

    json_put_measure(line, "time", (double)frame_span(frame).to_ms / SECOND_MS);
    json_put_measure(line, "interval", (double)frame->length_ms / SECOND_MS);
    json_put_text(line, "host", frame->node);
    node = json_put_object(line, "node");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        json_put_array(line, lists[i]);
    for (const struct stat_section *section = stat_sections; section->letter; section++) {
        struct stat_rows rows = { 0 };

        if (!stat_has_either(shown, section))
            continue;
        put_metrics(node, frame, SUBJECT_NODE, section);
        if (section->letter == 'g' || stat_has_detail(shown, section))
            stat_find_rows(frame, section, &rows);
        vec_each (row, &rows)
            put_metrics(row->subject >= 0
                            ? add_gpu(json_object_get(line, "gpus"), frame, row->subject)
                            : add_part(line, frame, row->subject),
                        frame, row->subject, section);
        vec_free(&rows);
    }
    for (size_t i = 0; strpbrk(shown, "gG") && i < frame->events.count; i++)
        json_array_append_new(json_object_get(line, "events"),
                              stat_event_json(frame, &frame->events.items[i]));
    json_write(out, line, JSON_COMPACT | JSON_ENSURE_ASCII);
    buf_putc(out, '\n');
    json_decref(line);
}
