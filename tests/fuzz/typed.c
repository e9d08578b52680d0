/* What people type: settings, alert rules, and single words such as times and jobs' ids. */
#include <math.h>

#include "alert/form.h"
#include "alert/target.h"
#include "base/net.h"
#include "base/number.h"
#include "cli/signal_request.h"
#include "fuzz.h"
#include "model/channel.h"
#include "model/settings.h"

void fuzz_settings(const char *data, size_t size)
{
    struct settings settings;
    struct error err = { "" };

    if (settings_load(&settings, fuzz_file(data, size), &err) == 0)
        assert(!(prices_gpu_hour(&settings.prices, "h100") < 0) && settings.agent.interval_ms > 0);
    else
        assert(*err.message);
    settings_free(&settings);
}

static void read_rule(const char *data, size_t size)
{
    json_t *body = json_loadb(data, size, 0, NULL);
    struct form form = { body, .is_admin = true };
    struct alert_rule rule = { 0 };

    if (body && form_read_rule(&form, &rule) == 0)
        assert(rule.for_ms >= 0 && rule.for_ms <= CLOCK_MAX_MS && !isinf(rule.clear));
    alert_rule_free(&rule);
    json_decref(body);
}

void fuzz_alerts(const char *data, size_t size)
{
    struct expression expression;
    struct target target = { 0 };
    enum channel_kind kind;
    const char *address;
    struct error err;
    int64_t unit = 0;
    size_t fault;

    if (expression_parse(data, &expression, &fault, &err) < 0) {
        assert(fault <= strlen(data));
    } else {
        assert(!expression_has_threshold(&expression) || isfinite(expression.threshold));
        assert(expression_check_unit(&expression, &unit, &err) == 0);
    }
    target_parse(data, &target, &err);
    target_free(&target);
    if (channel_parse(data, &kind, &address, &err) == 0)
        free(channel_shown(data));
    read_rule(data, size);
}

static void read_times(const char *text)
{
    struct zoned_time zoned, again;
    int64_t ms;

    if (clock_parse_duration(text, &ms))
        assert(ms >= 0 && ms <= CLOCK_MAX_MS);
    if (clock_parse_time(text, FUZZ_NOW_MS, &ms))
        assert(ms >= 0 && ms <= CLOCK_MAX_MS);
    if (clock_parse_zoned(text, &zoned))
        assert(clock_parse_zoned(clock_zoned_label(zoned).text, &again) && again.ms == zoned.ms &&
               again.offset_s == zoned.offset_s);
}

static void pass_on(const char *data, size_t size)
{
    struct buf text = { 0 };
    json_t *valid;

    text_escape(&text, data);
    for (const char *at = buf_text(&text); *at; at++)
        assert((unsigned char)*at >= ' ' && *at != '\x7f');
    text_repair(&text, data, size);
    assert(strlen(buf_text(&text)) == text.length);
    valid = json_string(buf_text(&text));
    assert(valid);
    json_decref(valid);
    buf_truncate(&text, 0);
    text_csv_cell(&text, data);
    assert(!text.length || !strchr("=+-@", text.data[*text.data == '"']));
    buf_free(&text);
}

void fuzz_words(const char *data, size_t size)
{
    const char *second = text_next_line(data);
    struct signal_requests requests = { 0 };
    struct net_text address, again;
    struct job_ref ref;
    struct error err;
    int64_t bytes;
    double price;

    read_times(data);
    pass_on(data, size);
    if (number_parse_size(data, &bytes))
        assert(bytes >= 0);
    if (prices_parse(data, &price, &err) == 0)
        assert(!(price < 0) && !isinf(price));
    if (job_ref_parse(data, &ref, &err) == 0)
        assert(ref.id >= 0 && ref.part >= 0);
    if (net_parse_address(data, &address))
        assert(net_parse_address(address.text, &again) && text_equal(address.text, again.text));
    assert(compare64(text_compare_natural(data, second), 0) ==
           compare64(0, text_compare_natural(second, data)));
    signal_parse_lines(&(struct buf){ (char *)data, size, size + 1 }, &requests, &err);
    vec_free(&requests);
}
