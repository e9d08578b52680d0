#include "cli/cluster_print.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"
#include "report/print.h"

#define GAP 2
#define RESERVATIONS_SHOWN 5
#define GIB (1024.0 * 1024 * 1024)

/* What is wanted most comes first. */
static const struct {
    const char *key, *heading;
    bool is_optional;
} classes[] = {
    { "available", "Idle (available)", false },
    { "running", "Running", false },
    { "reserved", "Reserved", true },
    { "stranded", "Stranded", true },
    { "down", "Down", false },
    { "total", "Total", false },
};

/* A column of the table: its heading, and then a text for each row. */
struct strip {
    struct strings texts;
    int64_t from_s; /* of its band */
};

struct strips {
    VEC_MEMBERS(struct strip);
};

void cluster_write_gpu_memory(struct buf *out, const json_t *item)
{
    const double least = round(json_number_at(item, "gpu_memory") / GIB);
    const double most = round(json_number_at(item, "gpu_memory_max") / GIB);

    if (most > least)
        buf_printf(out, "%.0f-%.0f GiB", least, most);
    else if (!isnan(least))
        buf_printf(out, "%.0f GiB", least);
}

static char *band_heading(int64_t from_s, const json_t *band)
{
    const struct label from = from_s ? clock_duration_label(from_s) : (struct label){ "0" };
    const int64_t to_s = json_int_at(band, "time_limit");

    if (json_is_null(json_at(band, "time_limit")))
        return from_s ? xasprintf(">%s", from.text) : xstrdup("any time");
    return to_s ? xasprintf("%s-%s", from.text, clock_duration_label(to_s).text)
                : xstrdup("unknown");
}

static char *type_label(const json_t *type)
{
    struct buf label = { 0 };

    buf_puts(&label, "  ");
    text_escape(&label, json_text_at(type, "name"));
    if (json_int_at(type, "gpu_memory")) {
        buf_puts(&label, " (");
        cluster_write_gpu_memory(&label, type);
        buf_putc(&label, ')');
    }
    return buf_take(&label);
}

static bool has_any(const json_t *cells, const char *key)
{
    for (size_t i = 0; i < json_array_size(cells); i++) {
        if (json_int_at(json_array_get(cells, i), key))
            return true;
    }
    return false;
}

/* Takes over the label. A dash is for nodes that take no job of that length. */
static void add_row(struct strips *strips, const json_t *answer, char *label, const json_t *cells,
                    const char *key)
{
    const bool is_memory = text_equal(json_text_at(answer, "unit"), "memory");

    *vec_push(&strips->items[0].texts) = label;
    for (size_t i = 1; i < strips->count; i++) {
        const json_t *cell = json_array_get(cells, i - 1);
        const int64_t amount = json_int_at(cell, key);

        *vec_push(&strips->items[i].texts) =
            !json_int_at(cell, "total") ? xstrdup("-")
                                        : xasprintf("%" PRId64, is_memory ? amount >> 30 : amount);
    }
}

static void fill(struct strips *strips, const json_t *answer)
{
    const json_t *bands = json_at(answer, "bands");
    const json_t *item;
    size_t i;

    strings_add(&vec_push(strips)->texts, "");
    json_array_foreach (bands, i, item) {
        struct strip *strip = vec_push(strips);

        strip->from_s = json_int_at(item, "from");
        *vec_push(&strip->texts) = band_heading(strip->from_s, item);
    }
    for (size_t class = 0; class < COUNT_OF(classes); class ++) {
        const char *key = classes[class].key;

        if (classes[class].is_optional && !has_any(bands, key))
            continue;
        add_row(strips, answer, xstrdup(classes[class].heading), bands, key);
        json_array_foreach (json_at(answer, "types"), i, item) {
            if (has_any(json_at(item, "bands"), key))
                add_row(strips, answer, type_label(item), json_at(item, "bands"), key);
        }
    }
}

static size_t width_of(const struct strip *strip)
{
    int64_t width = 0;

    vec_each (text, &strip->texts)
        width = max64(width, (int64_t)strlen(*text));
    return (size_t)width;
}

/* Where the bands end that fit beside the labels, from the first on. There is always one. */
static size_t fitting_end(const struct strips *strips, size_t first)
{
    size_t width = width_of(&strips->items[0]) + GAP + width_of(&strips->items[first]);
    size_t end = first + 1;

    for (; end < strips->count; end++) {
        width += GAP + width_of(&strips->items[end]);
        if (width > table_terminal_width())
            break;
    }
    return end;
}

static bool says_the_same(const struct strip *a, const struct strip *b)
{
    for (size_t row = 1; row < a->texts.count; row++) {
        if (!text_equal(a->texts.items[row], b->texts.items[row]))
            return false;
    }
    return true;
}

static void join_equal_bands(struct strips *strips, const json_t *bands)
{
    size_t last = 1;

    for (size_t i = 2; i < strips->count; i++) {
        struct strip *kept = &strips->items[last];

        if (!says_the_same(kept, &strips->items[i])) {
            strips->items[++last] = strips->items[i];
            continue;
        }
        free(kept->texts.items[0]);
        kept->texts.items[0] = band_heading(kept->from_s, json_array_get(bands, i - 1));
        strings_free(&strips->items[i].texts);
    }
    strips->count = last + 1;
}

static void print_strips(const struct strips *strips, size_t first, size_t end)
{
    const struct strip *labels = &strips->items[0];

    putchar('\n');
    for (size_t row = 0; row < labels->texts.count; row++) {
        const bool is_bold = *labels->texts.items[row] != ' ' && table_wants_colour();

        printf("%s%-*s", is_bold ? "\033[1m" : "", (int)width_of(labels), labels->texts.items[row]);
        for (size_t i = first; i < end; i++)
            printf("%*s", (int)(GAP + width_of(&strips->items[i])),
                   strips->items[i].texts.items[row]);
        puts(is_bold ? "\033[0m" : "");
    }
}

/* Where the terminal is too narrow, like bands are joined, and the rest go on in another table. */
static void print_table(const json_t *answer)
{
    struct strips strips = { 0 };

    fill(&strips, answer);
    if (fitting_end(&strips, 1) < strips.count)
        join_equal_bands(&strips, json_at(answer, "bands"));
    for (size_t first = 1; first < strips.count; first = fitting_end(&strips, first))
        print_strips(&strips, first, fitting_end(&strips, first));
    vec_each (strip, &strips)
        strings_free(&strip->texts);
    vec_free(&strips);
}

static void print_title(const json_t *answer)
{
    static const char *const parts[] = { "CPU nodes", "large-memory nodes", "GPU nodes", "nodes" };
    static const char *const jobs[] = { "", " for whole-node jobs", " for jobs that share nodes" };
    static const char *const units[] = { "", "Cores of ", "GPUs of ", "GiB of memory of " };
    const int part = text_list_position("cpu,largemem,gpu", json_text_at(answer, "part"));
    const int kind = text_list_position("all,whole,shared", json_text_at(answer, "jobs"));
    const int unit = text_list_position("nodes,cores,gpus,memory", json_text_at(answer, "unit"));
    const char *nodes = parts[part < 0 ? COUNT_OF(parts) - 1 : (size_t)part];
    char *title;

    if (!json_array_size(json_at(answer, "bands")))
        title = xasprintf("These partitions have no %s%s.", nodes, jobs[max64(kind, 0)]);
    else if (text_equal(json_text_at(answer, "unit"), "gpus"))
        title = xasprintf("GPUs%s, by the job's time limit", jobs[max64(kind, 0)]);
    else
        title = xasprintf("%s%s%s, by the job's time limit", units[max64(unit, 0)], nodes,
                          jobs[max64(kind, 0)]);
    *title = (char)toupper((unsigned char)*title);
    print_line("%s", title);
    free(title);
}

static void print_reservation(const json_t *item)
{
    const int64_t count = json_int_at(item, "node_count");
    struct buf text = { 0 };

    buf_printf(&text, "%s %s has %" PRId64 " of these nodes ",
               json_is_true(json_at(item, "maintenance")) ? "Maintenance" : "Reservation",
               json_text_at(item, "name"), count);
    if (!json_is_true(json_at(item, "active")))
        buf_printf(&text, "from %s ", clock_time_label(json_int_at(item, "start"), "%F %R").text);
    buf_printf(
        &text, "until %s.%s", clock_time_label(json_int_at(item, "end"), "%F %R %Z").text,
        json_is_true(json_at(item, "active")) ? "" : " Jobs that end before it starts still fit.");
    print_detail("Note", text.data);
    buf_free(&text);
}

static void print_remarks(const json_t *answer)
{
    const json_t *reservations = json_at(answer, "reservations");
    const size_t count = json_array_size(reservations);
    struct buf text = { 0 };
    const json_t *note;
    size_t i;

    if (text_list_has("gpu,all", json_text_at(answer, "part")) &&
        json_object_size(json_at(answer, "in_use"))) {
        buf_puts(&text, "Of the GPUs that jobs hold: ");
        print_counts(&text, json_at(answer, "in_use"));
        buf_putc(&text, '.');
    }
    if (text.length || count || json_array_size(json_at(answer, "notes")))
        putchar('\n');
    print_detail("In use", buf_text(&text));
    for (i = 0; i < count && i < RESERVATIONS_SHOWN; i++)
        print_reservation(json_array_get(reservations, i));
    if (count > RESERVATIONS_SHOWN)
        print_line("  Note   --json lists %zu more.", count - RESERVATIONS_SHOWN);
    json_array_foreach (json_at(answer, "notes"), i, note)
        print_detail("Note", json_is_string(note) ? json_string_value(note) : "");
    buf_free(&text);
}

void cluster_print(const json_t *answer)
{
    print_title(answer);
    if (json_array_size(json_at(answer, "bands")))
        print_table(answer);
    print_remarks(answer);
}
