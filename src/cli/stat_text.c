/* The styles of `sweat stat` for people: brief, verbose and detail, laid out as collectl does. An
 * unknown value is "-". */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/stat.h"
#include "report/table.h"

/* What leads each row, and the heading as wide as it. */
struct lead {
    struct buf row, heading;
};

/* Which columns a row has. */
struct choice {
    unsigned places;
    int spared; /* those with a spare up to this are left out */
};

static bool is_chosen(const struct stat_column *column, struct choice choice)
{
    return column->places & choice.places && !(column->spare && column->spare <= choice.spared);
}

static struct lead lead_of(const struct frame *frame)
{
    const char *options = frame->display.options;
    const char *date = strchr(options, 'D') ? "%Y%m%d" : strchr(options, 'd') ? "%m/%d" : NULL;
    struct lead lead = { 0 };

    buf_putc(&lead.heading, '#');
    if (date) {
        buf_printf(&lead.row, "%s ",
                   clock_time_label(frame_span(frame).to_ms / SECOND_MS, date).text);
        buf_printf(&lead.heading, "%-*s", (int)lead.row.length - 1, "Date");
    }
    if (date || strpbrk(options, "Tm")) {
        buf_printf(&lead.row, "%s ", stat_time_label(frame, "%T").text);
        buf_printf(&lead.heading, "%-*s", (int)(lead.row.length - lead.heading.length), "Time");
    } else {
        buf_putc(&lead.row, ' ');
    }
    return lead;
}

static void write_headings(struct buf *out, const struct stat_section *section,
                           struct choice choice)
{
    for (const struct stat_column *column = section->columns; column->heading; column++) {
        if (is_chosen(column, choice))
            buf_printf(out, "%*s ", column->width, column->heading);
    }
}

static void write_values(struct buf *out, const struct frame *frame, int subject,
                         const struct stat_section *section, struct choice choice)
{
    for (const struct stat_column *column = section->columns; column->heading; column++) {
        const double value =
            is_chosen(column, choice) ? stat_column_value(frame, subject, column) : 0;

        if (isnan(value))
            buf_printf(out, "%*s ", column->width, "-");
        else if (is_chosen(column, choice))
            buf_printf(out, "%*.*f ", column->width, column->decimals, value);
    }
}

static void end_line(struct buf *out)
{
    while (out->length && out->data[out->length - 1] == ' ')
        buf_truncate(out, out->length - 1);
    buf_putc(out, '\n');
}

/* <---TITLE---> */
static void write_banner(struct buf *out, const char *title, size_t width)
{
    const size_t dashes = width - 2 - strlen(title);

    buf_putc(out, '<');
    memset(buf_extend(out, dashes / 2), '-', dashes / 2);
    buf_puts(out, title);
    memset(buf_extend(out, dashes - dashes / 2), '-', dashes - dashes / 2);
    buf_putc(out, '>');
}

/* As few columns go as make the line fit the terminal. If it wraps whatever goes, none does. */
static struct choice choose_brief(const struct frame *frame, const struct lead *lead)
{
    const size_t room = table_terminal_width();
    int last = 0;

    for (struct choice choice = { IN_BRIEF, 0 }; choice.spared <= last; choice.spared++) {
        size_t width = lead->row.length;

        for (const struct stat_section *section = stat_sections; section->letter; section++) {
            for (const struct stat_column *column = section->columns; column->heading; column++) {
                if (stat_has_summary(frame->display.shown, section) && is_chosen(column, choice))
                    width += column->width + 1;
                last = (int)max64(last, column->spare);
            }
        }
        if (width <= room)
            return choice;
    }
    return (struct choice){ IN_BRIEF, 0 };
}

static void write_brief(const struct frame *frame, const struct lead *lead, struct buf *heading,
                        struct buf *out)
{
    const struct choice choice = choose_brief(frame, lead);
    struct buf names = { 0 };

    buf_printf(heading, "#%-*s", (int)lead->row.length - 1,
               lead->row.length > 1 ? clock_time_label(frame->start_ms / SECOND_MS, "%Z").text
                                    : "");
    buf_puts(&names, lead->heading.data);
    buf_puts(out, lead->row.data);
    for (const struct stat_section *section = stat_sections; section->letter; section++) {
        const size_t before = names.length;

        if (!stat_has_summary(frame->display.shown, section))
            continue;
        write_headings(&names, section, choice);
        write_values(out, frame, SUBJECT_NODE, section, choice);
        if (names.length > before)
            write_banner(heading, section->title, names.length - before);
    }
    buf_printf(heading, "\n%s", names.data);
    end_line(heading);
    end_line(out);
    buf_free(&names);
}

static void write_summary(const struct frame *frame, const struct stat_section *section,
                          const struct lead *lead, struct buf *heading, struct buf *out)
{
    const struct choice choice = { IN_SUMMARY, 0 };

    buf_printf(heading, "# %s SUMMARY\n%s", section->title, lead->heading.data);
    write_headings(heading, section, choice);
    end_line(heading);
    buf_puts(out, lead->row.data);
    write_values(out, frame, SUBJECT_NODE, section, choice);
    end_line(out);
}

static void write_detail(const struct frame *frame, const struct stat_section *section,
                         const struct lead *lead, struct buf *heading, struct buf *out)
{
    const bool is_full = text_equal(frame->display.style, "verbose");
    const struct choice choice = { is_full ? IN_DETAIL | IN_FULL_DETAIL : IN_DETAIL, 0 };
    struct stat_rows rows = { 0 };
    struct strings names = { 0 };
    int width = (int)strlen(section->device);

    stat_find_rows(frame, section, &rows);
    vec_each (row, &rows) {
        struct buf name = { 0 };

        text_escape(&name, row->name.text);
        width = (int)max64(width, (int64_t)name.length);
        *vec_push(&names) = buf_take(&name);
    }
    buf_printf(heading, "# %s STATISTICS\n%s%-*s ", section->title, lead->heading.data, width,
               section->device);
    write_headings(heading, section, choice);
    end_line(heading);
    for (size_t i = 0; i < rows.count && i < names.count; i++) {
        const int subject = rows.items[i].subject;

        buf_printf(out, "%s%-*s ", lead->row.data, width, names.items[i]);
        write_values(out, frame, subject, section, choice);
        if (subject >= 0 && frame_gpu_is_shared(frame, subject))
            buf_puts(out, "shared");
        end_line(out);
    }
    strings_free(&names);
    vec_free(&rows);
}

/* One block keeps its heading above all the rows. Several make a record, with headings of its own.
 */
static void write_blocks(const struct frame *frame, const struct lead *lead, struct buf *heading,
                         struct buf *out)
{
    const char *shown = frame->display.shown;
    const int64_t end_ms = frame_span(frame).to_ms;
    int count = 0;

    for (const struct stat_section *section = stat_sections; section->letter; section++)
        count += stat_has_summary(shown, section) + stat_has_detail(shown, section);
    if (count > 1)
        buf_printf(out, "\n### RECORD %" PRId64 " >>> %s <<< (%.3f) (%s) ###\n",
                   frame->sequence + 1, frame->node, (double)end_ms / SECOND_MS,
                   clock_time_label(end_ms / SECOND_MS, "%F %T %Z").text);
    for (const struct stat_section *section = stat_sections; section->letter; section++) {
        if (stat_has_summary(shown, section)) {
            buf_puts(out, count > 1 ? "\n" : "");
            write_summary(frame, section, lead, count > 1 ? out : heading, out);
        }
        if (stat_has_detail(shown, section)) {
            buf_puts(out, count > 1 ? "\n" : "");
            write_detail(frame, section, lead, count > 1 ? out : heading, out);
        }
    }
}

void stat_write_text(const struct frame *frame, struct buf *heading, struct buf *out)
{
    struct lead lead = lead_of(frame);
    bool is_brief = !text_equal(frame->display.style, "verbose");

    for (const struct stat_section *section = stat_sections; section->letter; section++)
        is_brief &= !stat_has_detail(frame->display.shown, section);
    if (is_brief)
        write_brief(frame, &lead, heading, out);
    else
        write_blocks(frame, &lead, heading, out);
    buf_free(&lead.row);
    buf_free(&lead.heading);
}
