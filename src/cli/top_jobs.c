/* The jobs of `sweat top`. The hub filters and sorts them, and sends only the first few screens. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/top.h"
#include "client/http.h"
#include "report/timeline.h"

#define FIRST_LIMIT 300
#define NAME_MIN_WIDTH 12

static const struct sort {
    const char *key, *label, *note;
    bool is_reversed; /* from the hub's order, so that what matters comes first */
} sorts[] = {
    { "lost", "Lost hours", "most first", false },
    { "now", "State now", "hung, idle and starved first", false },
    { "util", "Utilisation", "lowest first", false },
    { "gpus", "GPUs", "most first", true },
    { "elapsed", "Time", "longest first", true },
    { "id", "Job id", "", false },
    { "user", "User", "", false },
    { "name", "Name", "", false },
    { "account", "Account", "", false },
    { "partition", "Partition", "", false },
};

static const struct scope {
    const char *states, *label, *noun;
} scopes[] = {
    { "running,suspended,pending", "Running and pending", "in the queue" },
    { "running", "Running", "running" },
    { "pending", "Pending", "pending" },
    { NULL, "All of the last 24 h", "in the last 24 h" },
};

enum field {
    ID,
    USER,
    ACCOUNT,
    PARTITION,
    NAME,
    GPUS,
    TIME,
    NOW,
    UTIL,
    COURSE,
    LOST,
    VERDICT,
    NODES,
    FIELD_COUNT
};

static const struct job_column {
    const char *heading, *key;
    const char *sort;
    int most;  /* columns */
    int spare; /* where the terminal is too narrow, the highest go first */
    bool is_right;
} columns[FIELD_COUNT] = {
    [ID] = { "JOB", "id", "id", 18, 0, false },
    [USER] = { "USER", "user", "user", 12, 4, false },
    [ACCOUNT] = { "ACCOUNT", "account", "account", 14, 9, false },
    [PARTITION] = { "PARTITION", "partition", "partition", 14, 10, false },
    [NAME] = { "NAME", "name", "name", 40, 1, false },
    [GPUS] = { "GPUS", "gpu_count", "gpus", 7, 5, true },
    [TIME] = { "TIME", "elapsed", "elapsed", 8, 6, true },
    [NOW] = { "NOW", "state_now", "now", 13, 0, false },
    [UTIL] = { "UTIL", "util_mean", "util", 5, 3, true },
    [COURSE] = { "OVER TIME", "util_timeline", "", TIMELINE_BUCKETS, 2, false },
    [LOST] = { "LOST", "lost_seconds", "lost", 10, 0, true },
    [VERDICT] = { "VERDICT", "verdict", "", 9, 7, false },
    [NODES] = { "NODES", "nodes", "", 24, 8, false },
};

void top_jobs_start(struct top_jobs *jobs, const char *users)
{
    *jobs = (struct top_jobs){ .users = xstrdup(users),
                               .filter = xstrdup(""),
                               .limit = FIRST_LIMIT,
                               .followed = xstrdup("") };
}

static void add_parameter(struct buf *path, const char *name, const char *value)
{
    if (!value || !*value)
        return;
    buf_printf(path, "&%s=", name);
    http_escape(path, value);
}

void top_jobs_write_path(const struct top *top, struct buf *path)
{
    const struct top_jobs *jobs = &top->jobs;

    buf_puts(path, "jobs?expand=true&timeline=true");
    add_parameter(path, "state", scopes[jobs->scope].states);
    add_parameter(path, "user", jobs->users);
    add_parameter(path, "search", jobs->filter + strspn(jobs->filter, " "));
    add_parameter(path, "sort", sorts[jobs->sort].key);
    add_parameter(path, "reverse",
                  sorts[jobs->sort].is_reversed != jobs->is_reversed ? "true" : NULL);
}

static const json_t *items_of(const struct top *top)
{
    return json_at(top_list(top, "jobs"), "items");
}

/* The list may still be the answer to an earlier question. */
static bool is_as_asked(const struct top *top)
{
    return top->news.path && text_equal(top->news.path, buf_text(&top->path));
}

void top_jobs_take_news(struct top *top)
{
    const json_t *item;
    size_t i;

    json_array_foreach (items_of(top), i, item) {
        if (*top->jobs.followed && text_equal(json_text_at(item, "run"), top->jobs.followed))
            top->jobs.cursor.at = (int)i;
    }
}

static bool is_pending(const json_t *item)
{
    return text_equal(json_text_at(item, "state"), "PENDING");
}

/* The whole run, squeezed if it has more steps than there is room for. */
static void write_course(struct buf *cell, const json_t *steps, size_t width)
{
    const size_t count = json_array_size(steps);
    const size_t bars = count < width ? count : width;
    json_t *means = json_array();

    for (size_t bar = 0; bar < bars; bar++) {
        double sum = 0;
        int known = 0;

        for (size_t i = bar * count / bars; i < (bar + 1) * count / bars; i++) {
            sum += json_number_value(json_array_get(steps, i));
            known += json_is_number(json_array_get(steps, i));
        }
        json_array_append_new(means, json_measure(known ? sum / known : NAN));
    }
    timeline_draw_trace(cell, means);
    json_decref(means);
}

static void write_now(struct buf *cell, const struct top *top, const json_t *item)
{
    const bool is_old = top_is_old(top) || json_is_true(json_at(top->news.list, "scheduler.stale"));

    if (is_old && !json_int_at(item, "end")) {
        buf_puts(cell, "?");
    } else if (*json_text_at(item, "state_now")) {
        buf_puts(cell, json_text_at(item, "state_now"));
    } else {
        for (const char *at = json_text_at(item, "state"); *at; at++)
            buf_putc(cell, (char)tolower((unsigned char)*at));
    }
}

static void write_field(struct buf *cell, const struct top *top, const json_t *item,
                        enum field field, int width)
{
    const char *key = columns[field].key;
    const double number = json_number_at(item, key);
    const char *verdict = json_text_at(item, "verdict");

    buf_truncate(cell, 0);
    if (field == NOW)
        write_now(cell, top, item);
    else if (field == COURSE)
        write_course(cell, json_at(item, key), width);
    else if (field == LOST && *verdict && !text_equal(verdict, "unknown"))
        buf_printf(cell, "%.1fh", number / 3600);
    else if (field == TIME && !isnan(number))
        buf_puts(cell, clock_duration_label(json_int_at(item, key)).text);
    else if (field == UTIL)
        buf_puts(cell, units_label(number, "%").text);
    else if (field == GPUS)
        buf_printf(cell, "%" PRId64, json_int_at(item, key));
    else
        buf_puts(cell, *json_text_at(item, key) ? json_text_at(item, key) : "-");
}

static int total_of(const int *widths)
{
    int total = -1;

    for (int field = 0; field < FIELD_COUNT; field++)
        total += widths[field] ? widths[field] + 1 : 0;
    return total;
}

/* By the first screens, so that the columns stand still, and by the rows on this one. */
static void measure(const struct top *top, int rows, int *wanted)
{
    const json_t *items = items_of(top);
    const size_t first = top->jobs.cursor.first;
    struct buf cell = { 0 };

    for (int field = 0; field < FIELD_COUNT; field++) {
        wanted[field] = field == COURSE
                            ? TIMELINE_BUCKETS
                            : (int)strlen(columns[field].heading) +
                                  text_equal(columns[field].sort, sorts[top->jobs.sort].key);
        for (size_t i = 0; field != COURSE && i < json_array_size(items); i++) {
            if (i >= FIRST_LIMIT && (i < first || i >= first + rows))
                continue;
            write_field(&cell, top, json_array_get(items, i), field, 0);
            wanted[field] =
                (int)max64(wanted[field], min64(top_width(buf_text(&cell)), columns[field].most));
        }
    }
    buf_free(&cell);
}

/* A column that is left out gets 0. The one that sorts always stays. */
static void fit(const struct top *top, int rows, int *widths)
{
    int wanted[FIELD_COUNT];

    measure(top, rows, wanted);
    memcpy(widths, wanted, sizeof(wanted));
    widths[NAME] = (int)min64(widths[NAME], NAME_MIN_WIDTH);
    widths[COURSE] = COLS >= 120 ? TIMELINE_BUCKETS / 2 : 10;
    for (int spare = FIELD_COUNT; spare > 0; spare--) {
        for (int field = 0; field < FIELD_COUNT && total_of(widths) >= COLS; field++) {
            if (columns[field].spare == spare &&
                !text_equal(columns[field].sort, sorts[top->jobs.sort].key))
                widths[field] = 0;
        }
    }
    for (int turn = 0; turn < 2 * columns[NAME].most && total_of(widths) < COLS - 1; turn++) {
        const enum field field = turn % 2 ? COURSE : NAME;

        widths[field] += widths[field] && widths[field] < wanted[field];
    }
}

static void draw_headings(const struct top *top, int y, const int *widths)
{
    const attr_t look = top_colour(COLOR_GREEN) | A_REVERSE;
    int x = 1;

    top_cell(y, 0, COLS, look, "");
    for (int field = 0; field < FIELD_COUNT; field++) {
        const bool sorts_it = text_equal(columns[field].sort, sorts[top->jobs.sort].key);
        char heading[32];

        snprintf(heading, sizeof(heading), "%s%s", columns[field].heading, sorts_it ? "*" : "");
        top_cell(y, x, columns[field].is_right ? -widths[field] : widths[field],
                 sorts_it ? top_colour(COLOR_CYAN) | A_REVERSE | A_BOLD : look, heading);
        x += widths[field] ? widths[field] + 1 : 0;
    }
}

static void draw_row(const struct top *top, int y, const int *widths, const json_t *item,
                     bool is_chosen)
{
    const attr_t base = is_chosen         ? top_colour(COLOR_CYAN) | A_REVERSE
                        : top_is_old(top) ? A_DIM
                                          : A_NORMAL;
    struct buf cell = { 0 };
    int x = 1;

    top_cell(y, 0, COLS, base, is_chosen ? ">" : "");
    for (int field = 0; field < FIELD_COUNT; field++) {
        attr_t look = base;

        if (!widths[field])
            continue;
        /* What has not started has nothing to show from here on. */
        if (field > NOW && is_pending(item)) {
            top_print(y, x, base ? base : A_DIM, "%s", json_text_at(item, "reason"));
            break;
        }
        write_field(&cell, top, item, field, widths[field]);
        if (!base && (field == NOW || field == VERDICT))
            look = top_state_look(buf_text(&cell));
        else if (!base && field == COURSE)
            look = top_colour(COLOR_BLUE);
        top_cell(y, x, columns[field].is_right ? -widths[field] : widths[field], look,
                 buf_text(&cell));
        x += widths[field] + 1;
    }
    buf_free(&cell);
}

static void draw_summary(const struct top *top, int y)
{
    const struct top_jobs *jobs = &top->jobs;
    const int64_t total = json_int_at(top->news.list, "total");
    int x = 0;

    if (!is_as_asked(top)) {
        top_print(y, 0, A_BOLD, "Asking the hub to sort and filter...");
        return;
    }
    if (total)
        x = top_print(y, x, A_NORMAL, "%d of %" PRId64 " ", jobs->cursor.at + 1, total);
    else
        x = top_print(y, x, A_NORMAL, "No jobs ");
    x = top_print(y, x, A_NORMAL, "%s", scopes[jobs->scope].noun);
    if (*jobs->users)
        x = top_print(y, x, A_BOLD, " of %s", jobs->users);
    if (*jobs->filter)
        x = top_print(y, x, A_BOLD, " with '%s'", jobs->filter);
    if (text_equal(json_text_at(top->news.status, "caller.role"), "user"))
        x = top_print(y, x, A_NORMAL, " that you may see");
    if (jobs->is_reversed)
        top_print(y, x, A_NORMAL, ", in reverse");
}

static int rows_for_jobs(struct top_area area)
{
    return (int)max64(area.rows - 2, 1);
}

static void draw(struct top *top, struct top_area area)
{
    const json_t *items = items_of(top);
    struct top_cursor *cursor = &top->jobs.cursor;
    const int count = (int)json_array_size(items);
    const int rows = rows_for_jobs(area);
    int widths[FIELD_COUNT];

    if (!items) {
        top_draw_no_list(top, area);
        return;
    }
    top_cursor_settle(cursor, count, rows);
    fit(top, rows, widths);
    if (area.rows > 1)
        draw_headings(top, area.y, widths);
    for (int row = 0, at = cursor->first; row < rows && at < count; row++, at++)
        draw_row(top, area.y + (area.rows > 1) + row, widths, json_array_get(items, at),
                 at == cursor->at);
    if (area.rows > 2)
        draw_summary(top, area.y + area.rows - 1);
}

static void ask_anew(struct top *top)
{
    top->jobs.cursor = (struct top_cursor){ 0 };
    top->jobs.limit = FIRST_LIMIT;
    xreplace(&top->jobs.followed, "");
    top_ask(top);
}

static void take_filter(struct top *top, const char *filter)
{
    if (text_equal(filter, top->jobs.filter))
        return;
    xreplace(&top->jobs.filter, filter);
    ask_anew(top);
}

static void take_sort(struct top *top, const char *value)
{
    (void)value;
    top->jobs.sort = top_layer(top)->cursor.at;
    top->jobs.is_reversed = false;
    top_layer_pop(top);
    ask_anew(top);
}

static void take_scope(struct top *top, const char *value)
{
    (void)value;
    top->jobs.scope = top_layer(top)->cursor.at;
    top_layer_pop(top);
    ask_anew(top);
}

static void open_job(struct top *top, const json_t *item)
{
    /* The run, since an id may have been used again. */
    if (item && is_pending(item))
        top_open_why(top, json_text_at(item, "id"));
    else if (item)
        top_page_open(top, "job", json_text_at(item, "run"));
}

static bool move_cursor(struct top *top, int key)
{
    struct top_jobs *jobs = &top->jobs;
    const json_t *items = items_of(top);
    const int count = (int)json_array_size(items);

    if (!top_cursor_move(&jobs->cursor, key, count, rows_for_jobs(top->area)))
        return false;
    xreplace(&jobs->followed,
             jobs->cursor.at ? json_text_at(json_array_get(items, jobs->cursor.at), "run") : "");
    if (count >= (int)jobs->limit && jobs->cursor.at >= count - FIRST_LIMIT / 3) {
        jobs->limit *= 2;
        top_ask(top);
    } else if (jobs->limit > FIRST_LIMIT && !jobs->cursor.at) {
        ask_anew(top);
    }
    return true;
}

static void open_menu(struct top *top, int key)
{
    struct top_layer *menu =
        top_menu_open(top, key == 's' ? "Sort the jobs by" : "Show which jobs?");

    for (size_t i = 0; key == 's' && i < COUNT_OF(sorts); i++)
        top_menu_add(menu, sorts[i].label, sorts[i].note, "", take_sort);
    for (size_t i = 0; key != 's' && i < COUNT_OF(scopes); i++)
        top_menu_add(menu, scopes[i].label, "", "", take_scope);
    menu->cursor.at = (int)(key == 's' ? top->jobs.sort : top->jobs.scope);
}

static void take_users(struct top *top, const char *users)
{
    xreplace(&top->jobs.users, users);
    ask_anew(top);
}

static bool take_key(struct top *top, int key)
{
    struct top_jobs *jobs = &top->jobs;
    const char *caller = json_text_at(top->news.status, "caller.user");

    if (key == TOP_KEY_ENTER) {
        open_job(top, json_array_get(items_of(top), jobs->cursor.at));
    } else if (key == '/') {
        top_prompt(top, "Filter", jobs->filter, true, take_filter);
    } else if (key == TOP_KEY_ESCAPE) {
        take_filter(top, "");
    } else if (key == 's' || key == 'v') {
        open_menu(top, key);
    } else if (key == 'i' || key == 'I') {
        jobs->is_reversed = !jobs->is_reversed;
        ask_anew(top);
    } else if (key == 'u' && (*jobs->users || *caller)) {
        take_users(top, *jobs->users ? "" : caller);
    } else if (key == 'u') {
        top_prompt(top, "Whose jobs", "", false, take_users);
    } else {
        return move_cursor(top, key);
    }
    return true;
}

const struct top_view top_jobs_view = {
    draw, take_key, "Enter:Open /:Filter s:Sort i:Invert v:Show u:Mine Tab:Next"
};
