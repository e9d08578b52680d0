#include "ship/archive.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "model/exposed.h"

#define SAMPLES_PER_LINE 10000
#define LINE_MAX_BYTES ((size_t)16 << 20)
#define HAUL_MAX_BYTES ((size_t)256 << 20)

bool archive_is_set(const struct archive_settings *settings)
{
    return *settings->url || *settings->insert_url || *settings->select_url;
}

static int check_url(const char *setting, const char *url, struct error *err)
{
    if (*url && link_check_url(url, err) < 0)
        return error_wrap(err, "%s", setting);
    if (strstr(url, "/api/v1/") || strpbrk(url, "?#"))
        return error_set(err, "%s: give only what comes before /api/v1", setting);
    return 0;
}

static bool is_tenant(const char *text)
{
    int64_t account;
    int64_t project = 0;

    return number_scan(&text, &account) &&
           (!text_skip(&text, ":") || number_scan(&text, &project)) && !*text &&
           account <= UINT32_MAX && project <= UINT32_MAX;
}

int archive_check_settings(const struct archive_settings *settings, struct error *err)
{
    if (*settings->url ? *settings->insert_url || *settings->select_url
                       : !*settings->insert_url || !*settings->select_url)
        return error_set(err, "give either url, or both insert_url and select_url");
    if (check_url("url", settings->url, err) < 0 ||
        check_url("insert_url", settings->insert_url, err) < 0 ||
        check_url("select_url", settings->select_url, err) < 0)
        return -1;
    if (*settings->tenant && !is_tenant(settings->tenant))
        return error_set(err, "tenant: write it as ACCOUNT or ACCOUNT:PROJECT, in numbers");
    if (*settings->tenant && strstr(settings->insert_url, "/insert/"))
        return error_set(err, "tenant: insert_url names one already");
    if (!text_list_has("error, gap", settings->missing))
        return error_set(err, "missing: '%s' is neither error nor gap", settings->missing);
    return link_check_settings(&settings->link, err);
}

/* side is "insert" or "select". */
static struct link *open_link(const struct archive_settings *settings, const char *base,
                              const char *side, const char *path, int stop_flag)
{
    struct buf url = { 0 };
    struct link *link;

    buf_puts(&url, *base ? base : settings->url);
    while (url.data[url.length - 1] == '/')
        buf_truncate(&url, url.length - 1);
    if (*settings->tenant)
        buf_printf(&url, "/%s/%s/prometheus", side, settings->tenant);
    buf_puts(&url, path);
    link = link_open(url.data, &settings->link, stop_flag);
    buf_free(&url);
    return link;
}

struct link *archive_open_insert(const struct archive_settings *settings, int stop_flag)
{
    return open_link(settings, settings->insert_url, "insert", "/api/v1/write", stop_flag);
}

void archive_open(struct archive *archive, const struct archive_settings *settings,
                  struct label store, int stop_flag)
{
    archive->insert = archive_open_insert(settings, stop_flag);
    archive->select =
        open_link(settings, settings->select_url, "select", "/api/v1/export", stop_flag);
    archive->store = store;
}

void archive_close(struct archive *archive)
{
    link_close(archive->insert);
    link_close(archive->select);
}

struct listing {
    void (*visit)(void *context, const json_t *line);
    void *context;
    struct buf line;
};

static int take_line(struct listing *listing, struct error *err)
{
    json_t *line = json_loadb(buf_text(&listing->line), listing->line.length,
                              JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const json_t *times = json_at(line, "timestamps");
    const bool is_good = json_is_object(json_at(line, "metric")) && json_is_array(times) &&
                         json_array_size(times) == json_array_size(json_at(line, "values"));

    if (is_good)
        listing->visit(listing->context, line);
    json_decref(line);
    buf_truncate(&listing->line, 0);
    return is_good ? 0 : error_set(err, "its answer is not an export of series");
}

static int take_piece(void *context, const char *data, size_t length, struct error *err)
{
    struct listing *listing = context;
    const char *end;

    while ((end = memchr(data, '\n', length))) {
        buf_append(&listing->line, data, end - data);
        length -= end + 1 - data;
        data = end + 1;
        if (listing->line.length && take_line(listing, err) < 0)
            return -1;
    }
    buf_append(&listing->line, data, length);
    return listing->line.length > LINE_MAX_BYTES ? error_set(err, "its answer has an endless line")
                                                 : 0;
}

static void put_escaped(struct buf *out, const char *text)
{
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || *text == '_')
            buf_putc(out, *text);
        else
            buf_printf(out, "%%%02X", (unsigned char)*text);
    }
}

int archive_export(struct archive *archive, const struct strings *selectors, struct span span,
                   void (*visit)(void *context, const json_t *line), void *context,
                   struct error *err)
{
    static const char *const headers[] = { "Content-Type: application/x-www-form-urlencoded",
                                           NULL };
    struct listing listing = { visit, context, { 0 } };
    struct buf form = { 0 };
    struct post post = { headers, &form, take_piece, .context = &listing };
    int result;

    /* Both ends count, and a cluster would otherwise answer without a node that is down. */
    buf_printf(&form,
               "start=%" PRId64 "&end=%" PRId64 "&max_rows_per_line=%d&deny_partial_response=1",
               span.from_ms / SECOND_MS, (span.to_ms - 1) / SECOND_MS, SAMPLES_PER_LINE);
    vec_each (selector, selectors) {
        /* It remembers for 10 s which series a selector has matched, and would miss new ones. So
         * each has a condition that always holds, and is never the same. */
        char *whole = xasprintf("{%s,asked!=\"%" PRIx64 "\"}", *selector, number_random());

        buf_puts(&form, "&match%5B%5D=");
        put_escaped(&form, whole);
        free(whole);
    }
    result = link_post(archive->select, &post, err);
    if (result == 0 && listing.line.length)
        result = take_line(&listing, err);
    buf_free(&listing.line);
    buf_free(&form);
    return result;
}

static struct label haul_key(const struct chunk_key *key, int64_t layer)
{
    struct label name;

    snprintf(name.text, sizeof(name.text), "%" PRIx64 " %" PRIx64, chunk_id_of(key), layer);
    return name;
}

const struct facets *haul_get(const struct haul *haul, const struct chunk_key *key, int layer)
{
    return map_get(&haul->facets, haul_key(key, layer).text);
}

bool haul_has(const struct haul *haul, const struct receipt *receipt, struct chunk *chunk)
{
    const struct facets *facets = haul_get(haul, &receipt->key, receipt->layer);

    if (facets)
        facets_to_chunk(facets, chunk);
    else
        *chunk = (struct chunk){ .key = receipt->key };
    return !(facets && facets->is_torn) && chunk_checksum(chunk) == receipt->checksum;
}

void haul_free(struct haul *haul)
{
    map_free(&haul->facets, free);
}

struct reading {
    enum period period;
    struct span span;
    struct haul *haul;
    size_t bytes;
};

/* False if it is no series of a chunk. */
static bool identify(const json_t *labels, struct chunk_key *key, int *facet, int64_t *layer)
{
    const char *name = json_text_at(labels, labels_key(LABEL_NAME));
    const char *stat = json_text_at(labels, labels_key(LABEL_STAT));
    const char *layer_text = json_text_at(labels, labels_key(LABEL_LAYER));
    char stem[sizeof(struct exposed)];

    snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, ":"), name);
    key->metric = exposed_metric(stem);
    *facet = *stat ? facets_named(stat) : FACET_MEAN;
    return key->metric && *facet >= 0 &&
           number_parse(json_text_at(labels, labels_key(LABEL_SUBJECT)), 0, INT32_MAX,
                        &key->subject) &&
           number_parse(*layer_text ? layer_text : "0", 0, UINT16_MAX, layer);
}

/* NULL once there are too many. */
static struct facets *facets_for(struct reading *reading, struct chunk_key key, int64_t layer)
{
    const struct label name = haul_key(&key, layer);
    struct facets *facets = map_get(&reading->haul->facets, name.text);

    if (facets || reading->bytes > HAUL_MAX_BYTES)
        return facets;
    facets = facets_create(key);
    map_put(&reading->haul->facets, name.text, facets);
    reading->bytes += FACET_COUNT * chunk_cell_count(key.period) * sizeof(int64_t);
    return facets;
}

static void take_samples(void *context, const json_t *line)
{
    struct reading *reading = context;
    const json_t *values = json_at(line, "values");
    struct chunk_key key = { .period = reading->period };
    struct facets *facets = NULL;
    const json_t *time;
    int64_t layer;
    int facet;
    size_t i;

    if (!identify(json_at(line, "metric"), &key, &facet, &layer))
        return;
    json_array_foreach (json_at(line, "timestamps"), i, time) {
        const json_t *value = json_array_get(values, i);
        const double time_ms = json_number_value(time);

        if (time_ms < (double)reading->span.from_ms || time_ms >= (double)reading->span.to_ms)
            continue;
        key.start_ms = round_down((int64_t)time_ms, chunk_length_ms(key.period));
        if (!facets || facets->key.start_ms != key.start_ms)
            facets = facets_for(reading, key, layer);
        if (facets)
            facets_add(facets, facet, (int64_t)time_ms,
                       json_is_number(value) ? json_number_value(value) : NAN);
    }
}

static void add_selector(struct strings *selectors, const bool has[METRIC_END], const char *suffix,
                         const char *rest)
{
    struct buf names = { 0 };

    metric_each (metric) {
        if (has[metric])
            buf_printf(&names, "%s%s%s", names.length ? "|" : "", exposed_as(metric)->name, suffix);
    }
    *vec_push(selectors) = xasprintf("__name__=~\"%s\",%s", buf_text(&names), rest);
    buf_free(&names);
}

int archive_read(struct archive *archive, const struct receipt *receipts, size_t count,
                 struct haul *haul, struct error *err)
{
    const enum period period = receipts->key.period;
    struct reading reading = { period, { CLOCK_MAX_MS, 0 }, haul, 0 };
    bool has[METRIC_END] = { false };
    struct strings selectors = { 0 };
    struct buf rest = { 0 };
    int result;

    buf_printf(&rest, "store=\"%s\",subject=~\"", archive->store.text);
    for (const struct receipt *receipt = receipts; receipt < receipts + count; receipt++) {
        const struct chunk_key *key = &receipt->key;

        has[key->metric] = true;
        reading.span.from_ms = min64(reading.span.from_ms, key->start_ms);
        reading.span.to_ms = max64(reading.span.to_ms, key->start_ms + chunk_length_ms(period));
        if (receipt == receipts || receipt[-1].key.subject != key->subject)
            buf_printf(&rest, "%s%" PRId64, receipt == receipts ? "" : "|", key->subject);
    }
    buf_putc(&rest, '"');
    if (period == PERIOD_10S)
        add_selector(&selectors, has, "", rest.data);
    buf_printf(&rest, ",period=\"%s\"", labels_period(period));
    add_selector(&selectors, has, FACETS_SUFFIX, rest.data);
    result = archive_export(archive, &selectors, reading.span, take_samples, &reading, err);
    if (result == 0 && reading.bytes > HAUL_MAX_BYTES)
        result = error_set(err, "its answer has far more series than the hub has written");
    strings_free(&selectors);
    buf_free(&rest);
    return result;
}
