#include "cli/top_feed.h"

#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "client/client.h"
#include "slurm/conf.h"

#define TIMEOUT_MS (30 * SECOND_MS)
#define GRACE_MS (5 * SECOND_MS)

/* The hub has one thread for everybody: a viewer rests this many times as long as it asked. */
#define REST_FACTOR 10
#define REST_MAX_MS (30 * SECOND_MS)

struct top_feed {
    const struct settings *settings;
    int64_t interval_ms;
    int news_flag, wake_flag, stop_flag;
    pthread_t thread;
    struct client *client;

    pthread_mutex_t lock; /* for the rest */
    char *path;
    size_t limit;
    struct top_news news;
    bool has_news;
};

void top_news_free(struct top_news *news)
{
    json_decref(news->status);
    json_decref(news->list);
    free(news->path);
    *news = (struct top_news){ 0 };
}

static bool is_private(const struct top_news *news)
{
    const char *path = news->path;

    return json_is_true(json_at(news->status, "private.nodes")) &&
           text_skip(&path, "/api/v1/nodes");
}

static void ask(struct top_feed *feed, size_t limit, struct top_news *news)
{
    const struct client_config config = {
        .settings = feed->settings,
        .token = feed->settings->client.token,
        .token_file = feed->settings->client.token_file,
        .role = ROLE_USER,
        .timeout_ms = TIMEOUT_MS,
        .stop_flag = feed->stop_flag,
    };

    if (!feed->client)
        feed->client = client_open(&config, &news->problem);
    if (feed->client)
        news->status = client_call(feed->client, "GET", "/api/v1/status", NULL, &news->problem);
    if (news->status && *news->path)
        news->list = client_list(feed->client, news->path, limit, &news->problem);

    /* A hub that refuses a list has not gone away. */
    if (news->status && *news->path && !news->list && !is_private(news)) {
        json_decref(news->status);
        news->status = NULL;
    }
}

/* Returns how long to rest. */
static int64_t go_round(struct top_feed *feed)
{
    struct top_news news = { .steady_ms = clock_steady_ms(), .unix_ms = clock_now_ms() };
    int64_t took_ms;
    int64_t rest_ms;
    size_t limit;

    pthread_mutex_lock(&feed->lock);
    flag_lower(feed->wake_flag);
    news.path = xstrdup(feed->path);
    limit = feed->limit;
    pthread_mutex_unlock(&feed->lock);

    if (!flag_wait(feed->stop_flag, 0))
        ask(feed, limit, &news);
    took_ms = news.status ? clock_steady_ms() - news.steady_ms : 0;
    rest_ms = max64(feed->interval_ms, min64(took_ms * REST_FACTOR, REST_MAX_MS));
    news.lasts_ms = rest_ms + min64(3 * took_ms, REST_MAX_MS) + GRACE_MS;

    pthread_mutex_lock(&feed->lock);
    top_news_free(&feed->news);
    feed->news = news;
    feed->has_news = true;
    pthread_mutex_unlock(&feed->lock);
    flag_raise(feed->news_flag);
    return rest_ms;
}

static void *run(void *context)
{
    struct top_feed *feed = context;

    flag_wait(feed->wake_flag, DAY_MS);
    while (!flag_wait(feed->stop_flag, 0)) {
        const int64_t rest_ms = go_round(feed);

        if (!flag_wait(feed->stop_flag, 0))
            flag_wait(feed->wake_flag, rest_ms);
    }
    client_close(feed->client);
    return NULL;
}

struct top_feed *top_feed_start(struct settings *settings, int64_t interval_ms, int news_flag)
{
    struct top_feed *feed = xcalloc(1, sizeof(*feed));

    slurm_conf_find_munge_socket(settings);
    *feed = (struct top_feed){ settings,
                               interval_ms,
                               news_flag,
                               .wake_flag = flag_create(),
                               .stop_flag = flag_create(),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .path = xstrdup("") };
    feed->thread = thread_start(run, feed);
    return feed;
}

void top_feed_stop(struct top_feed *feed)
{
    flag_raise(feed->stop_flag);
    flag_raise(feed->wake_flag);
    pthread_join(feed->thread, NULL);
    close(feed->stop_flag);
    close(feed->wake_flag);
    top_news_free(&feed->news);
    free(feed->path);
    free(feed);
}

void top_feed_ask(struct top_feed *feed, const char *path, size_t limit)
{
    pthread_mutex_lock(&feed->lock);
    xreplace(&feed->path, path);
    feed->limit = limit;
    flag_raise(feed->wake_flag);
    pthread_mutex_unlock(&feed->lock);
}

bool top_feed_take(struct top_feed *feed, struct top_news *news)
{
    bool has_news;

    pthread_mutex_lock(&feed->lock);
    has_news = feed->has_news;
    *news = feed->news;
    feed->news = (struct top_news){ 0 };
    feed->has_news = false;
    pthread_mutex_unlock(&feed->lock);
    return has_news;
}
