/* A sentry's state as it is stored. An alert's record is followed by those of its parts. */
#include "alert/internal.h"

enum {
    RECORD_HEADER = 1,
    RECORD_TRAIL = 2,
    RECORD_ALERT = 3,
    RECORD_LISTENER = 4,
    RECORD_SUBJECTS = 5,
    RECORD_TOLD = 6,
};

static const struct field header_fields[] = { FIELD(struct sentry, subject_matter), FIELDS_END };

#define TRAIL(member) FIELD(struct trail, member)
const struct field trail_fields[] = {
    TRAIL(key),      TRAIL(group),   TRAIL(node),     TRAIL(gpu),      TRAIL(uuid),
    TRAIL(job),      TRAIL(run),     TRAIL(name),     TRAIL(user),     TRAIL(account),
    TRAIL(since_ms), TRAIL(seen_ms), TRAIL(held_ms),  TRAIL(clear_ms), TRAIL(alert_id),
    TRAIL(value),    TRAIL(gpu_ms),  TRAIL(evidence), TRAIL(advice),   FIELDS_END,
};

#define ALERT(member) FIELD(struct alert, member)
const struct field alert_fields[] = {
    ALERT(id),
    ALERT(group),
    ALERT(when),
    ALERT(severity),
    ALERT(since_ms),
    ALERT(fired_ms),
    ALERT(resolved_ms),
    ALERT(reason),
    ALERT(evidence),
    ALERT(advice),
    ALERT(subject_count),
    ALERT(gpu_ms),
    ALERT(firing_gpu_ms),
    FIELDS_END,
};

#define LISTENER(member) FIELD(struct listener, member)
const struct field listener_fields[] = {
    LISTENER(channel), LISTENER(user),   LISTENER(mail_user),
    LISTENER(is_told), LISTENER(due_ms), FIELDS_END,
};

bool sentry_must_be_saved(const struct sentry *sentry)
{
    return sentry->must_be_saved;
}

static void put_json(struct buf *out, unsigned type, const json_t *value)
{
    const size_t mark = wire_begin_record(out, type);

    json_write(out, value, JSON_COMPACT);
    wire_end_record(out, mark);
}

void sentry_save(struct buf *out, struct sentry *sentry)
{
    fields_put_record(out, RECORD_HEADER, header_fields, sentry);
    vec_each (trail, &sentry->trails) {
        fields_put_record(out, RECORD_TRAIL, trail_fields, *trail);
        (*trail)->is_saved = true;
    }
    vec_each (alert, &sentry->alerts) {
        fields_put_record(out, RECORD_ALERT, alert_fields, *alert);
        put_json(out, RECORD_SUBJECTS, (*alert)->subjects);
        put_json(out, RECORD_TOLD, (*alert)->told);
        vec_each (listener, &(*alert)->listeners)
            fields_put_record(out, RECORD_LISTENER, listener_fields, listener);
    }
    sentry->must_be_saved = false;
}

static void restore_trail(struct sentry *sentry, struct wire *in, struct wire body)
{
    struct trail *trail = xcalloc(1, sizeof(*trail));

    fields_decode(in, body, trail_fields, trail);
    trail->is_saved = true;
    *vec_push(&sentry->trails) = trail;
    map_put(&sentry->by_key, trail->key, trail);
}

static void restore_json(struct wire *in, struct wire body, json_t **value)
{
    json_t *read = json_loadb((const char *)body.at, body.left, 0, NULL);

    in->failed |= !read || json_typeof(read) != json_typeof(*value);
    json_decref(*value);
    *value = read;
}

bool sentry_restore(struct sentry *sentry, const struct buf *saved)
{
    struct wire in = wire_over(saved->data, saved->length);
    struct alert *alert = NULL;
    struct wire body;
    uint64_t type;

    while (!in.failed && wire_record(&in, &type, &body)) {
        if (type == RECORD_HEADER) {
            fields_decode(&in, body, header_fields, sentry);
        } else if (type == RECORD_TRAIL) {
            restore_trail(sentry, &in, body);
        } else if (type == RECORD_ALERT) {
            alert = xcalloc(1, sizeof(*alert));
            alert->subjects = json_object();
            alert->told = json_array();
            *vec_push(&sentry->alerts) = alert;
            fields_decode(&in, body, alert_fields, alert);
        } else if (alert && type == RECORD_LISTENER) {
            fields_decode(&in, body, listener_fields, vec_push(&alert->listeners));
        } else if (alert && (type == RECORD_SUBJECTS || type == RECORD_TOLD)) {
            restore_json(&in, body, type == RECORD_TOLD ? &alert->told : &alert->subjects);
        }
    }
    return !in.failed;
}
