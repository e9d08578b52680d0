/* What `sweat top` hears from the hub. A thread asks, so that the keyboard never waits. */
#pragma once

#include "base/json.h"
#include "model/settings.h"

/* The hub's answers at one moment. */
struct top_news {
    json_t *status;             /* NULL if the hub did not answer */
    json_t *list;               /* NULL if none was asked for */
    char *path;                 /* of the list */
    int64_t steady_ms, unix_ms; /* when it was asked */
    int64_t lasts_ms;           /* the next is overdue after this long */
    struct error problem;
};

void top_news_free(struct top_news *news);

struct top_feed;

/* Raises news_flag whenever there is news. Borrows settings. */
struct top_feed *top_feed_start(struct settings *settings, int64_t interval_ms, int news_flag);
void top_feed_stop(struct top_feed *feed);

/* Asks at once, and from then on, for the status and so many items (0 for all) of the list at a
 * path. With a path of "", only for the status. */
void top_feed_ask(struct top_feed *feed, const char *path, size_t limit);

/* Hands over the latest news, if there is any that has not been taken. */
bool top_feed_take(struct top_feed *feed, struct top_news *news);
