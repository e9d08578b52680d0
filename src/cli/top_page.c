/* The stack of menus and pages in `sweat top`. A page is what a command prints, so that it cannot
 * differ from the command, and can be abandoned at any moment. */
#include "base/number.h"
#include "base/text.h"
#include "cli/top.h"

#define RELOAD_MIN_MS (10 * SECOND_MS)
#define PREVIEW_AFTER_MS SECOND_MS
#define HELP_TITLE "Help"

static const char help[] =
    "\033[1mEverywhere\033[0m\n"
    "  Left Right Tab 1-6   another tab        Up Down PgUp PgDn Home End   move\n"
    "  Enter   open         Esc   go back      r   ask again                q   quit\n"
    "\033[1mJobs\033[0m\n"
    "  Enter   the job's report; if it is pending, why it waits\n"
    "  /       filter by id, name, user, account, partition or state; Esc clears\n"
    "  s, i    choose the order; invert it     u   only your jobs, or all\n"
    "  v       running, pending, or all of the last 24 hours\n"
    "  NOW is the state of most of its GPUs. UTIL, OVER TIME and LOST GPU-hours are\n"
    "  from its start on.\n"
    "\033[1mNodes\033[0m\n"
    "  Down    enter the map; Esc leaves it    z   hide the names, to see more\n"
    "  /       filter by name, partition, GPU type or state\n"
    "\033[1mWhy\033[0m\n"
    "  w       on a job's page: add what scontrol shows, or leave it out\n"
    "\033[1mThe states of a GPU\033[0m\n"
    "  \033[32m# working\033[0m                               \033[36m> startup\033[0m    before "
    "its first work\n"
    "  \033[33ml light\033[0m     steadily underused          z suspended  its job is\n"
    "  \033[33ms starved\033[0m   waits for input             - free       not allocated\n"
    "  \033[1;33m. idle\033[0m      held, and does nothing      \033[1;31mX down\033[0m       or "
    "drained, or lost\n"
    "  \033[1;31mH hung\033[0m      busy, and gets nowhere      ? unknown    no data, or old "
    "data\n";

struct top_layer *top_layer(struct top *top)
{
    return top->layer_count ? &top->layers[top->layer_count - 1] : NULL;
}

/* No path of menus is as deep as the stack. */
struct top_layer *top_layer_push(struct top *top, const struct top_view *view, const char *title)
{
    if (top->layer_count == TOP_MAX_LAYERS)
        abort();
    top->layers[top->layer_count++] = (struct top_layer){ view, xstrdup(title), .width = 0 };
    return top_layer(top);
}

static void drop_items(struct top_layer *layer, size_t kept)
{
    for (; layer->items.count > kept; layer->items.count--) {
        free(vec_last(&layer->items)->label);
        free(vec_last(&layer->items)->note);
        free(vec_last(&layer->items)->value);
    }
}

void top_layer_pop(struct top *top)
{
    struct top_layer *layer = &top->layers[--top->layer_count];

    top_child_free(&layer->child);
    drop_items(layer, 0);
    free(layer->title);
    strings_free(&layer->command);
    buf_free(&layer->remark);
    vec_free(&layer->items);
    vec_free(&layer->text);
    vec_free(&layer->rows);
}

void top_layer_set_command(const struct top *top, struct top_layer *layer, const char *words,
                           const char *operand)
{
    static const char *const passed[] = { "hub", "token-file", "fingerprint", "config" };

    strings_add(&layer->command, "sweat");
    strings_split(&layer->command, words, " ");
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        const char *value = options_get(top->options, passed[i]);

        if (value)
            *vec_push(&layer->command) = xasprintf("--%s=%s", passed[i], value);
    }
    if (operand) {
        strings_add(&layer->command, "--");
        strings_add(&layer->command, operand);
    }
}

/* Takes a sequence that sets bold or a colour. Any other is left to be spelled out. */
static bool skip_look(const char **cursor, attr_t *look)
{
    const char *at = *cursor;
    attr_t changed = *look;

    if (!text_skip(&at, "\033["))
        return false;
    do {
        int64_t code = 0;

        number_scan(&at, &code);
        if (code == 0)
            changed = A_NORMAL;
        else if (code == 1)
            changed |= A_BOLD;
        else if (code >= 30 && code <= 37)
            changed = (changed & ~A_COLOR) | top_colour((int)code - 30);
    } while (text_skip(&at, ";"));
    if (!text_skip(&at, "m"))
        return false;
    *cursor = at;
    *look = changed;
    return true;
}

static void add_text(struct top_glyphs *glyphs, const char *text, attr_t look)
{
    while (*text) {
        if (text_skip(&text, "\n")) {
            *vec_push(glyphs) = (struct top_glyph){ L'\n', look };
        } else if (text_skip(&text, "\t")) {
            top_glyphs_add(glyphs, " ", look);
        } else if (!skip_look(&text, &look)) {
            char *part = xstrndup(text, 1 + strcspn(text + 1, "\n\t\033"));

            top_glyphs_add(glyphs, part, look);
            text += strlen(part);
            free(part);
        }
    }
}

/* Messages come first, since they may say that the rest is old. */
static void take_text(struct top_layer *page)
{
    const struct top_child *child = &page->child;

    page->text.count = page->rows.count = 0;
    add_text(&page->text, buf_text(&child->messages),
             A_BOLD | top_colour(child->failed ? COLOR_RED : COLOR_YELLOW));
    add_text(&page->text, buf_text(&child->output), A_NORMAL);
}

static void take_output(struct top_layer *layer)
{
    const struct top_child *child = &layer->child;

    layer->as_of_s = layer->started_s;
    layer->took_ms = clock_steady_ms() - layer->started_ms;
    if (layer->fill) {
        drop_items(layer, layer->fixed_count);
        buf_truncate(&layer->remark, 0);
        for (const char *line = buf_text(&child->messages); *line; line = text_next_line(line))
            buf_printf(&layer->remark, "%.*s  ", (int)strcspn(line, "\n"), line);
        layer->fill(layer);
    } else {
        take_text(layer);
    }
}

void top_layer_run(struct top_layer *layer)
{
    if (!layer->command.count)
        return;
    layer->started_ms = clock_steady_ms();
    layer->started_s = clock_now_ms() / SECOND_MS;
    layer->run_width = COLS;
    if (!top_child_start(&layer->child, &layer->command, layer->fill ? 0 : COLS))
        take_output(layer);
}

/* However slow a page is, it leaves the hub alone for most of the time. */
static int64_t reload_ms(const struct top *top, const struct top_layer *page)
{
    return max64(max64(top->interval_ms, RELOAD_MIN_MS),
                 max64(min64(10 * page->took_ms, MINUTE_MS), 4 * page->took_ms));
}

/* Without the hub a command asks Slurm, which is done only when the user says so. */
void top_layer_tend(struct top *top)
{
    const bool has_hub = top->news.status && !top_is_old(top);
    struct top_layer *layer = top_layer(top);

    if (!layer)
        return;
    if (top_child_follow(&layer->child)) {
        take_output(layer);
        layer->is_from_hub = has_hub;
    } else if (layer->child.pid && !layer->fill && !layer->as_of_s &&
               clock_steady_ms() - layer->started_ms >= PREVIEW_AFTER_MS) {
        /* What a slow command has printed so far is better than an empty page. */
        take_text(layer);
    }
    if (layer->view == &top_page_view && !layer->child.pid && has_hub &&
        (layer->run_width != COLS ||
         clock_steady_ms() - layer->started_ms >= reload_ms(top, layer)))
        top_layer_run(layer);
}

void top_page_open(struct top *top, const char *words, const char *operand)
{
    char *title = xasprintf("sweat %s %s", words, operand ? operand : "");
    struct top_layer *page = top_layer_push(top, &top_page_view, title);

    top_layer_set_command(top, page, words, operand);
    top_layer_run(page);
    free(title);
}

void top_page_open_help(struct top *top)
{
    if (top->layer_count && text_equal(top_layer(top)->title, HELP_TITLE))
        top_layer_pop(top);
    else
        add_text(&top_layer_push(top, &top_page_view, HELP_TITLE)->text, help, A_NORMAL);
}

static void break_rows(struct top_layer *page)
{
    if (page->rows.count && page->width == COLS)
        return;
    page->rows.count = 0;
    page->width = COLS;
    for (size_t at = 0; at < page->text.count;) {
        *vec_push(&page->rows) = at;
        at += top_glyphs_break(page->text.items + at, page->text.count - at, COLS);
    }
}

static bool is_old(const struct top *top, const struct top_layer *page)
{
    const int64_t age_ms = clock_now_ms() - page->as_of_s * SECOND_MS;

    return page->as_of_s && ((page->is_from_hub && top_is_old(top)) ||
                             age_ms > 2 * (reload_ms(top, page) + page->took_ms));
}

static void draw_title(const struct top *top, const struct top_layer *page, int y, int rows)
{
    const attr_t look = top_colour(is_old(top, page) ? COLOR_RED : COLOR_GREEN) | A_REVERSE;
    const int count = (int)page->rows.count;
    struct buf right = { 0 };
    int width;

    if (count > rows)
        buf_printf(&right, " %d-%d/%d ", page->cursor.at + 1, page->cursor.at + rows, count);
    if (page->as_of_s)
        buf_printf(&right, " %s%s ago", is_old(top, page) ? "OLD DATA, from " : "",
                   clock_duration_label(max64(clock_now_ms() / SECOND_MS - page->as_of_s, 0)).text);
    width = (int)min64((int64_t)right.length, COLS);
    top_cell(y, 0, COLS - width, look, page->title);
    top_cell(y, COLS - width, width, look, buf_text(&right));
    buf_free(&right);
}

static int rows_for_text(struct top_area area)
{
    return (int)max64(area.rows - 1, 1);
}

/* The cursor is the first row that is shown. */
static int count_places(struct top_layer *page, int rows)
{
    break_rows(page);
    return (int)max64((int64_t)page->rows.count - rows + 1, 1);
}

static void draw(struct top *top, struct top_area area)
{
    struct top_layer *page = top_layer(top);
    const int rows = rows_for_text(area);
    const int y = area.y + area.rows - rows;

    top_cursor_settle(&page->cursor, count_places(page, rows), 1);
    if (area.rows > 1)
        draw_title(top, page, area.y, rows);
    if (!page->text.count)
        top_print(y, 0, A_NORMAL,
                  page->child.pid ? "Asking... (Esc gives up)" : "It printed nothing.");
    for (size_t row = 0, at = page->cursor.at; row < (size_t)rows && at < page->rows.count;
         row++, at++) {
        const size_t start = page->rows.items[at];
        const size_t end = at + 1 < page->rows.count ? page->rows.items[at + 1] : page->text.count;

        top_glyphs_draw(y + (int)row, 0, page->text.items + start, end - start);
    }
}

static bool is_why(const struct top_layer *page)
{
    return page->command.count > 2 && text_equal(page->command.items[1], "why");
}

static void switch_raw(struct top *top, const struct top_layer *page)
{
    const bool was_raw = text_equal(page->command.items[2], "--raw");
    char *job = xstrdup(*vec_last(&page->command));

    top_layer_pop(top);
    top_page_open(top, was_raw ? "why" : "why --raw", job);
    free(job);
}

static bool take_key(struct top *top, int key)
{
    struct top_layer *page = top_layer(top);
    const int rows = rows_for_text(top->area);

    if (key != 'w' || !is_why(page))
        return top_cursor_move(&page->cursor, key, count_places(page, rows), rows);
    switch_raw(top, page);
    return true;
}

const char *top_page_keys(const struct top_layer *page)
{
    return is_why(page) ? "Up/Down:Scroll Esc:Back r:Reload w:scontrol" : top_page_view.keys;
}

const struct top_view top_page_view = { draw, take_key, "Up/Down:Scroll Esc:Back r:Reload" };
