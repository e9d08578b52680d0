#include "alert/form.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "alert/target.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_FOR_MS (30 * DAY_MS)
#define MAX_CHANNELS 10
#define MAX_USER_CHANNELS 3

/* Puts the key before the message that is there. */
static int blame(struct form *form, const char *key)
{
    form->field = key;
    return error_wrap(&form->err, "%s", key);
}

#define refuse(form, key, ...) (error_format(&(form)->err, __VA_ARGS__), blame(form, key))

int form_check_keys(struct form *form, const char *keys)
{
    const char *key;
    json_t *value;

    form->offset = -1;
    if (!json_is_object(form->body))
        return error_set(&form->err, "the body must be a JSON object, with some of: %s", keys);
    json_object_foreach ((json_t *)form->body, key, value) {
        if (!text_list_has(keys, key))
            return error_set(&form->err, "unknown key '%.40s'; this takes %s", key, keys);
    }
    return 0;
}

int form_read_duration(struct form *form, const char *key, int64_t most_ms, int64_t *duration_ms)
{
    const json_t *value = json_object_get(form->body, key);
    double length_ms = json_is_number(value) ? json_number_value(value) * SECOND_MS : -1;
    int64_t parsed_ms;

    if (!value || json_is_null(value)) {
        *duration_ms = value ? -1 : *duration_ms;
        return 0;
    }
    if (json_is_string(value) && clock_parse_duration(json_string_value(value), &parsed_ms))
        length_ms = (double)parsed_ms;
    if (length_ms < 0 || length_ms > (double)most_ms)
        return refuse(form, key, "expected a duration such as 90s, 5m or 1h30m, of %s at most",
                      clock_duration_label(most_ms / SECOND_MS).text);
    *duration_ms = (int64_t)length_ms / SECOND_MS * SECOND_MS;
    return 0;
}

int form_read_text(struct form *form, const char *key, char **text)
{
    const json_t *value = json_object_get(form->body, key);

    if (value && !json_is_null(value) &&
        (!json_is_string(value) || json_string_length(value) > FORM_MAX_TEXT))
        return refuse(form, key, "expected text of %d bytes at most", FORM_MAX_TEXT);
    if (value || !*text)
        xreplace(text, json_text_at(form->body, key));
    return 0;
}

/* Sets *choice to a position in choices, plus one, and to 0 for null. */
static int read_choice(struct form *form, const char *key, const char *choices, int64_t *choice)
{
    const json_t *value = json_object_get(form->body, key);

    if (!value)
        return 0;
    *choice = text_list_position(choices, json_text_at(form->body, key)) + 1;
    return *choice || json_is_null(value) ? 0 : refuse(form, key, "expected one of %s", choices);
}

/* NULL if the text lacks its secret, and none of the known channels has it. Each gives it once. */
static const char *restore_secret(const char *text, struct strings *known, struct map *taken)
{
    const size_t length = strlen(text);

    vec_each (channel, known) {
        char *shown = channel_shown(*channel);
        const bool is_it = text_equal(shown, text) && !map_get(taken, *channel);

        free(shown);
        if (is_it)
            return *channel;
    }
    return length > 4 && text_equal(text + length - 4, "/...") ? NULL : text;
}

static int check_channel(struct form *form, const char *channel)
{
    enum channel_kind kind;
    const char *address;

    if (!channel)
        return refuse(form, "notify", "a URL that ends in /... lacks its secret; give all of it");
    if (channel_parse(channel, &kind, &address, &form->err) < 0)
        return blame(form, "notify");
    form->is_forbidden = !form->is_admin && kind != CHANNEL_MAIL;
    return form->is_forbidden
               ? refuse(form, "notify", "only admins choose channels other than mail")
               : 0;
}

int form_read_channels(struct form *form, char **channels)
{
    const json_t *list = json_object_get(form->body, "notify");
    const size_t count = json_is_string(list) ? 1 : json_array_size(list);
    const size_t most = form->is_admin ? MAX_CHANNELS : MAX_USER_CHANNELS;
    struct strings known = { 0 };
    struct map taken = { 0 };
    struct buf joined = { 0 };
    int result = 0;

    if (!list)
        return 0;
    if ((!count && !json_is_array(list) && !json_is_null(list)) || count > most)
        return refuse(form, "notify", "expected a list of %zu channels at most", most);
    strings_split(&known, *channels ? *channels : "", "\n");
    for (size_t i = 0; result == 0 && i < count; i++) {
        const char *text = json_string_value(json_is_string(list) ? list : json_array_get(list, i));
        const char *channel = restore_secret(text ? text : "", &known, &taken);

        result = check_channel(form, channel);
        if (result < 0 || map_get(&taken, channel))
            continue;
        map_put(&taken, channel, form);
        buf_join(&joined, "\n", channel);
    }
    xreplace(channels, buf_text(&joined));
    buf_free(&joined);
    map_free(&taken, NULL);
    strings_free(&known);
    return result;
}

static int read_name(struct form *form, struct alert_rule *rule)
{
    const char *name = json_text_at(form->body, "name");

    if (*rule->name)
        return !*name || text_equal(name, rule->name)
                   ? 0
                   : refuse(form, "name", "a rule cannot be renamed; add another");
    if (!name_is_valid(name) || !isalnum((unsigned char)*name) || strlen(name) > FORM_MAX_NAME)
        return refuse(form, "name",
                      "'%.80s' is not a name for a rule: start with a letter or digit, and use up "
                      "to %d of those and . _ - @",
                      name, FORM_MAX_NAME);
    xreplace(&rule->name, name);
    return 0;
}

/* The threshold for resolving is a value of the old metric, and the unit may have been its own. */
static int leave_expression(struct form *form, struct alert_rule *rule,
                            const struct expression *old, const struct expression *new)
{
    int64_t own_unit = 0;

    if (old->kind == new->kind && old->metric == new->metric && old->finding == new->finding)
        return 0;
    if (!isnan(rule->clear) && !json_object_get(form->body, "clear"))
        return refuse(form, "clear",
                      "the rule's was chosen for another metric; give a new one, "
                      "or the default");
    expression_check_unit(old, &own_unit, &form->err);
    if (rule->unit == own_unit && !rule->attachments.count)
        rule->unit = 0;
    return 0;
}

static int read_when(struct form *form, struct alert_rule *rule, struct expression *expression)
{
    struct expression old;
    size_t fault;
    const bool has_old = expression_parse(rule->when, &old, &fault, &form->err) == 0;

    if (json_object_get(form->body, "when"))
        xreplace(&rule->when, json_text_at(form->body, "when"));
    if (expression_parse(rule->when, expression, &fault, &form->err) < 0) {
        form->offset = (int64_t)fault;
        return blame(form, "when");
    }
    return has_old ? leave_expression(form, rule, &old, expression) : 0;
}

static int check_clear(struct form *form, const struct expression *expression, double clear)
{
    const char *unit = expression_unit(expression);
    const bool is_above = expression->comparison < COMPARE_BELOW;

    if (!expression_is_ordered(expression))
        return refuse(form, "clear", "only a rule with >, >=, < or <= has a threshold to clear");
    if (is_above ? clear > expression->threshold : clear < expression->threshold)
        return refuse(form, "clear", "%s is %s the rule's threshold of %s, and must be %s it",
                      units_label(clear, unit).text, is_above ? "above" : "below",
                      units_label(expression->threshold, unit).text,
                      is_above ? "at or below" : "at or above");
    if (expression_holds_always(expression, clear))
        return refuse(form, "clear", "no reading can be beyond that, so it would never resolve");
    return 0;
}

static int read_clear(struct form *form, const struct expression *expression, double *clear)
{
    const json_t *value = json_object_get(form->body, "clear");
    char number[32];

    snprintf(number, sizeof(number), "%.17g", json_number_value(value));
    if (json_is_null(value))
        *clear = NAN;
    else if (value && !expression_is_ordered(expression))
        *clear = 0;
    else if (value &&
             expression_parse_value(
                 expression, json_is_number(value) ? number : json_text_at(form->body, "clear"),
                 clear, &form->err) < 0)
        return blame(form, "clear");
    return isnan(*clear) ? 0 : check_clear(form, expression, *clear);
}

static int read_unit(struct form *form, const struct expression *expression,
                     struct alert_rule *rule)
{
    int result = 0;

    if (read_choice(form, "per", ALERT_UNIT_NAMES, &rule->unit) < 0)
        return -1;
    if (expression_check_unit(expression, &rule->unit, &form->err) < 0)
        return blame(form, "per");
    vec_each (attachment, &rule->attachments) {
        struct target target;

        if (target_parse(attachment->target, &target, &form->err) < 0 ||
            target_check_unit(&target, rule->unit, &form->err) < 0)
            result = error_wrap(&form->err, "detach it from %.80s first", attachment->target);
        target_free(&target);
        if (result < 0)
            return blame(form, "per");
    }
    if (*rule->owner && rule->unit != UNIT_GPU && rule->unit != UNIT_JOB)
        return refuse(form, "per",
                      "a user's rule goes with jobs, so it is judged per gpu or per "
                      "job, and this is per %s",
                      alert_unit_name(rule->unit));
    return 0;
}

int form_read_rule(struct form *form, struct alert_rule *rule)
{
    struct expression expression;

    if (!rule->id) {
        rule->clear = NAN;
        rule->clear_for_ms = -1;
    }
    alert_rule_fill(rule);
    if (form_check_keys(form, "name, when, for, severity, notify, per, clear, clear_for, advice") <
            0 ||
        read_name(form, rule) < 0 || read_when(form, rule, &expression) < 0 ||
        form_read_channels(form, &rule->channels) < 0 || read_unit(form, &expression, rule) < 0 ||
        read_clear(form, &expression, &rule->clear) < 0 ||
        form_read_duration(form, "for", MAX_FOR_MS, &rule->for_ms) < 0 ||
        form_read_duration(form, "clear_for", MAX_FOR_MS, &rule->clear_for_ms) < 0 ||
        read_choice(form, "severity", SEVERITY_NAMES, &rule->severity) < 0 ||
        form_read_text(form, "advice", &rule->advice) < 0)
        return -1;
    rule->for_ms = rule->for_ms < 0 ? 0 : rule->for_ms;
    rule->severity = rule->severity ? rule->severity : SEVERITY_WARNING;
    if (expression.kind == EXPRESSION_XID && rule->for_ms >= HOUR_MS)
        return refuse(form, "for", "an Xid counts for an hour, so one alone would never fire this");
    return 0;
}
