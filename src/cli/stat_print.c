/* What the styles of `sweat stat` share: when headings are printed, and what is said of trouble. */
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/stat.h"
#include "report/events.h"

struct label stat_time_label(const struct frame *frame, const char *format)
{
    const int64_t end_ms = frame_span(frame).to_ms;
    struct label label = clock_time_label(end_ms / SECOND_MS, format);
    const size_t length = strlen(label.text);

    if (strchr(frame->display.options, 'm') || frame->length_ms < SECOND_MS)
        snprintf(label.text + length, sizeof(label.text) - length, ".%03d",
                 (int)(end_ms % SECOND_MS));
    return label;
}

json_t *stat_event_json(const struct frame *frame, const struct event *event)
{
    const struct gpu *about = NULL;

    vec_each (gpu, &frame->gpus) {
        if (event_is_about(event, gpu) && (gpu->slice ? event->instance : !about))
            about = gpu;
    }
    return events_json(event, frame->node, about);
}

static void report(struct stat_printer *printer, const char *subject, const char *message)
{
    struct trouble *trouble = map_get(&printer->troubles, subject);

    if (!trouble) {
        trouble = xcalloc(1, sizeof(*trouble));
        map_put(&printer->troubles, subject, trouble);
    }
    log_trouble(trouble, subject, message);
}

/* That there is nothing to read is news only to someone who asked for that very thing. Few users
 * may read the kernel's log, and they lose little by it. */
static void report_troubles(struct stat_printer *printer, const struct frame *frame,
                            const struct stat_section *section)
{
    const struct display *display = &frame->display;

    if (!stat_has_either(display->recorded, section) ||
        (stat_has_detail(display->shown, section) && section->letter != 'g' &&
         !stat_has_detail(display->recorded, section)))
        report(printer, section->title,
               stat_has_either(display->recorded, section) ? "this recording has only the summary"
                                                           : "this was not recorded");
    vec_each (health, &frame->health) {
        const char *sources = section->sources;
        const bool is_main = text_skip(&sources, health->source);
        const bool matters = health->status != HEALTH_OK &&
                             !text_equal(health->source, "kernel_log") &&
                             (health->status != HEALTH_ABSENT || (is_main && display->is_chosen));

        if (text_list_has(section->sources, health->source))
            report(printer, health->source, matters ? health->message : NULL);
    }
}

/* Among lines for people an event is a comment. Beside data it goes to stderr. */
static void write_events(const struct frame *frame, bool is_text, struct buf *out)
{
    vec_each (event, &frame->events) {
        json_t *item = stat_event_json(frame, event);
        struct buf line = { 0 };

        buf_printf(&line, "%s ", clock_time_label(event->first_ms / SECOND_MS, "%T").text);
        events_summarise(&line, item);
        if (is_text) {
            buf_puts(out, "# ");
            text_escape(out, line.data);
            buf_putc(out, '\n');
        } else {
            log_line("%s", line.data);
        }
        buf_free(&line);
        json_decref(item);
    }
}

/* Without -s, programs get all that was recorded, and people get no columns for GPUs that the
 * machine does not have. */
static void settle_default(struct frame *frame)
{
    struct display *display = &frame->display;
    const struct health *nvml = frame_health(frame, "nvml");
    char *gpus;

    if (display->is_chosen)
        return;
    if (text_equal(display->style, "json"))
        text_copy(display->shown, sizeof(display->shown), display->recorded);
    while (nvml && nvml->status == HEALTH_ABSENT && (gpus = strpbrk(display->shown, "gG")))
        memmove(gpus, gpus + 1, strlen(gpus));
}

/* On a terminal, a heading comes again before it scrolls out of sight. */
static bool needs_heading(const struct stat_printer *printer, const struct buf *heading,
                          bool is_text)
{
    struct winsize window;

    return !text_equal(buf_text(heading), buf_text(&printer->heading)) ||
           (is_text && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row > 4 &&
            printer->rows_since_heading >= window.ws_row - 3);
}

void stat_print(struct stat_printer *printer, struct frame *frame)
{
    const char *style = frame->display.style;
    const bool is_json = text_equal(style, "json");
    const bool is_text = !is_json && !text_list_has("plot,csv", style);
    struct buf heading = { 0 };
    struct buf out = { 0 };

    settle_default(frame);
    for (const struct stat_section *section = stat_sections; section->letter; section++) {
        if (stat_has_either(frame->display.shown, section))
            report_troubles(printer, frame, section);
    }
    if (is_json)
        stat_write_json(frame, &out);
    else
        (is_text ? stat_write_text : stat_write_plot)(frame, &heading, &out);
    if (!is_json && strpbrk(frame->display.shown, "gG"))
        write_events(frame, is_text, &out);
    if (needs_heading(printer, &heading, is_text)) {
        fputs(buf_text(&heading), stdout);
        printer->rows_since_heading = 0;
    }
    fputs(buf_text(&out), stdout);
    for (const char *at = buf_text(&out); *at; at = text_next_line(at))
        printer->rows_since_heading = printer->rows_since_heading % 100000 + 1;
    buf_free(&printer->heading);
    printer->heading = heading;
    buf_free(&out);
}

void stat_printer_free(struct stat_printer *printer)
{
    buf_free(&printer->heading);
    map_free(&printer->troubles, free);
}
