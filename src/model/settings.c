#include "model/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <ini.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#define FILE_MAX_BYTES ((size_t)1 << 20)

enum kind {
    KIND_TEXT,
    KIND_LIST, /* text; the file may give it on several lines */
    KIND_BOOL,
    KIND_TOGGLE,
    KIND_NUMBER,
    KIND_SIZE,
    KIND_DURATION,
    KIND_PRICE,
    KIND_WEEKDAY,
    KIND_TIME_OF_DAY,
    KIND_RECLAIM_MODE,
    KIND_METRICS_NAMES,
};

static const struct setting {
    const char *name;
    enum kind kind;
    size_t offset;
    const char *initial;
    const char *low, *high; /* for numbers, sizes and durations */
} table[] = {
#define AT(member) offsetof(struct settings, member)
    { "client.hub", KIND_TEXT, AT(client.hub), SETTINGS_DEFAULT_HUB, NULL, NULL },
    { "client.token_file", KIND_TEXT, AT(client.token_file), "", NULL, NULL },
    { "client.fingerprint", KIND_TEXT, AT(client.fingerprint), "", NULL, NULL },
    { "client.ca_file", KIND_TEXT, AT(client.ca_file), "", NULL, NULL },
    { "client.hub_user", KIND_TEXT, AT(client.hub_user), "sweat", NULL, NULL },
    { "client.plain_http", KIND_BOOL, AT(client.plain_http), "no", NULL, NULL },
    { "agent.node", KIND_TEXT, AT(agent.node), "", NULL, NULL },
    { "agent.token_file", KIND_TEXT, AT(agent.token_file), "", NULL, NULL },
    { "agent.spool", KIND_TEXT, AT(agent.spool), "/var/spool/sweat", NULL, NULL },
    { "agent.spool_limit", KIND_SIZE, AT(agent.spool_limit_bytes), "64M", "64K", "1T" },
    { "agent.interval", KIND_DURATION, AT(agent.interval_ms), "10s", "1s", "10s" },
    { "agent.sysroot", KIND_TEXT, AT(agent.sysroot), "/", NULL, NULL },
    { "agent.driver_deadline", KIND_DURATION, AT(agent.driver_deadline_ms), "20s", "1s", "10m" },
    { "agent.slurm_devices", KIND_LIST, AT(agent.slurm_devices), "", NULL, NULL },
    { "agent.slurmd_log", KIND_TEXT, AT(agent.slurmd_log), "", NULL, NULL },
    { "agent.dcgm", KIND_BOOL, AT(agent.dcgm), "no", NULL, NULL },
    { "agent.dcgm_address", KIND_TEXT, AT(agent.dcgm_address), "127.0.0.1", NULL, NULL },
    { "agent.metrics", KIND_TEXT, AT(agent.metrics), "", NULL, NULL },
    { "agent.metrics_names", KIND_METRICS_NAMES, AT(agent.metrics_names), "sweat", NULL, NULL },
    { "agent.push", KIND_TOGGLE, AT(agent.push), "auto", NULL, NULL },
    { "hub.data", KIND_TEXT, AT(hub.data), "/var/lib/sweat", NULL, NULL },
    { "hub.listen", KIND_TEXT, AT(hub.listen), "127.0.0.1:8370", NULL, NULL },
    { "hub.tls", KIND_TOGGLE, AT(hub.tls), "auto", NULL, NULL },
    { "hub.tls_cert", KIND_TEXT, AT(hub.tls_cert), "", NULL, NULL },
    { "hub.tls_key", KIND_TEXT, AT(hub.tls_key), "", NULL, NULL },
    { "hub.cluster", KIND_TEXT, AT(hub.cluster), "", NULL, NULL },
    { "hub.max_connections", KIND_NUMBER, AT(hub.max_connections), "30000", "4", "60000" },
    { "hub.request_timeout", KIND_DURATION, AT(hub.request_timeout_ms), "2m", "1s", "1h" },
    { "hub.request_rate", KIND_NUMBER, AT(hub.request_rate), "200", "1", "1000000" },
    { "access.admins", KIND_LIST, AT(access.admins), "", NULL, NULL },
    { "access.agents", KIND_LIST, AT(access.agents), "", NULL, NULL },
    { "access.users_see_all_jobs", KIND_BOOL, AT(access.users_see_all_jobs), "no", NULL, NULL },
    { "access.munge", KIND_BOOL, AT(access.munge), "yes", NULL, NULL },
    { "access.munge_socket", KIND_TEXT, AT(access.munge_socket), "", NULL, NULL },
    { "web.url", KIND_TEXT, AT(web.url), "", NULL, NULL },
    { "web.session_lifetime", KIND_DURATION, AT(web.session_lifetime_ms), "1d", "1m", "1y" },
    { "web.sso_proxies", KIND_LIST, AT(web.sso_proxies), "", NULL, NULL },
    { "web.sso_secret_file", KIND_TEXT, AT(web.sso_secret_file), "", NULL, NULL },
    { "web.sso_header", KIND_TEXT, AT(web.sso_header), "X-Forwarded-User", NULL, NULL },
    { "web.sso_logout_url", KIND_TEXT, AT(web.sso_logout_url), "", NULL, NULL },
    { "slurm.poll", KIND_TOGGLE, AT(slurm.poll), "auto", NULL, NULL },
    { "slurm.interval", KIND_DURATION, AT(slurm.interval_ms), "10s", "1s", "10m" },
    { "slurm.timeout", KIND_DURATION, AT(slurm.timeout_ms), "60s", "1s", "1h" },
    { "reclaim.mode", KIND_RECLAIM_MODE, AT(reclaim.mode), "off", NULL, NULL },
    { "reclaim.warn_after", KIND_DURATION, AT(reclaim.warn_after_ms), "1h", "10s", "30d" },
    { "reclaim.warn_again_after", KIND_DURATION, AT(reclaim.warn_again_after_ms), "2h", "10s",
      "30d" },
    { "reclaim.cancel_after", KIND_DURATION, AT(reclaim.cancel_after_ms), "3h", "10s", "30d" },
    { "reclaim.max_per_hour", KIND_NUMBER, AT(reclaim.max_per_hour), "5", "1", "10000" },
    { "reclaim.exempt_users", KIND_LIST, AT(reclaim.exempt_users), "", NULL, NULL },
    { "reclaim.exempt_accounts", KIND_LIST, AT(reclaim.exempt_accounts), "", NULL, NULL },
    { "reclaim.exempt_partitions", KIND_LIST, AT(reclaim.exempt_partitions), "", NULL, NULL },
    { "reclaim.exempt_qos", KIND_LIST, AT(reclaim.exempt_qos), "", NULL, NULL },
    { "reclaim.exempt_interactive", KIND_BOOL, AT(reclaim.exempt_interactive), "yes", NULL, NULL },
    { "reclaim.spare_busy_cpus", KIND_BOOL, AT(reclaim.spare_busy_cpus), "yes", NULL, NULL },
    { "reclaim.notify", KIND_LIST, AT(reclaim.notify), "", NULL, NULL },
    { "retention.10s", KIND_DURATION, AT(retention.series_ms[PERIOD_10S]), "7d", "1h", "forever" },
    { "retention.60s", KIND_DURATION, AT(retention.series_ms[PERIOD_60S]), "30d", "1h", "forever" },
    { "retention.300s", KIND_DURATION, AT(retention.series_ms[PERIOD_300S]), "90d", "1h",
      "forever" },
    { "retention.1h", KIND_DURATION, AT(retention.series_ms[PERIOD_1H]), "2y", "1h", "forever" },
    { "retention.1d", KIND_DURATION, AT(retention.series_ms[PERIOD_1D]), "5y", "1d", "forever" },
    { "retention.jobs", KIND_DURATION, AT(retention.jobs_ms), "forever", "1d", "forever" },
    { "retention.events", KIND_DURATION, AT(retention.events_ms), "1y", "1h", "forever" },
    { "store.series", KIND_TEXT, AT(store.series), "sqlite", NULL, NULL },
    { "store.recent", KIND_DURATION, AT(store.recent_ms), "1d", "1h", "1y" },
    { "victoriametrics.url", KIND_TEXT, AT(victoriametrics.url), "", NULL, NULL },
    { "victoriametrics.insert_url", KIND_TEXT, AT(victoriametrics.insert_url), "", NULL, NULL },
    { "victoriametrics.select_url", KIND_TEXT, AT(victoriametrics.select_url), "", NULL, NULL },
    { "victoriametrics.tenant", KIND_TEXT, AT(victoriametrics.tenant), "", NULL, NULL },
    { "victoriametrics.user", KIND_TEXT, AT(victoriametrics.link.user), "", NULL, NULL },
    { "victoriametrics.password_file", KIND_TEXT, AT(victoriametrics.link.password_file), "", NULL,
      NULL },
    { "victoriametrics.token_file", KIND_TEXT, AT(victoriametrics.link.token_file), "", NULL,
      NULL },
    { "victoriametrics.ca_file", KIND_TEXT, AT(victoriametrics.link.ca_file), "", NULL, NULL },
    { "victoriametrics.timeout", KIND_DURATION, AT(victoriametrics.link.timeout_ms), "20s", "1s",
      "10m" },
    { "victoriametrics.settle", KIND_DURATION, AT(victoriametrics.settle_ms), "1m", "1s", "1h" },
    { "victoriametrics.missing", KIND_TEXT, AT(victoriametrics.missing), "error", NULL, NULL },
    { "remote_write.url", KIND_TEXT, AT(remote_write.url), "", NULL, NULL },
    { "remote_write.tenant", KIND_TEXT, AT(remote_write.tenant), "", NULL, NULL },
    { "remote_write.user", KIND_TEXT, AT(remote_write.link.user), "", NULL, NULL },
    { "remote_write.password_file", KIND_TEXT, AT(remote_write.link.password_file), "", NULL,
      NULL },
    { "remote_write.token_file", KIND_TEXT, AT(remote_write.link.token_file), "", NULL, NULL },
    { "remote_write.ca_file", KIND_TEXT, AT(remote_write.link.ca_file), "", NULL, NULL },
    { "remote_write.timeout", KIND_DURATION, AT(remote_write.link.timeout_ms), "20s", "1s", "10m" },
    { "remote_write.backfill", KIND_DURATION, AT(remote_write.backfill_ms), "forever", "0s",
      "forever" },
    { "ledger.gpu_hour_price", KIND_PRICE, AT(prices.gpu_hour), "", NULL, NULL },
    { "ledger.type_prices", KIND_LIST, AT(prices.by_type), "", NULL, NULL },
    { "ledger.kwh_price", KIND_PRICE, AT(prices.kwh), "", NULL, NULL },
    { "ledger.currency", KIND_TEXT, AT(prices.currency), "", NULL, NULL },
    { "diagnosis.idle_util", KIND_NUMBER, AT(rules.idle_util), "2", "0", "50" },
    { "diagnosis.idle_after", KIND_DURATION, AT(rules.idle_after_ms), "2m", "10s", "1d" },
    { "diagnosis.startup_max", KIND_DURATION, AT(rules.startup_max_ms), "10m", "0s", "1d" },
    { "diagnosis.sustained_work", KIND_DURATION, AT(rules.sustained_work_ms), "30s", "10s", "1h" },
    { "diagnosis.interactive_idle_after", KIND_DURATION, AT(rules.interactive_idle_after_ms), "30m",
      "10s", "1d" },
    { "diagnosis.hung_after", KIND_DURATION, AT(rules.hung_after_ms), "5m", "30s", "1d" },
    { "diagnosis.hung_power", KIND_NUMBER, AT(rules.hung_power), "40", "0", "100" },
    { "diagnosis.starved_gaps", KIND_NUMBER, AT(rules.starved_gaps), "25", "1", "100" },
    { "diagnosis.light_util", KIND_NUMBER, AT(rules.light_util), "50", "0", "100" },
    { "diagnosis.light_power", KIND_NUMBER, AT(rules.light_power), "35", "0", "100" },
    { "diagnosis.light_sm_active", KIND_NUMBER, AT(rules.light_sm_active), "25", "0", "100" },
    { "alerts.notify", KIND_LIST, AT(alerts.notify), "", NULL, NULL },
    { "alerts.group_wait", KIND_DURATION, AT(alerts.group_wait_ms), "15s", "0s", "1h" },
    { "alerts.timeout", KIND_DURATION, AT(alerts.timeout_ms), "30s", "1s", "10m" },
    { "alerts.retry_for", KIND_DURATION, AT(alerts.retry_for_ms), "1d", "1s", "7d" },
    { "alerts.resend", KIND_DURATION, AT(alerts.resend_ms), "1m", "1s", "1h" },
    { "alerts.proxy", KIND_TEXT, AT(alerts.proxy), "", NULL, NULL },
    { "alerts.no_proxy", KIND_LIST, AT(alerts.no_proxy), "localhost,127.0.0.1,::1", NULL, NULL },
    { "alerts.ca_file", KIND_TEXT, AT(alerts.ca_file), "", NULL, NULL },
    { "digest.enabled", KIND_BOOL, AT(digest.enabled), "no", NULL, NULL },
    { "digest.day", KIND_WEEKDAY, AT(digest.day), "monday", NULL, NULL },
    { "digest.time", KIND_TIME_OF_DAY, AT(digest.time_ms), "08:00", NULL, NULL },
    { "digest.min_lost", KIND_DURATION, AT(digest.min_lost_ms), "1h", "0s", "1y" },
    { "digest.exempt_users", KIND_LIST, AT(digest.exempt_users), "", NULL, NULL },
    { "mail.server", KIND_TEXT, AT(mail.server), "", NULL, NULL },
    { "mail.tls", KIND_TEXT, AT(mail.tls), "auto", NULL, NULL },
    { "mail.ca_file", KIND_TEXT, AT(mail.ca_file), "", NULL, NULL },
    { "mail.user", KIND_TEXT, AT(mail.user), "", NULL, NULL },
    { "mail.password_file", KIND_TEXT, AT(mail.password_file), "", NULL, NULL },
    { "mail.from", KIND_TEXT, AT(mail.from), "", NULL, NULL },
    { "mail.domain", KIND_TEXT, AT(mail.domain), "", NULL, NULL },
    { "mail.lookup", KIND_TEXT, AT(mail.lookup), "", NULL, NULL },
};

static void *slot(struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

static const struct setting *find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (text_equal(table[i].name, name))
            return &table[i];
    }
    return NULL;
}

/* -1 if it is none of them. */
static int parse_toggle(const char *value)
{
    static const char *const words[] = { "no", "yes", "off", "on", "false", "true", "0", "1" };

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!strcasecmp(value, words[i]))
            return i % 2 ? TOGGLE_ON : TOGGLE_OFF;
    }
    return strcasecmp(value, "auto") ? -1 : TOGGLE_AUTO;
}

static bool parse_quantity(enum kind kind, const char *text, int64_t *value)
{
    if (kind == KIND_NUMBER)
        return number_parse(text, 0, INT64_MAX, value);
    if (kind == KIND_SIZE)
        return number_parse_size(text, value);
    *value = CLOCK_MAX_MS;
    return text_equal(text, "forever") || clock_parse_duration(text, value);
}

static int set_quantity(int64_t *value, const struct setting *setting, const char *text,
                        struct error *err)
{
    const char *noun = setting->kind == KIND_NUMBER ? "a whole number"
                       : setting->kind == KIND_SIZE ? "a size"
                                                    : "a duration";
    int64_t parsed = 0;
    int64_t low = 0;
    int64_t high = 0;

    parse_quantity(setting->kind, setting->low, &low);
    parse_quantity(setting->kind, setting->high, &high);
    if (!parse_quantity(setting->kind, text, &parsed) || parsed < low || parsed > high)
        return error_set(err, "'%s' is not %s from %s to %s", text, noun, setting->low,
                         setting->high);
    /* Frames must not straddle the store's windows. */
    if (setting->offset == AT(agent.interval_ms) && WINDOW_MS % parsed)
        return error_set(err, "'%s' is not 1s, 2s, 5s or 10s", text);
    *value = parsed;
    return 0;
}

static int set_weekday(int64_t *day, const char *text, struct error *err)
{
    static const char *const names[] = { "sunday",   "monday", "tuesday", "wednesday",
                                         "thursday", "friday", "saturday" };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strlen(text) >= 3 && !strncasecmp(text, names[i], strlen(text))) {
            *day = (int64_t)i;
            return 0;
        }
    }
    return error_set(err, "'%s' is not a day of the week, such as monday", text);
}

static int set_time_of_day(int64_t *time_ms, const char *text, struct error *err)
{
    struct tm parts = { 0 };
    const char *rest = strptime(text, "%H:%M", &parts);

    if (!rest || *rest)
        return error_set(err, "'%s' is not a time of day, such as 08:00", text);
    *time_ms = parts.tm_hour * HOUR_MS + parts.tm_min * MINUTE_MS;
    return 0;
}

const char *settings_reclaim_mode_name(enum reclaim_mode mode)
{
    static const char *const names[] = { "off", "dry_run", "warn", "cancel" };

    return names[mode];
}

static int set_reclaim_mode(enum reclaim_mode *mode, const char *value, struct error *err)
{
    for (enum reclaim_mode each = RECLAIM_OFF; each <= RECLAIM_CANCEL; each++) {
        if (text_equal(value, settings_reclaim_mode_name(each))) {
            *mode = each;
            return 0;
        }
    }
    return error_set(err, "'%s' is not off, dry_run, warn or cancel", value);
}

static int set_metrics_names(enum metrics_names *names, const char *value, struct error *err)
{
    const int position = text_list_position("sweat, dcgm, both", value);

    if (position < 0)
        return error_set(err, "'%s' is not sweat, dcgm or both", value);
    *names = (enum metrics_names)position;
    return 0;
}

static int set(struct settings *settings, const struct setting *setting, const char *value,
               struct error *err)
{
    const int toggle = parse_toggle(value);

    switch (setting->kind) {
    case KIND_TEXT:
    case KIND_LIST:
        if (!*value && *setting->initial)
            return error_set(err, "it cannot be empty");
        if (setting->offset == AT(prices.by_type) && prices_check_types(value, err) < 0)
            return -1;
        xreplace(slot(settings, setting), value);
        settings->client.is_hub_named |= setting->offset == AT(client.hub);
        return 0;
    case KIND_PRICE:
        return prices_parse(value, slot(settings, setting), err);
    case KIND_WEEKDAY:
        return set_weekday(slot(settings, setting), value, err);
    case KIND_TIME_OF_DAY:
        return set_time_of_day(slot(settings, setting), value, err);
    case KIND_RECLAIM_MODE:
        return set_reclaim_mode(slot(settings, setting), value, err);
    case KIND_METRICS_NAMES:
        return set_metrics_names(slot(settings, setting), value, err);
    case KIND_BOOL:
        if (toggle < 0 || toggle == TOGGLE_AUTO)
            return error_set(err, "'%s' is not yes or no", value);
        *(bool *)slot(settings, setting) = toggle == TOGGLE_ON;
        return 0;
    case KIND_TOGGLE:
        if (toggle < 0)
            return error_set(err, "'%s' is not auto, on or off", value);
        *(enum toggle *)slot(settings, setting) = toggle;
        return 0;
    default:
        return set_quantity(slot(settings, setting), setting, value, err);
    }
}

int settings_set(struct settings *settings, const char *name, const char *value, struct error *err)
{
    const struct setting *setting = find(name);

    return setting ? set(settings, setting, value, err) : error_set(err, "no such setting");
}

struct parser {
    struct settings *settings;
    const char *rest;
    int line;
    int set_on_line[COUNT_OF(table)];
    bool failed;
    struct error *err;
};

/* Feeds inih. Left alone it would cut a long line in two, and join an indented one to the last. */
static char *next_line(char *line, int size, void *context)
{
    struct parser *parser = context;
    const char *start = parser->rest + strspn(parser->rest, " \t");
    const size_t length = strcspn(start, "\n");

    if (!*start || parser->failed)
        return NULL;
    parser->line++;
    parser->rest = start + length + (start[length] == '\n');
    if (*start == '#' || *start == ';') {
        text_copy(line, size, "\n");
    } else if (length + 2 > (size_t)size) {
        parser->failed = true;
        error_format(parser->err,
                     "the line is longer than %d bytes; a list may be split over "
                     "several lines with the same key",
                     size - 2);
        return NULL;
    } else {
        snprintf(line, size, "%.*s\n", (int)length, start);
    }
    return line;
}

static int apply_entry(struct parser *parser, const char *section, const char *key, char *value)
{
    char name[128];
    const struct setting *setting;
    int *first_line;

    snprintf(name, sizeof(name), "%s.%s", section, key);
    setting = find(name);
    if (!*section)
        return error_set(parser->err, "'%s' comes before any [section]", key);
    if (!setting)
        return error_set(parser->err, "[%s] has no setting '%s'; see sweat.conf(5)", section, key);
    first_line = &parser->set_on_line[setting - table];
    if (*first_line && setting->kind == KIND_LIST) {
        char *longer = xasprintf("%s,%s", *(char **)slot(parser->settings, setting), value);
        const int result = set(parser->settings, setting, longer, parser->err);

        free(longer);
        return result < 0 ? error_wrap(parser->err, "[%s] %s", section, key) : 0;
    }
    if (*first_line)
        return error_set(parser->err, "[%s] %s was already set on line %d", section, key,
                         *first_line);
    *first_line = parser->line;
    if (set(parser->settings, setting, value, parser->err) < 0)
        return error_wrap(parser->err, "[%s] %s", section, key);
    return 0;
}

/* Takes off a trailing "# comment" and surrounding quotes, which inih leaves in the value. */
static char *bare_value(const char *value)
{
    size_t length = 0;

    while (value[length] && (value[length] != '#' || (length && !strchr(" \t", value[length - 1]))))
        length++;
    while (length && strchr(" \t", value[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0])
        return xstrndup(value + 1, length - 2);
    return xstrndup(value, length);
}

static int on_entry(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;
    char *bare = bare_value(value);

    parser->failed = apply_entry(parser, section, key, bare) < 0;
    free(bare);
    return 1;
}

/* Line ends of any system, and the no-break spaces of text pasted from a web page. */
static void normalise(struct buf *text)
{
    for (size_t i = 0; i < text->length; i++) {
        if (text->data[i] == '\r' && text->data[i + 1] != '\n')
            text->data[i] = '\n';
        else if (text->data[i] == '\xc2' && text->data[i + 1] == '\xa0')
            text->data[i] = text->data[i + 1] = ' ';
    }
}

static int load_file(struct settings *settings, const char *path, bool optional, struct error *err)
{
    struct parser parser = { .settings = settings, .err = err };
    struct buf text = { 0 };
    int result = file_read(AT_FDCWD, path, FILE_MAX_BYTES, &text, err);

    if (result < 0) {
        result = optional && errno == ENOENT ? 0 : -1;
    } else if (strlen(buf_text(&text)) != text.length) {
        result = error_set(err, "%s is not UTF-8 text: it has NUL bytes", path);
    } else {
        int bad_line;

        normalise(&text);
        parser.rest = buf_text(&text);
        text_skip(&parser.rest, "\xef\xbb\xbf");
        bad_line = ini_parse_stream(next_line, &parser, on_entry, &parser);
        if (bad_line)
            result = error_set(err, "%s:%d: expected [section] or key = value", path, bad_line);
        else if (parser.failed)
            result = error_wrap(err, "%s:%d", path, parser.line);
    }
    buf_free(&text);
    return result;
}

static const char *environment(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

int settings_load(struct settings *settings, const char *path, struct error *err)
{
    const char *hub = environment("SWEAT_HUB");
    const char *token = environment("SWEAT_TOKEN");

    *settings = (struct settings){ 0 };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        set(settings, &table[i], table[i].initial, err);
    settings->client.is_hub_named = false;
    settings->client.token = xstrdup(token ? token : "");
    if (!path)
        path = environment("SWEAT_CONFIG");
    if (load_file(settings, path ? path : SETTINGS_DEFAULT_PATH, !path, err) < 0)
        return -1;
    return hub ? settings_set(settings, "client.hub", hub, err) : 0;
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (table[i].kind == KIND_TEXT || table[i].kind == KIND_LIST)
            free(*(char **)slot(settings, &table[i]));
    }
    free(settings->client.token);
    *settings = (struct settings){ 0 };
}
