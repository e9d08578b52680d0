/* The map of `sweat top`: each node with a letter for each of its GPUs. */
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/top.h"
#include "report/print.h"

#define NAME_MAX_WIDTH 24
#define GPUS_MAX_WIDTH 16
#define CPUS_WIDTH 4 /* "100%" */
#define DETAIL_ROWS 2

static const char *state_of(const struct top *top, const json_t *node, size_t gpu)
{
    const char *state = json_string_value(json_array_get(json_at(node, "gpu_states"), gpu));

    return state && !top_is_old(top) ? state : "unknown";
}

static bool list_has_part(const json_t *list, const char *word)
{
    const json_t *text;
    size_t i;

    json_array_foreach (list, i, text) {
        if (json_is_string(text) && strcasestr(json_string_value(text), word))
            return true;
    }
    return false;
}

static bool passes(const json_t *node, const struct strings *words)
{
    vec_each (word, words) {
        if (!strcasestr(json_text_at(node, "name"), *word) &&
            !strcasestr(json_text_at(node, "state"), *word) &&
            !strcasestr(json_text_at(node, "gpu_type"), *word) &&
            !list_has_part(json_at(node, "partitions"), *word) &&
            !list_has_part(json_at(node, "gpu_states"), *word))
            return false;
    }
    return true;
}

void top_map_take_news(struct top *top)
{
    struct top_map *map = &top->map;
    struct strings words = { 0 };
    const json_t *node;
    size_t i;

    strings_split(&words, map->filter, " ");
    map->nodes.count = 0;
    map->name_width = map->gpus_width = 1;
    json_array_foreach (json_at(top_list(top, "nodes"), "items"), i, node) {
        const int64_t gpus = (int64_t)json_array_size(json_at(node, "gpu_states"));

        if (!passes(node, &words))
            continue;
        if (map->followed && text_equal(json_text_at(node, "name"), map->followed))
            map->at = (int)map->nodes.count;
        *vec_push(&map->nodes) = node;
        map->name_width = (int)max64(
            map->name_width, min64((int64_t)strlen(json_text_at(node, "name")), NAME_MAX_WIDTH));
        map->gpus_width =
            (int)max64(map->gpus_width, gpus ? min64(gpus, GPUS_MAX_WIDTH) : CPUS_WIDTH);
    }
    map->at = (int)max64(min64(map->at, (int64_t)map->nodes.count - 1), 0);
    strings_free(&words);
}

static bool slurm_is_old(const struct top *top)
{
    return top_is_old(top) || json_is_true(json_at(top->news.list, "scheduler.stale"));
}

/* A node without GPUs shows how much of its CPUs is allocated. */
static void draw_cpus(const struct top *top, int y, int x, const json_t *node, attr_t look)
{
    const double share = json_number_at(node, "cpus_allocated") / json_number_at(node, "cpu_count");

    top_cell(y, x, CPUS_WIDTH, look | A_DIM,
             slurm_is_old(top) ? "?" : units_label(100 * share, "%").text);
}

static void draw_node(const struct top *top, int y, int x, const json_t *node, bool is_chosen)
{
    const struct top_map *map = &top->map;
    const size_t count = json_array_size(json_at(node, "gpu_states"));
    const bool is_down = json_is_true(json_at(node, "down")) && !slurm_is_old(top);
    const attr_t chosen = is_chosen ? A_REVERSE : A_NORMAL;
    const attr_t look = (is_down ? top_state_look("down") : A_NORMAL) | chosen;

    top_print(y, x++, look, "%s", is_chosen ? "[" : is_down ? "!" : " ");
    if (!map->is_dense) {
        top_cell(y, x, map->name_width + 1, look, json_text_at(node, "name"));
        x += map->name_width + 1;
    }
    if (!count)
        draw_cpus(top, y, x, node, chosen);
    for (size_t i = 0; i < count && i < GPUS_MAX_WIDTH; i++) {
        const bool is_cut = i + 1 == GPUS_MAX_WIDTH && count > GPUS_MAX_WIDTH;
        const char *state = state_of(top, node, i);

        mvaddch(y, x + (int)i,
                is_cut ? '+' | chosen
                       : (chtype)top_state_letter(state) | top_state_look(state) | chosen);
    }
}

static void write_states(struct buf *text, const struct top *top, const json_t *node)
{
    json_t *counts = json_object();

    for (size_t i = 0; i < json_array_size(json_at(node, "gpu_states")); i++)
        json_put_int(counts, state_of(top, node, i),
                     json_int_at(counts, state_of(top, node, i)) + 1);
    print_counts(text, counts);
    json_decref(counts);
}

static void draw_detail(const struct top *top, int y, const json_t *node)
{
    const char *reason = json_text_at(node, "reason");
    const size_t count = json_array_size(json_at(node, "gpu_states"));
    const int x = top_print(y, 0, A_BOLD, "%s  ", json_text_at(node, "name"));
    struct buf text = { 0 };

    if (count) {
        buf_printf(&text, "%zu x %s: ", count,
                   *json_text_at(node, "gpu_type") ? json_text_at(node, "gpu_type") : "GPU");
        write_states(&text, top, node);
    }
    top_print(y, x, A_NORMAL, "%s", count ? buf_text(&text) : "no GPUs");
    if (*json_text_at(node, "state"))
        top_print(y + 1, 0, A_NORMAL,
                  "Slurm %s it %s%s%s%s; %" PRId64 " of %" PRId64 " CPUs allocated",
                  slurm_is_old(top) ? "had" : "has", json_text_at(node, "state"),
                  *reason ? " (" : "", reason, *reason ? ")" : "",
                  json_int_at(node, "cpus_allocated"), json_int_at(node, "cpu_count"));
    buf_free(&text);
}

static void draw_summary(const struct top *top, int y)
{
    const struct top_map *map = &top->map;
    int x =
        top_print(y, 0, A_NORMAL, "%zu node%s", map->nodes.count, map->nodes.count == 1 ? "" : "s");

    if (*map->filter)
        x = top_print(y, x, A_BOLD, " with '%s'", map->filter);
    if (map->nodes.count)
        top_print(y, x, A_NORMAL, "; press Down to choose one");
    top_print(y + 1, 0, A_DIM,
              "o held by another's job   ! down or drained   50%% CPUs allocated, if no GPUs");
}

static int rows_for_nodes(struct top_area area)
{
    return area.rows > DETAIL_ROWS + 2 ? area.rows - DETAIL_ROWS - 1 : (int)max64(area.rows, 1);
}

static void draw(struct top *top, struct top_area area)
{
    struct top_map *map = &top->map;
    const int width = map->gpus_width + 1 + (map->is_dense ? 0 : map->name_width + 2);
    const int count = (int)map->nodes.count;
    const int rows = rows_for_nodes(area);
    const int y = area.y + (rows < area.rows);
    struct top_cursor cursor;

    if (!top_list(top, "nodes")) {
        top_draw_no_list(top, area);
        return;
    }
    map->columns = (int)max64(COLS / width, 1);
    cursor = (struct top_cursor){ map->at / map->columns, map->first_row };
    top_cursor_settle(&cursor, (count + map->columns - 1) / map->columns, rows);
    map->first_row = cursor.first;
    for (int i = 0, at = cursor.first * map->columns; i < rows * map->columns && at < count;
         i++, at++)
        draw_node(top, y + i / map->columns, i % map->columns * width, map->nodes.items[at],
                  map->has_cursor && at == map->at);
    if (rows == area.rows)
        return;
    if (count > rows * map->columns) {
        char place[64];

        snprintf(place, sizeof(place), "%d to %d of %d", cursor.first * map->columns + 1,
                 (int)min64((int64_t)(cursor.first + rows) * map->columns, count), count);
        top_cell(area.y, 0, -COLS, A_DIM, place);
    }
    if (map->has_cursor && count)
        draw_detail(top, y + rows, map->nodes.items[map->at]);
    else
        draw_summary(top, y + rows);
}

static void take_filter(struct top *top, const char *filter)
{
    xreplace(&top->map.filter, filter);
    top->map.at = 0;
    top_map_take_news(top);
}

static bool move_cursor(struct top *top, int key)
{
    struct top_map *map = &top->map;
    const int count = (int)map->nodes.count;
    const int columns = (int)max64(map->columns, 1);
    struct top_cursor cursor = { map->at / columns, map->first_row };

    if (!count || (!map->has_cursor && (key == KEY_LEFT || key == KEY_RIGHT)))
        return false;
    if (!map->has_cursor && (key == KEY_DOWN || key == TOP_KEY_ENTER)) {
        map->has_cursor = true;
    } else if (key == KEY_UP && !cursor.at) {
        map->has_cursor = false;
    } else if (key == KEY_LEFT || key == KEY_RIGHT) {
        map->at += key == KEY_LEFT ? -1 : 1;
    } else if (top_cursor_move(&cursor, key, (count + columns - 1) / columns,
                               rows_for_nodes(top->area))) {
        map->at = key == KEY_HOME  ? 0
                  : key == KEY_END ? count
                                   : cursor.at * columns + map->at % columns;
        map->first_row = cursor.first;
        map->has_cursor = true;
    } else {
        return false;
    }
    map->at = (int)max64(min64(map->at, count - 1), 0);
    xreplace(&map->followed, json_text_at(map->nodes.items[map->at], "name"));
    return true;
}

static bool take_key(struct top *top, int key)
{
    struct top_map *map = &top->map;

    if (key == TOP_KEY_ENTER && map->has_cursor && map->nodes.count)
        top_page_open(top, "node", json_text_at(map->nodes.items[map->at], "name"));
    else if (key == '/')
        top_prompt(top, "Filter", map->filter, true, take_filter);
    else if (key == TOP_KEY_ESCAPE && map->has_cursor)
        map->has_cursor = false;
    else if (key == TOP_KEY_ESCAPE)
        take_filter(top, "");
    else if (key == 'z')
        map->is_dense = !map->is_dense;
    else
        return move_cursor(top, key);
    return true;
}

const struct top_view top_map_view = { draw, take_key,
                                       "Arrows:Choose Enter:Open /:Filter z:Zoom Tab:Next" };
