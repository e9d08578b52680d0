/* The menus of `sweat top`, which lead to `sweat cluster`, `sweat share` and `sweat why`. */
#include <ctype.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "cli/top.h"

#define LABEL_MAX_WIDTH 36
#define PENDING_SHOWN 1000

struct choice {
    const char *value, *label;
};

static const struct choice parts[] = {
    { "gpu", "GPU nodes" },
    { "cpu", "CPU nodes" },
    { "largemem", "Large-memory nodes" },
    { "all", "All nodes" },
};

static const struct choice job_kinds[] = {
    { "all", "Any job" },
    { "whole", "Whole-node jobs" },
    { "shared", "Jobs that share a node" },
};

static const struct choice units[] = {
    { "nodes", "Nodes" },
    { "cores", "Cores" },
    { "gpus", "GPUs" },
    { "memory", "Memory" },
};

struct top_layer *top_menu_open(struct top *top, const char *title)
{
    return top_layer_push(top, &top_menu_view, title);
}

void top_menu_add(struct top_layer *menu, const char *label, const char *note, const char *value,
                  void (*choose)(struct top *top, const char *value))
{
    *vec_push(&menu->items) =
        (struct top_item){ xstrdup(label), xstrdup(note), xstrdup(value), choose, NULL };
}

/* Each item's value is the command so far, with its own flag added. */
static void open_choices(struct top *top, const char *title, const char *words, const char *flag,
                         const struct choice *choices, size_t count,
                         void (*choose)(struct top *top, const char *value))
{
    struct top_layer *menu = top_menu_open(top, title);

    for (size_t i = 0; i < count; i++) {
        char *value = xasprintf("%s --%s %s", words, flag, choices[i].value);

        top_menu_add(menu, choices[i].label, "", value, choose);
        free(value);
    }
}

static void open_words(struct top *top, const char *words)
{
    top_page_open(top, words, NULL);
}

static void choose_unit(struct top *top, const char *words)
{
    open_choices(top, "Counted in what?", words, "unit", units, COUNT_OF(units), open_words);
}

static void choose_job_kind(struct top *top, const char *words)
{
    open_choices(top, "For which jobs?", words, "jobs", job_kinds, COUNT_OF(job_kinds),
                 choose_unit);
}

static void open_account(struct top *top, const char *account)
{
    top_page_open(top, "share", account);
}

static void fill_accounts(struct top_layer *menu)
{
    json_t *answer = json_loads(buf_text(&menu->child.output), 0, NULL);
    const json_t *account;
    size_t i;

    json_array_foreach (json_at(answer, "accounts"), i, account)
        top_menu_add(menu, json_text_at(account, "account"), "its share and its members'",
                     json_text_at(account, "account"), open_account);
    json_decref(answer);
}

static void load(struct top_layer *menu, void (*fill)(struct top_layer *menu))
{
    menu->fill = fill;
    menu->fixed_count = menu->items.count;
    top_layer_run(menu);
}

static void choose_any_account(struct top *top, const char *words)
{
    struct top_layer *menu = top_menu_open(top, "Which account?");

    top_layer_set_command(top, menu, words, NULL);
    load(menu, fill_accounts);
}

static void open_share_menu(struct top *top)
{
    struct top_layer *menu = top_menu_open(top, "Whose share of the cluster?");

    top_menu_add(menu, "My accounts", "", "share", open_words);
    top_menu_add(menu, "All accounts", "side by side", "share --all", open_words);
    top_menu_add(menu, "Another account", "from a list", "share --all --no-hours --json",
                 choose_any_account);
    top_layer_set_command(top, menu, "share --no-hours --json", NULL);
    load(menu, fill_accounts);
}

void top_open_why(struct top *top, const char *job)
{
    /* An array's waiting tasks, 12_[3-9], are asked for by the first of them. */
    const char *tasks = strstr(job, "_[");
    char *id = tasks ? xasprintf("%.*s_%.*s", (int)(tasks - job), job,
                                 (int)strspn(tasks + 2, "0123456789"), tasks + 2)
                     : xstrdup(job);

    top_page_open(top, "why", id);
    free(id);
}

static void add_pending(struct top_layer *menu, const char *id, const char *user,
                        const char *reason, const char *name)
{
    char *note = xasprintf("%-10s %-24s %s", user, reason, name);

    top_menu_add(menu, id, note, id, top_open_why);
    free(note);
}

static void remark_on_pending(struct top_layer *menu)
{
    const size_t count = menu->items.count - menu->fixed_count;

    if (!count && !menu->child.failed)
        buf_puts(&menu->remark, "No job of yours is waiting.");
    if (count == PENDING_SHOWN)
        buf_printf(&menu->remark, "These are the first %d.", PENDING_SHOWN);
}

static void fill_from_hub(struct top_layer *menu)
{
    json_t *jobs = json_loads(buf_text(&menu->child.output), 0, NULL);
    const json_t *job;
    size_t i;

    json_array_foreach (jobs, i, job)
        add_pending(menu, json_text_at(job, "id"), json_text_at(job, "user"),
                    json_text_at(job, "reason"), json_text_at(job, "name"));
    remark_on_pending(menu);
    json_decref(jobs);
}

static void fill_from_squeue(struct top_layer *menu)
{
    struct strings lines = { 0 };

    strings_split(&lines, buf_text(&menu->child.output), "\n");
    vec_each (line, &lines) {
        char *rest = *line;
        const char *id = strsep(&rest, "|");
        const char *user = strsep(&rest, "|");
        const char *reason = strsep(&rest, "|");

        /* A name may have several lines. */
        if (rest && isdigit((unsigned char)*id) &&
            menu->items.count - menu->fixed_count < PENDING_SHOWN)
            add_pending(menu, id, user, reason, rest);
    }
    remark_on_pending(menu);
    strings_free(&lines);
}

static void open_why_menu(struct top *top)
{
    struct top_layer *menu = top_menu_open(top, "Why does a job wait?");
    const bool has_hub = top->news.status && !top_is_old(top);
    char *words =
        has_hub ? xasprintf("jobs --state pending --expand --json --limit %d", PENDING_SHOWN)
                : xasprintf(
                      "squeue --noheader --all --states=PENDING --user=%u --format=%%i|%%u|%%r|%%j",
                      (unsigned)getuid());

    top_menu_add(menu, "Type a job's id", "", "", top_open_why);
    vec_last(&menu->items)->question = "Job";
    if (has_hub)
        top_layer_set_command(top, menu, words, NULL);
    else
        strings_split(&menu->command, words, " ");
    load(menu, has_hub ? fill_from_hub : fill_from_squeue);
    free(words);
}

void top_menu_open_tab(struct top *top)
{
    if (top->tab == TAB_CLUSTER)
        open_choices(top, "What is free, in which part of the cluster?", "cluster", "part", parts,
                     COUNT_OF(parts), choose_job_kind);
    else if (top->tab == TAB_SHARE)
        open_share_menu(top);
    else if (top->tab == TAB_WHY)
        open_why_menu(top);
}

/* Without the title, and without what is said below the items. */
static int rows_for_items(const struct top_layer *menu, struct top_area area)
{
    const int spared = area.rows < 8 ? area.rows > 1 : menu->command.count ? 5 : 2;

    return (int)max64(area.rows - spared, 1);
}

static void draw(struct top *top, struct top_area area)
{
    struct top_layer *menu = top_layer(top);
    const int count = (int)menu->items.count;
    const int rows = rows_for_items(menu, area);
    const int end = area.y + area.rows;
    int y = area.y + (area.rows >= 8);
    int width = 0;

    if (area.rows > 1) {
        const int x = top_print(y, 0, A_BOLD, "%s", menu->title);

        if (menu->as_of_s && count > (int)menu->fixed_count)
            top_print(y, x, A_DIM, "  (as of %s)", clock_time_label(menu->as_of_s, "%T %Z").text);
        y++;
    }
    vec_each (item, &menu->items)
        width = (int)max64(width, min64((int64_t)strlen(item->label), LABEL_MAX_WIDTH));
    top_cursor_settle(&menu->cursor, count, rows);
    for (int at = menu->cursor.first; at < count && at < menu->cursor.first + rows; at++, y++) {
        const bool is_chosen = at == menu->cursor.at;
        const attr_t look = is_chosen ? top_colour(COLOR_CYAN) | A_REVERSE : A_NORMAL;

        top_cell(y, 0, COLS, look, is_chosen ? ">" : "");
        top_cell(y, 2, width, look, menu->items.items[at].label);
        top_print(y, width + 4, is_chosen ? look : A_DIM, "%s", menu->items.items[at].note);
    }
    if (menu->cursor.first + rows < count && y < end)
        top_print(y, 2, A_DIM, "and %d more", count - menu->cursor.first - rows);
    top_paragraph(y + 1, end - y - 1, menu->child.failed ? top_colour(COLOR_YELLOW) : A_NORMAL,
                  menu->child.pid ? "Asking..." : buf_text(&menu->remark));
}

static bool take_key(struct top *top, int key)
{
    struct top_layer *menu = top_layer(top);
    const struct top_item *item;

    if (key != TOP_KEY_ENTER || !menu->items.count)
        return top_cursor_move(&menu->cursor, key, (int)menu->items.count,
                               rows_for_items(menu, top->area));
    item = &menu->items.items[min64(menu->cursor.at, (int64_t)menu->items.count - 1)];
    if (item->question)
        top_prompt(top, item->question, "", false, item->choose);
    else
        item->choose(top, item->value);
    return true;
}

const struct top_view top_menu_view = { draw, take_key,
                                        "Up/Down:Choose Enter:Open Esc:Back Tab:Next" };
