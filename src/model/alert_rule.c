#include "model/alert_rule.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "model/fields.h"

#define CLEAR_FOR_LEAST_MS (20 * SECOND_MS)
#define CLEAR_FOR_MOST_MS (2 * MINUTE_MS)

enum {
    RECORD_RULE = 1,
    RECORD_ATTACHMENT = 2,
    RECORD_SILENCE = 3,
};

#define RULE(member) FIELD(struct alert_rule, member)
static const struct field rule_fields[] = {
    RULE(name),      RULE(owner),         RULE(when),     RULE(unit),     RULE(for_ms),
    RULE(clear),     RULE(clear_for_ms),  RULE(severity), RULE(channels), RULE(advice),
    RULE(created_s), RULE(is_ready_made), FIELDS_END,
};

#define ATTACHMENT(member) FIELD(struct attachment, member)
static const struct field attachment_fields[] = {
    ATTACHMENT(target),    ATTACHMENT(submit_s), ATTACHMENT(user), ATTACHMENT(channels),
    ATTACHMENT(created_s), ATTACHMENT(ended_s),  FIELDS_END,
};

#define SILENCE(member) FIELD(struct silence, member)
static const struct field silence_fields[] = {
    SILENCE(target), SILENCE(user), SILENCE(until_s), SILENCE(comment), SILENCE(author), FIELDS_END,
};

void alert_rule_fill(struct alert_rule *rule)
{
    fields_fill(rule_fields, rule);
    vec_each (attachment, &rule->attachments)
        fields_fill(attachment_fields, attachment);
    vec_each (silence, &rule->silences)
        fields_fill(silence_fields, silence);
}

void attachment_free(struct attachment *attachment)
{
    fields_free(attachment_fields, attachment);
}

void silence_free(struct silence *silence)
{
    fields_free(silence_fields, silence);
}

void alert_rule_free(struct alert_rule *rule)
{
    fields_free(rule_fields, rule);
    vec_each (attachment, &rule->attachments)
        attachment_free(attachment);
    vec_each (silence, &rule->silences)
        silence_free(silence);
    vec_free(&rule->attachments);
    vec_free(&rule->silences);
}

void alert_rules_free(struct alert_rules *rules)
{
    vec_each (rule, rules)
        alert_rule_free(rule);
    vec_free(rules);
}

void alert_rule_encode(struct buf *out, const struct alert_rule *rule)
{
    fields_put_record(out, RECORD_RULE, rule_fields, rule);
    vec_each (attachment, &rule->attachments)
        fields_put_record(out, RECORD_ATTACHMENT, attachment_fields, attachment);
    vec_each (silence, &rule->silences)
        fields_put_record(out, RECORD_SILENCE, silence_fields, silence);
}

void alert_rule_decode(struct wire *in, struct alert_rule *rule)
{
    struct wire body;
    uint64_t type;

    while (wire_record(in, &type, &body)) {
        if (type == RECORD_RULE)
            fields_decode(in, body, rule_fields, rule);
        else if (type == RECORD_ATTACHMENT)
            fields_decode(in, body, attachment_fields, vec_push(&rule->attachments));
        else if (type == RECORD_SILENCE)
            fields_decode(in, body, silence_fields, vec_push(&rule->silences));
    }
    alert_rule_fill(rule);
}

struct name alert_rule_full_name(const char *owner, const char *name)
{
    struct name full;

    snprintf(full.text, sizeof(full.text), "%s%s%s", owner, *owner ? "/" : "", name);
    return full;
}

/* The channels of an admin's rule are never used on a user's behalf. */
const char *alert_rule_channels(const struct alert_rule *rule, const struct attachment *attachment,
                                const char *fallback)
{
    if (*attachment->channels)
        return attachment->channels;
    if (*attachment->user)
        return *rule->channels && text_equal(rule->owner, attachment->user) ? rule->channels
                                                                            : CHANNEL_OWNER;
    return *rule->channels ? rule->channels : fallback;
}

bool alert_rule_drop_silences(struct alert_rule *rule, int64_t now_s)
{
    const size_t count = rule->silences.count;
    size_t kept = 0;

    vec_each (silence, &rule->silences) {
        if (silence->until_s > now_s)
            rule->silences.items[kept++] = *silence;
        else
            silence_free(silence);
    }
    rule->silences.count = kept;
    return kept < count;
}

int64_t alert_rule_clear_for_ms(const struct alert_rule *rule)
{
    return rule->clear_for_ms >= 0
               ? rule->clear_for_ms
               : min64(max64(rule->for_ms, CLEAR_FOR_LEAST_MS), CLEAR_FOR_MOST_MS);
}

const char *alert_unit_name(int64_t unit)
{
    return unit == UNIT_GPU    ? "gpu"
           : unit == UNIT_NODE ? "node"
           : unit == UNIT_JOB  ? "job"
                               : "cluster";
}

const char *severity_name(int64_t severity)
{
    return severity == SEVERITY_INFO       ? "info"
           : severity == SEVERITY_CRITICAL ? "critical"
                                           : "warning";
}
