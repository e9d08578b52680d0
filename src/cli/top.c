/* sweat top: the loop, and the keys that work everywhere. */
#include "cli/top.h"

#include <poll.h>
#include <unistd.h>

#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/cli.h"
#include "cli/top_terminal.h"
#include "slurm/ask.h"

#define DEFAULT_INTERVAL_MS (5 * SECOND_MS)
#define ANSWER_MAX_BYTES 100
#define TICK_MS 500
#define API_PATH "/api/v1/"

int64_t top_age_ms(const struct top *top)
{
    /* The steady clock stands still while a laptop sleeps. */
    return max64(clock_steady_ms() - top->news.steady_ms, clock_now_ms() - top->news.unix_ms);
}

bool top_is_old(const struct top *top)
{
    return top->news.status && (*top->problem.message || top_age_ms(top) > top->news.lasts_ms);
}

const json_t *top_list(const struct top *top, const char *path)
{
    const char *rest = top->news.path;

    return rest && text_skip(&rest, API_PATH) && text_skip(&rest, path) ? top->news.list : NULL;
}

void top_ask(struct top *top)
{
    buf_truncate(&top->path, 0);
    if (top->tab == TAB_JOBS || top->tab == TAB_NODES)
        buf_puts(&top->path, API_PATH);
    if (top->tab == TAB_JOBS)
        top_jobs_write_path(top, &top->path);
    else if (top->tab == TAB_NODES)
        buf_puts(&top->path, "nodes?brief=true");
    top_feed_ask(top->feed, buf_text(&top->path), top->tab == TAB_JOBS ? top->jobs.limit : 0);
}

static void show_tab(struct top *top, enum top_tab tab)
{
    while (top->layer_count)
        top_layer_pop(top);
    top->tab = tab;
    top->map.has_cursor = false;
    if (tab == TAB_LOCAL && !top->local.sampler)
        top->local.sampler = top_sampler_start(&top->options->settings.agent, top->news_flag);
    top_menu_open_tab(top);
    top_ask(top);
}

static void take_news(struct top *top)
{
    struct top_news news;
    json_t *reading;

    flag_lower(top->news_flag);
    reading = top->local.sampler ? top_sampler_take(top->local.sampler) : NULL;
    if (reading) {
        json_decref(top->local.reading);
        top->local.reading = reading;
    }
    if (!top_feed_take(top->feed, &news))
        return;
    if (news.status) {
        top_news_free(&top->news);
        top->news = news;
        *top->problem.message = '\0';
        top_jobs_take_news(top);
        top_map_take_news(top);
    } else {
        top->problem = news.problem;
        top_news_free(&news);
    }
    if (!top->has_chosen_tab && !top->layer_count && !top->prompt.question &&
        top->tab != (top->news.status ? TAB_JOBS : TAB_LOCAL))
        show_tab(top, top->news.status ? TAB_JOBS : TAB_LOCAL);
}

void top_prompt(struct top *top, const char *question, const char *answer, bool is_live,
                void (*take)(struct top *top, const char *answer))
{
    buf_free(&top->prompt.answer);
    top->prompt = (struct top_prompt){ question, .take = take, .is_live = is_live };
    buf_puts(&top->prompt.answer, answer);
}

/* Keys come byte by byte, also those of one character. */
static void edit_answer(struct top *top, int key)
{
    struct top_prompt *prompt = &top->prompt;
    struct buf *answer = &prompt->answer;
    size_t length = answer->length;

    if (key == KEY_BACKSPACE) {
        while (length && (answer->data[--length] & 0xc0) == 0x80)
            continue;
        buf_truncate(answer, length);
    } else if (key == TOP_KEY_ESCAPE || key == ('U' & 0x1f)) {
        buf_truncate(answer, 0);
    } else if (key >= ' ' && key <= 0xff && length < ANSWER_MAX_BYTES) {
        buf_putc(answer, (char)key);
    }
    if (key == TOP_KEY_ENTER || key == TOP_KEY_ESCAPE || (prompt->is_live && key == KEY_DOWN))
        prompt->question = NULL;
    if (prompt->is_live || (key == TOP_KEY_ENTER && answer->length))
        prompt->take(top, buf_text(answer));
}

static const struct top_view *view_of(struct top *top)
{
    if (top->layer_count)
        return top_layer(top)->view;
    return top->tab == TAB_JOBS    ? &top_jobs_view
           : top->tab == TAB_NODES ? &top_map_view
                                   : &top_local_view;
}

/* The first menu of a tab that has nothing else stays. */
static bool can_go_back(const struct top *top)
{
    return top->layer_count > (top->tab >= TAB_CLUSTER && top->tab <= TAB_WHY);
}

static int tab_for(const struct top *top, int key)
{
    if (key >= '1' && key < '1' + TAB_COUNT)
        return key - '1';
    if (key == '\t' || (key == KEY_RIGHT && !can_go_back(top)))
        return ((int)top->tab + 1) % TAB_COUNT;
    if (key == KEY_BTAB || (key == KEY_LEFT && !can_go_back(top)))
        return ((int)top->tab + TAB_COUNT - 1) % TAB_COUNT;
    return -1;
}

/* The keys of vi, and of htop's last row. */
static int plain_key(int key)
{
    static const int others[][2] = {
        { 'h', KEY_LEFT },
        { 'j', KEY_DOWN },
        { 'k', KEY_UP },
        { 'l', KEY_RIGHT },
        { 'g', KEY_HOME },
        { 'G', KEY_END },
        { KEY_F(1), '?' },
        { KEY_F(3), '/' },
        { KEY_F(4), '/' },
        { KEY_F(5), 'r' },
        { KEY_F(6), 's' },
        { KEY_F(10), 'q' },
        { KEY_BACKSPACE, TOP_KEY_ESCAPE },
    };

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i][0] == key)
            return others[i][1];
    }
    return key;
}

static void take_key(struct top *top, int key)
{
    key = key == KEY_ENTER || key == '\r' ? TOP_KEY_ENTER
          : key == 0x7f || key == '\b'    ? KEY_BACKSPACE
                                          : key;
    if (top->prompt.question) {
        edit_answer(top, key);
        return;
    }
    key = plain_key(key);
    if (view_of(top)->key(top, key))
        return;
    if (tab_for(top, key) >= 0) {
        top->has_chosen_tab = true;
        show_tab(top, tab_for(top, key));
    } else if ((key == TOP_KEY_ESCAPE || key == KEY_LEFT) && can_go_back(top)) {
        top_layer_pop(top);
    } else if (key == '?') {
        top_page_open_help(top);
    } else if (key == 'r') {
        top_ask(top);
        if (top->layer_count)
            top_layer_run(top_layer(top));
    } else if (key == ('L' & 0x1f)) {
        clearok(curscr, true);
    }
    top->is_done |= key == 'q';
}

static void draw(struct top *top)
{
    const struct top_view *view = view_of(top);

    erase();
    top->area = top_draw_frame(top, view);
    if (top->area.rows > 0)
        view->draw(top, top->area);
    refresh();
}

static void loop(struct top *top, const struct top_terminal *terminal)
{
    show_tab(top, TAB_JOBS);
    while (!top->is_done) {
        const struct top_child *child = top->layer_count ? &top_layer(top)->child : NULL;
        struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 },
                                { terminal->signal_fd, POLLIN, 0 },
                                { top->news_flag, POLLIN, 0 },
                                { child && child->pid ? child->fds[0] : -1, POLLIN, 0 },
                                { child && child->pid ? child->fds[1] : -1, POLLIN, 0 } };

        draw(top);
        poll(fds, COUNT_OF(fds), TICK_MS);
        top->is_done = fds[0].revents & (POLLHUP | POLLERR | POLLNVAL);
        top->is_done |= top_terminal_take_signals(terminal);
        /* Keys come before news, so that Enter opens what the user saw. */
        while (!top->is_done) {
            const int key = getch();

            if (key == ERR)
                break;
            take_key(top, key);
        }
        take_news(top);
        top_layer_tend(top);
    }
}

static void free_top(struct top *top)
{
    while (top->layer_count)
        top_layer_pop(top);
    top_feed_stop(top->feed);
    top_sampler_stop(top->local.sampler);
    close(top->news_flag);
    top_news_free(&top->news);
    json_decref(top->local.reading);
    buf_free(&top->path);
    buf_free(&top->prompt.answer);
    free(top->jobs.users);
    free(top->jobs.filter);
    free(top->jobs.followed);
    free(top->map.filter);
    free(top->map.followed);
    vec_free(&top->map.nodes);
}

static int run_top(struct options *options, const struct command_spec *spec)
{
    const char *interval = options_get(options, "interval");
    struct top top = { options, DEFAULT_INTERVAL_MS, .is_done = false };
    struct buf users = { 0 };
    struct error err;
    struct top_terminal terminal;

    if (interval && (!clock_parse_duration(interval, &top.interval_ms) ||
                     top.interval_ms < SECOND_MS || top.interval_ms > MINUTE_MS))
        return options_misuse(spec, "--interval: '%s' is not a time from 1s to 1m", interval);
    if (options_get(options, "user") && !*options_get(options, "user"))
        return options_misuse(spec, "--user is empty");
    ask_drop_filters();
    if (top_terminal_open(&terminal, &err) < 0) {
        log_line("%s", err.message);
        return EXIT_FAILURE;
    }
    options_join(options, "user", &users);
    top_jobs_start(&top.jobs, buf_text(&users));
    top.map.filter = xstrdup("");
    top.news_flag = flag_create();
    top.feed = top_feed_start(&options->settings, top.interval_ms, top.news_flag);
    loop(&top, &terminal);
    top_terminal_close(&terminal);
    free_top(&top);
    buf_free(&users);
    return EXIT_SUCCESS;
}

static const struct option_spec flags[] = {
    { "user", 'u', "NAMES", NULL, "start with only these users' jobs" },
    { "interval", 'i', "TIME", NULL, "between questions to the hub (5s)" },
    { "sysroot", 0, "DIR", "agent.sysroot", "read proc, sys and dev under DIR" },
    { 0 },
};

const struct cli_command top_command = {
    .spec = { .name = "sweat top",
              .summary = "Watch jobs, nodes and the queue, live, on the whole screen.",
              .options = { flags, cli_hub_options },
              .examples = "  sweat top               press ? for the keys, and q to leave\n"
                          "  sweat top --user alice\n" },
    .run = run_top,
};
