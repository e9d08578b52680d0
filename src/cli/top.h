/* The parts of `sweat top`. A tab fills the screen, and menus and pages are stacked over it. The
 * main thread only draws and reads keys: threads ask the hub and the driver, and a page is the
 * output of a command. */
#pragma once

#include "cli/top_child.h"
#include "cli/top_draw.h"
#include "cli/top_feed.h"
#include "cli/top_sampler.h"
#include "model/options.h"

#define TOP_KEY_ESCAPE 27
#define TOP_KEY_ENTER '\n'

enum top_tab {
    TAB_JOBS,
    TAB_NODES,
    TAB_CLUSTER,
    TAB_SHARE,
    TAB_WHY,
    TAB_LOCAL,
    TAB_COUNT
};

struct top;

/* The rows between the heading and the keys. */
struct top_area {
    int y, rows;
};

/* What a tab, a menu or a page does. */
struct top_view {
    void (*draw)(struct top *top, struct top_area area);
    bool (*key)(struct top *top, int key); /* false leaves the key to the screen as a whole */
    const char *keys;                      /* for the last row: "Enter:Open s:Sort" */
};

extern const struct top_view top_jobs_view, top_map_view, top_local_view, top_menu_view,
    top_page_view;

struct top_item {
    char *label, *note, *value;
    void (*choose)(struct top *top, const char *value);
    const char *question; /* unless NULL, the value is asked for */
};

/* A menu or a page. */
struct top_layer {
    const struct top_view *view;
    char *title;
    struct top_cursor cursor;

    struct strings command; /* that fills it; empty for none */
    struct top_child child;
    int64_t started_ms; /* by the steady clock */
    int64_t as_of_s;    /* when the command that filled it was started; 0 until one has ended */
    int64_t started_s, took_ms;
    int run_width;
    bool is_from_hub; /* the hub was answering when its command ended */

    struct {
        VEC_MEMBERS(struct top_item);
    } items;
    void (*fill)(struct top_layer *layer); /* a menu's items, from the child's output */
    size_t fixed_count;                    /* of the items that stand before those */
    struct buf remark;

    struct top_glyphs text;
    struct {
        VEC_MEMBERS(size_t);
    } rows;    /* where each starts in the text */
    int width; /* that they were broken for */
};

#define TOP_MAX_LAYERS 12

struct top {
    struct options *options;
    int64_t interval_ms;
    int news_flag;
    enum top_tab tab;
    bool has_chosen_tab; /* until then it follows whether there is a hub */
    bool is_done;
    struct top_area area; /* as last drawn */

    struct top_feed *feed;
    struct top_news news; /* the last that the hub gave */
    struct error problem; /* why it has given none since; empty if all is well */
    struct buf path;      /* of the list that is asked for */

    struct top_layer layers[TOP_MAX_LAYERS];
    int layer_count;

    struct top_prompt {
        const char *question; /* NULL unless one is being asked */
        struct buf answer;
        void (*take)(struct top *top, const char *answer);
        bool is_live; /* the answer is taken after each key, and Esc empties it */
    } prompt;

    struct top_jobs {
        size_t sort, scope; /* in the tables of top_jobs.c */
        bool is_reversed;
        char *users, *filter; /* "" for any */
        size_t limit;
        struct top_cursor cursor;
        char *followed; /* the run that the cursor stays with; "" for none */
    } jobs;

    struct top_map {
        char *filter;
        char *followed; /* the node that the cursor stays with; NULL for none */
        bool is_dense;
        bool has_cursor; /* without one, Left and Right change the tab */
        int at, first_row, columns;
        struct {
            VEC_MEMBERS(const json_t *);
        } nodes; /* those of the news that pass the filter */
        int name_width, gpus_width;
    } map;

    struct top_local {
        struct top_sampler *sampler; /* NULL until the tab is first shown */
        json_t *reading;
        int first;
    } local;
};

/* top.c */

/* Has the hub asked for what the tab shows, at once. */
void top_ask(struct top *top);
void top_prompt(struct top *top, const char *question, const char *answer, bool is_live,
                void (*take)(struct top *top, const char *answer));

/* The list at this path under /api/v1/, or NULL if the last news does not have it. */
const json_t *top_list(const struct top *top, const char *path);

/* Whether the hub's last news no longer tells of the present. */
bool top_is_old(const struct top *top);
int64_t top_age_ms(const struct top *top);

/* top_head.c */

/* Draws all but the view, and returns the room that is left for it. */
struct top_area top_draw_frame(const struct top *top, const struct top_view *view);

/* Says why a tab that needs the hub has nothing to show. */
void top_draw_no_list(const struct top *top, struct top_area area);

/* top_jobs.c, top_map.c */

void top_jobs_start(struct top_jobs *jobs, const char *users);
void top_jobs_write_path(const struct top *top, struct buf *path);

/* Call these whenever the news has been replaced. */
void top_jobs_take_news(struct top *top);
void top_map_take_news(struct top *top);

/* top_menu.c */

struct top_layer *top_menu_open(struct top *top, const char *title);
void top_menu_add(struct top_layer *menu, const char *label, const char *note, const char *value,
                  void (*choose)(struct top *top, const char *value));

/* The first menu of the Cluster, Share or Why tab. */
void top_menu_open_tab(struct top *top);
void top_open_why(struct top *top, const char *job);

/* top_page.c */

struct top_layer *top_layer_push(struct top *top, const struct top_view *view, const char *title);
void top_layer_pop(struct top *top);

/* The uppermost, or NULL. */
struct top_layer *top_layer(struct top *top);

/* Sets the layer's command to `sweat WORDS`, with the operand unless that is NULL, and with top's
 * own flags for the hub. */
void top_layer_set_command(const struct top *top, struct top_layer *layer, const char *words,
                           const char *operand);
void top_layer_run(struct top_layer *layer);

/* Takes what the uppermost layer's command has printed, and runs it again when that is due. */
void top_layer_tend(struct top *top);

/* A page of what such a command prints. */
void top_page_open(struct top *top, const char *words, const char *operand);
void top_page_open_help(struct top *top);
const char *top_page_keys(const struct top_layer *page);
