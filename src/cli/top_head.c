/* What stands around every view of `sweat top`: tabs, warnings, totals, and the keys. */
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/top.h"

/* On fewer rows, the view needs them more than the totals do. */
#define TOTALS_MIN_LINES 16
#define LABEL_WIDTH 6

static struct label time_label(int64_t seconds)
{
    return clock_time_label(seconds, clock_now_ms() / SECOND_MS - seconds > DAY_MS / SECOND_MS / 2
                                         ? "%F %T %Z"
                                         : "%T %Z");
}

static void draw_tabs(const struct top *top)
{
    static const char *const names[TAB_COUNT] = { "Jobs",  "Nodes", "Cluster",
                                                  "Share", "Why",   "Local" };
    const json_t *status = top->news.status;
    const bool is_simulated = json_is_true(json_at(status, "simulated"));
    struct buf age = { 0 };
    int x = 0;

    for (int tab = 0; tab < TAB_COUNT; tab++) {
        if (tab == (int)top->tab)
            x = top_print(0, x, top_colour(COLOR_CYAN) | A_REVERSE | A_BOLD, "[%d %s]", tab + 1,
                          names[tab]);
        else if (COLS >= 72)
            x = top_print(0, x, A_NORMAL, " %d %s ", tab + 1, names[tab]);
        else if (COLS >= 50)
            x = top_print(0, x, A_NORMAL, " %d ", tab + 1);
    }
    if (is_simulated)
        buf_puts(&age, "SIMULATED  ");
    if (status)
        buf_printf(&age, "%s %s ago", COLS >= 100 ? "hub heard" : "hub",
                   clock_duration_label(top_age_ms(top) / SECOND_MS).text);
    else
        buf_puts(&age, *top->problem.message ? "no hub" : "asking the hub");
    if (json_int_at(status, "scheduler.time") && COLS >= 100)
        buf_printf(
            &age, ", Slurm %s ago",
            clock_duration_label(json_int_at(status, "scheduler.age") + top_age_ms(top) / SECOND_MS)
                .text);
    top_cell(0, x + 1, -(int)max64(COLS - x - 1, 0), is_simulated ? A_BOLD : A_NORMAL, age.data);
    buf_free(&age);
}

static bool slurm_is_stale(const struct top *top)
{
    return json_is_true(json_at(top->news.status, "scheduler.stale"));
}

static int draw_warning(const struct top *top, int y)
{
    const json_t *scheduler = json_at(top->news.status, "scheduler");
    const char *cause = json_text_at(scheduler, "error");
    attr_t look = top_colour(COLOR_RED) | A_REVERSE | A_BOLD;
    struct buf text = { 0 };

    if (top_is_old(top)) {
        buf_printf(&text, "OLD DATA, from %s: %s", time_label(top->news.unix_ms / SECOND_MS).text,
                   *top->problem.message ? top->problem.message : "the hub is not answering");
    } else if (slurm_is_stale(top) && json_int_at(scheduler, "time")) {
        buf_printf(&text, "OLD DATA from Slurm, last heard at %s%s%s",
                   time_label(json_int_at(scheduler, "time")).text, *cause ? ": " : "", cause);
    } else if (slurm_is_stale(top)) {
        buf_printf(&text, "No data from Slurm%s%s", *cause ? ": " : " yet", cause);
    } else if (!top->news.status && *top->problem.message && !top->layer_count) {
        buf_printf(&text, "No hub: %s", top->problem.message);
        look = top_colour(COLOR_YELLOW);
    }
    y = top_paragraph(y, LINES < TOTALS_MIN_LINES ? 1 : 2, look, buf_text(&text));
    buf_free(&text);
    return y;
}

static int64_t sum_of(const json_t *counts)
{
    const char *key;
    const json_t *count;
    int64_t sum = 0;

    json_object_foreach ((json_t *)counts, key, count)
        sum += json_integer_value(count);
    return sum;
}

static int draw_count(int y, int x, int64_t count, const char *rest)
{
    return top_print(y, top_print(y, x, A_BOLD, "%" PRId64, count), A_NORMAL, " %s", rest);
}

static void draw_job_totals(const json_t *status, int y, bool is_old)
{
    const int64_t completed = json_int_at(status, "jobs_ended.COMPLETED");
    const int64_t others = sum_of(json_at(status, "jobs_ended")) - completed;
    int x = LABEL_WIDTH;

    top_print(y, 0, top_colour(COLOR_CYAN),
              is_old                                          ? "Were"
              : json_is_true(json_at(status, "private.jobs")) ? "Mine"
                                                              : "Jobs");
    x = draw_count(y, x, json_int_at(status, "jobs.RUNNING"), "running, ");
    if (json_int_at(status, "jobs.SUSPENDED"))
        x = draw_count(y, x, json_int_at(status, "jobs.SUSPENDED"), "suspended, ");
    x = draw_count(y, x, json_int_at(status, "jobs.PENDING"), "pending; in 24 h ");
    x = draw_count(y, x, completed, others ? "completed, " : "completed");
    if (others)
        draw_count(y, x, others, "ended otherwise");
}

static void draw_allocation(int y, int x, int width, const char *label, int64_t part, int64_t whole,
                            bool is_old)
{
    char text[64];
    const int length = snprintf(text, sizeof(text), "%" PRId64 "/%" PRId64 "%s", part, whole,
                                width >= 36 ? " allocated" : "");
    const int meter = width - LABEL_WIDTH - length - 1;

    top_print(y, x, top_colour(COLOR_CYAN), "%s", label);
    if (meter >= 5)
        top_meter(y, x + LABEL_WIDTH, meter, is_old ? A_DIM : top_colour(COLOR_BLUE),
                  whole ? (double)part / (double)whole : NAN);
    top_print(y, x + LABEL_WIDTH + (meter >= 5 ? meter + 1 : 0), A_NORMAL, "%s", text);
}

/* It is the map's key too. Returns the row after it. */
static int draw_states(const json_t *counts, int y)
{
    static const char *const order[] = { "working", "light",     "starved", "idle", "hung",
                                         "startup", "suspended", "unknown", "free", "down" };
    int x = LABEL_WIDTH;

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        char text[64];
        const int length =
            snprintf(text, sizeof(text), "%c %" PRId64 " %s", top_state_letter(order[i]),
                     json_int_at(counts, order[i]), order[i]);

        if (!json_int_at(counts, order[i]))
            continue;
        if (x > LABEL_WIDTH && x + length > COLS) {
            x = LABEL_WIDTH;
            y++;
        }
        x = top_print(y, x, top_state_look(order[i]), "%s", text) + 2;
    }
    return y + 1;
}

static int draw_totals(const struct top *top, int y)
{
    const json_t *status = top->news.status;
    const json_t *allocation = json_at(status, "allocation");
    const bool is_old = top_is_old(top) || slurm_is_stale(top);

    if (json_int_at(status, "scheduler.time"))
        draw_job_totals(status, y++, is_old);
    if (json_object_size(allocation)) {
        draw_allocation(y, 0, COLS / 2 - 1, "GPUs", json_int_at(allocation, "gpus_allocated"),
                        json_int_at(allocation, "gpu_count"), is_old);
        draw_allocation(y++, COLS / 2 + 1, COLS - COLS / 2 - 1, "CPUs",
                        json_int_at(allocation, "cpus_allocated"),
                        json_int_at(allocation, "cpu_count"), is_old);
    }
    if (!json_object_size(json_at(status, "gpus")))
        return y;
    top_print(y, 0, top_colour(COLOR_CYAN), "Now");
    if (!top_is_old(top))
        return draw_states(json_at(status, "gpus"), y);
    top_print(y, LABEL_WIDTH, A_NORMAL, "? not known");
    return y + 1;
}

static void draw_keys(const struct top *top, const char *keys)
{
    const attr_t bar = top_colour(COLOR_CYAN) | A_REVERSE;
    const int last = (int)max64(COLS - (int)strlen("? Help q Quit "), 0);
    struct strings pairs = { 0 };
    int x = 0;

    if (top->prompt.question) {
        x = top_print(LINES - 1, 0, A_BOLD, "%s: ", top->prompt.question);
        x = top_print(LINES - 1, x, A_NORMAL, "%s", buf_text(&top->prompt.answer));
        top_print(LINES - 1, x, A_REVERSE, " ");
        return;
    }
    top_cell(LINES - 1, 0, COLS, bar, "");
    strings_split(&pairs, keys, " ");
    vec_each (pair, &pairs) {
        const int length = (int)strcspn(*pair, ":");

        if (x + (int)strlen(*pair) >= last)
            break;
        x = top_print(LINES - 1, x, A_BOLD, "%.*s", length, *pair);
        x = top_print(LINES - 1, x, bar, " %s ", *pair + length + 1);
    }
    x = top_print(LINES - 1, top_print(LINES - 1, last, A_BOLD, "?"), bar, " Help ");
    top_print(LINES - 1, top_print(LINES - 1, x, A_BOLD, "q"), bar, " Quit");
    strings_free(&pairs);
}

struct top_area top_draw_frame(const struct top *top, const struct top_view *view)
{
    int y = 1;

    draw_tabs(top);
    if (view != &top_page_view)
        y = draw_warning(top, y);
    if (top->news.status && LINES >= TOTALS_MIN_LINES && view != &top_page_view &&
        top->tab != TAB_LOCAL)
        y = draw_totals(top, y) + (LINES >= 30);
    if (LINES > 2)
        draw_keys(top, view == &top_page_view ? top_page_keys(&top->layers[top->layer_count - 1])
                                              : view->keys);
    return (struct top_area){ y, LINES - 1 - y };
}

void top_draw_no_list(const struct top *top, struct top_area area)
{
    top_paragraph(area.y + (area.rows > 1), area.rows - (area.rows > 1), A_NORMAL,
                  *top->problem.message
                      ? "This list needs the hub. Cluster, Share, Why and Local work without one."
                  : top->tab == TAB_NODES &&
                          json_is_true(json_at(top->news.status, "private.nodes"))
                      ? "The hub does not show you the nodes, since Slurm may keep them private."
                      : "Asking the hub...");
}
