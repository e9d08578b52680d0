#include "alert/expression.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/nearest.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "diagnose/device.h"
#include "model/meaning.h"
#include "model/state.h"

#define WORD_SIZE (EXPRESSION_MAX_LENGTH + 1)
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
#define STORE_FULLNESS "store.fullness"

/* By default an alert resolves this share of its threshold away from it. */
#define CLEAR_SHARE 0.05

/* These are a job's. The others are of a GPU that nobody holds, or say nothing. */
#define STATES "idle, hung, starved, light, working, startup, suspended"

struct parser {
    const char *at;
    const char *start; /* of what is being read */
    char word[WORD_SIZE];
    struct error *err;
};

/* Reads as many of the letters as follow any blanks. False if there are none. */
static bool read_word(struct parser *parser, const char *letters)
{
    size_t length;

    parser->start = parser->at + strspn(parser->at, " \t");
    length = strspn(parser->start, letters);
    snprintf(parser->word, sizeof(parser->word), "%.*s", (int)length, parser->start);
    parser->at = parser->start + length;
    return length;
}

static int refuse_left(struct parser *parser)
{
    struct strings known = { 0 };
    struct buf hint = { 0 };

    strings_split(&known, STORE_FULLNESS " state finding xid agent", " ");
    metric_each (metric)
        strings_add(&known, metric_info(metric)->name);
    nearest_suggest(&hint, parser->word, &known);
    error_format(parser->err, "there is no metric '%.80s'%s", parser->word,
                 hint.length ? hint.data : "; `sweat metrics` lists them");
    strings_free(&known);
    buf_free(&hint);
    return -1;
}

static int read_left(struct parser *parser, struct expression *expression)
{
    const char *word = parser->word;

    if (!read_word(parser, NAME_LETTERS))
        return error_set(parser->err, "expected a metric, state, finding, xid or agent, as in "
                                      "'gpu.temperature > 80' or 'state == hung'");
    expression->metric = metric_named(word);
    if (expression->metric)
        expression->kind = EXPRESSION_METRIC;
    else if (text_equal(word, STORE_FULLNESS))
        expression->kind = EXPRESSION_STORE;
    else if (text_equal(word, "state"))
        expression->kind = EXPRESSION_STATE;
    else if (text_equal(word, "finding"))
        expression->kind = EXPRESSION_FINDING;
    else if (text_equal(word, "xid"))
        expression->kind = EXPRESSION_XID;
    else if (text_equal(word, "agent"))
        expression->kind = EXPRESSION_SILENT;
    else
        return refuse_left(parser);
    return 0;
}

bool expression_has_threshold(const struct expression *expression)
{
    return expression->kind == EXPRESSION_METRIC || expression->kind == EXPRESSION_STORE;
}

static int read_comparison(struct parser *parser, struct expression *expression)
{
    const char *all = ">, >=, <, <=, ==, !=";
    const char *allowed = expression_has_threshold(expression)   ? all
                          : expression->kind == EXPRESSION_STATE ? "==, !="
                                                                 : "==";

    if (!read_word(parser, "<>=!~"))
        return error_set(parser->err, "expected a comparison: %s", allowed);
    if (!text_list_has(allowed, parser->word))
        return error_set(parser->err, "'%.8s' is no comparison here; write %s%s", parser->word,
                         strchr(allowed, ',') ? "one of " : "", allowed);
    expression->comparison = text_list_position(all, parser->word);
    return 0;
}

/* What a number is multiplied by; 0 if the suffix does not fit the unit. */
static double scale_of(const char *suffix, const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = *suffix ? strchr(prefixes, toupper((unsigned char)*suffix)) : NULL;
    const char *rest = suffix + !!prefix;

    if (!*suffix || !strcasecmp(suffix, unit) ||
        (text_equal(unit, "°C") && text_equal(suffix, "C")))
        return 1;
    if (strncmp(unit, "bytes", 5) != 0)
        return 0;
    if (!(prefix && text_skip(&rest, "iB")))
        text_skip(&rest, "B");
    if (*rest && !(text_equal(rest, "/s") && text_equal(unit, "bytes/s")))
        return 0;
    return prefix ? pow(1024, (double)(prefix - prefixes + 1)) : 1;
}

static double lowest(const struct expression *expression)
{
    return expression->metric ? metric_info(expression->metric)->low : 0;
}

static double highest(const struct expression *expression)
{
    return expression->metric ? metric_info(expression->metric)->high : 100;
}

static bool is_joiner(const char *word)
{
    return !strcasecmp(word, "and") || !strcasecmp(word, "or") || !strcasecmp(word, "for");
}

static int read_value(struct parser *parser, const struct expression *expression, double *value)
{
    const char *unit = expression_unit(expression);
    const char *number;
    char *end;

    read_word(parser, "0123456789.+-eE");
    number = parser->start;
    *value = strtod(parser->word, &end);
    if (end == parser->word || !isfinite(*value))
        return error_set(parser->err, "expected a number%s%s", *unit ? ", in " : "", unit);
    parser->at = number + (end - parser->word);
    if (read_word(parser, NAME_LETTERS "%/°") && is_joiner(parser->word))
        parser->at = parser->start;
    else if (scale_of(parser->word, unit) == 0)
        return error_set(parser->err, "'%.20s' is not this metric's unit, which is %s",
                         parser->word, *unit ? unit : "none");
    else
        *value *= scale_of(parser->word, unit);
    if (*value >= lowest(expression) && *value <= highest(expression))
        return 0;
    parser->start = number;
    return error_set(parser->err, "that is outside the metric's range, %s to %s",
                     units_label(lowest(expression), unit).text,
                     units_label(highest(expression), unit).text);
}

static int read_threshold(struct parser *parser, struct expression *expression)
{
    const char *start = parser->at + strspn(parser->at, " \t");

    if (read_value(parser, expression, &expression->threshold) < 0)
        return -1;
    if (!expression_is_ordered(expression) ||
        expression_compare(expression, lowest(expression), expression->threshold) ||
        expression_compare(expression, highest(expression), expression->threshold))
        return 0;
    parser->start = start;
    return error_set(parser->err, "no reading can be beyond that, so the rule would never fire");
}

static int take_state(struct parser *parser, struct expression *expression)
{
    if (!text_list_has(STATES, parser->word))
        return error_set(parser->err, "expected a state of a held GPU: " STATES);
    expression->states |= 1U << state_named(parser->word);
    return 0;
}

static int take_xid(struct parser *parser, struct expression *expression)
{
    const int cause = text_list_position("unknown, program, hardware, system", parser->word);

    if (cause >= 0)
        expression->causes |= 1U << cause;
    else if (expression->code_count == EXPRESSION_MAX_CODES)
        return error_set(parser->err, "there may be %d codes at most", EXPRESSION_MAX_CODES);
    else if (!number_parse(parser->word, 1, 9999, &expression->codes[expression->code_count++]))
        return error_set(parser->err, "expected an Xid's number, or its likely cause: hardware, "
                                      "system, program or unknown");
    return 0;
}

static int read_list(struct parser *parser, struct expression *expression,
                     int (*take)(struct parser *parser, struct expression *expression))
{
    do {
        read_word(parser, NAME_LETTERS);
        if (take(parser, expression) < 0)
            return -1;
    } while (read_word(parser, ","));
    return 0;
}

static int read_states(struct parser *parser, struct expression *expression)
{
    if (read_list(parser, expression, take_state) < 0)
        return -1;
    /* Nobody who writes "not working" means a job that is starting or suspended. */
    if (expression->comparison == COMPARE_UNEQUAL)
        expression->states = ~expression->states & ~(1U << STATE_STARTUP | 1U << STATE_SUSPENDED);
    return 0;
}

static int read_finding(struct parser *parser, struct expression *expression)
{
    struct buf kinds = { 0 };

    read_word(parser, NAME_LETTERS);
    if (finding_kind_named(parser->word) >= 0) {
        expression->finding = finding_kind_named(parser->word);
        if (expression->finding == FINDING_XID)
            expression->kind = EXPRESSION_XID;
        return 0;
    }
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        buf_join(&kinds, ", ", finding_kind_name(kind));
    error_format(parser->err, "expected a kind of finding: %s", kinds.data);
    buf_free(&kinds);
    return -1;
}

static int read_right(struct parser *parser, struct expression *expression)
{
    if (expression_has_threshold(expression))
        return read_threshold(parser, expression);
    if (expression->kind == EXPRESSION_STATE)
        return read_states(parser, expression);
    if (expression->kind == EXPRESSION_FINDING)
        return read_finding(parser, expression);
    if (expression->kind == EXPRESSION_XID)
        return read_list(parser, expression, take_xid);
    read_word(parser, NAME_LETTERS);
    return text_equal(parser->word, "silent") ? 0 : error_set(parser->err, "expected 'silent'");
}

static int read_end(struct parser *parser)
{
    read_word(parser, NAME_LETTERS);
    if (!*parser->start)
        return 0;
    if (!strcasecmp(parser->word, "for"))
        return error_set(parser->err, "the duration is given apart, with --for");
    return error_set(parser->err, "expected the end: a rule has one comparison");
}

int expression_parse(const char *text, struct expression *expression, size_t *fault,
                     struct error *err)
{
    struct parser parser = { text, text, .err = err };

    *expression = (struct expression){ 0 };
    *fault = EXPRESSION_MAX_LENGTH;
    if (strlen(text) > EXPRESSION_MAX_LENGTH)
        return error_set(err, "it is longer than %d characters", EXPRESSION_MAX_LENGTH);
    if (read_left(&parser, expression) == 0 && read_comparison(&parser, expression) == 0 &&
        read_right(&parser, expression) == 0 && read_end(&parser) == 0)
        return 0;
    *fault = parser.start - text;
    return -1;
}

int expression_parse_value(const struct expression *expression, const char *text, double *value,
                           struct error *err)
{
    struct parser parser = { text, text, .err = err };

    if (read_value(&parser, expression, value) < 0)
        return -1;
    return parser.at[strspn(parser.at, " \t")] ? error_set(err, "expected one number") : 0;
}

static const char *units_of_finding(enum finding_kind kind)
{
    switch (kind) {
    case FINDING_IDLE_CLUSTER:
    case FINDING_BACKLOG:
    case FINDING_SPARE_CAPACITY:
        return "cluster";
    case FINDING_REPEAT_OFFENDER:
    case FINDING_STRANDED_GPUS:
        return "node";
    default:
        return "gpu";
    case FINDING_TCP_FALLBACK:
    case FINDING_SLOW_START:
    case FINDING_OVERSIZED_REQUEST:
        return "job";
    }
}

/* The first is its own. */
static const char *units_of(const struct expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_METRIC:
        return metric_info(expression->metric)->domain == DOMAIN_GPU    ? "gpu, node, job"
               : metric_info(expression->metric)->domain == DOMAIN_NODE ? "node, job"
                                                                        : "job";
    case EXPRESSION_STATE:
        return "gpu, job";
    case EXPRESSION_FINDING:
        return units_of_finding(expression->finding);
    case EXPRESSION_XID:
        return "gpu";
    case EXPRESSION_SILENT:
        return "node";
    default:
        return "cluster";
    }
}

int expression_check_unit(const struct expression *expression, int64_t *unit, struct error *err)
{
    const char *units = units_of(expression);

    for (int64_t each = UNIT_GPU; !*unit && each <= UNIT_CLUSTER; each++) {
        if (text_list_position(units, alert_unit_name(each)) == 0)
            *unit = each;
    }
    if (text_list_has(units, alert_unit_name(*unit)))
        return 0;
    return error_set(err, "this cannot be judged per %s, only per %s", alert_unit_name(*unit),
                     units);
}

bool expression_is_ordered(const struct expression *expression)
{
    return expression_has_threshold(expression) && expression->comparison < COMPARE_EQUAL;
}

bool expression_is_about_work(const struct expression *expression)
{
    return expression->comparison == COMPARE_BELOW || expression->comparison == COMPARE_AT_MOST ||
           expression->comparison == COMPARE_EQUAL;
}

const char *expression_unit(const struct expression *expression)
{
    return expression->metric                     ? metric_info(expression->metric)->unit
           : expression->kind == EXPRESSION_STORE ? "%"
                                                  : "";
}

double expression_clear_value(const struct expression *expression, double clear)
{
    const double threshold = expression->threshold;
    const double band = fabs(threshold) * CLEAR_SHARE;

    if (!expression_is_ordered(expression))
        return NAN;
    if (!isnan(clear))
        return clear;
    /* It must stay within reach. */
    return expression->comparison < COMPARE_BELOW
               ? threshold - fmin(band, (threshold - lowest(expression)) / 2)
               : threshold + fmin(band, (highest(expression) - threshold) / 2);
}

bool expression_compare(const struct expression *expression, double value, double threshold)
{
    /* A mean has the errors of floating point. */
    const bool is_equal = fabs(value - threshold) <= 1e-9 * fabs(threshold);

    switch (expression->comparison) {
    case COMPARE_ABOVE:
        return value > threshold && !is_equal;
    case COMPARE_AT_LEAST:
        return value > threshold || is_equal;
    case COMPARE_BELOW:
        return value < threshold && !is_equal;
    case COMPARE_AT_MOST:
        return value < threshold || is_equal;
    default:
        return is_equal == (expression->comparison == COMPARE_EQUAL);
    }
}

bool expression_holds_always(const struct expression *expression, double threshold)
{
    return expression_compare(expression, lowest(expression), threshold) &&
           expression_compare(expression, highest(expression), threshold);
}

bool expression_matches_xid(const struct expression *expression, const struct event *event,
                            bool is_held)
{
    if (event->kind != EVENT_XID)
        return false;
    if (expression->finding == FINDING_XID)
        return device_is_fault(event) || (is_held && event->code != XID_TORN_DOWN);
    for (size_t i = 0; i < expression->code_count; i++) {
        if (expression->codes[i] == event->code)
            return true;
    }
    return expression->causes & 1U << meaning_of(event)->cause;
}
