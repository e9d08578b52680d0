#include "slurm/reply.h"

#include <ctype.h>
#include <math.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/job.h"

/* For one item, and for all that is not an item. */
#define PIECE_MAX_BYTES ((size_t)256 << 20)

#define ERROR_NOTHING_FOUND 9003

#define NO_VALUE_32 4294967294.0
#define INFINITE_32 4294967295.0

struct reply {
    const char *list_key;
    reply_item_fn *on_item;
    void *context;
    struct buf envelope; /* the reply with its list left empty */
    struct buf item;
    int64_t depth;
    bool in_string, escaped, in_list;
};

struct reply *reply_create(const char *list_key, reply_item_fn *on_item, void *context)
{
    struct reply *reply = xcalloc(1, sizeof(*reply));

    *reply = (struct reply){ .list_key = list_key, .on_item = on_item, .context = context };
    return reply;
}

void reply_destroy(struct reply *reply)
{
    buf_free(&reply->envelope);
    buf_free(&reply->item);
    free(reply);
}

static json_t *parse(const struct buf *text, struct error *err)
{
    struct buf repaired = { 0 };
    json_error_t problem;
    json_t *value;

    /* Slurm passes on any bytes in a name, and writes markers too big for a signed integer. */
    text_repair(&repaired, buf_text(text), text->length);
    value = json_loads(buf_text(&repaired), JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (!value)
        error_format(err, "the reply is cut short or is not JSON: %s", problem.text);
    buf_free(&repaired);
    return value;
}

static int deliver(struct reply *reply, struct error *err)
{
    json_t *item = parse(&reply->item, err);
    const int result = item ? reply->on_item(reply->context, item, err) : -1;

    json_decref(item);
    buf_truncate(&reply->item, 0);
    return result;
}

/* Whether the envelope, which has no white space, ends with "list_key": */
static bool at_list_key(const struct reply *reply)
{
    const size_t length = strlen(reply->list_key);
    const char *end = buf_text(&reply->envelope) + reply->envelope.length;

    return reply->envelope.length > length + 3 && *(end - length - 3) == '"' &&
           memcmp(end - length - 2, reply->list_key, length) == 0;
}

static int take_byte(struct reply *reply, char byte, struct error *err)
{
    struct buf *piece = reply->in_list ? &reply->item : &reply->envelope;

    if (reply->in_string) {
        reply->in_string = reply->escaped || byte != '"';
        reply->escaped = !reply->escaped && byte == '\\';
    } else if (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' ||
               (byte == ',' && reply->in_list && reply->depth == 2)) {
        return 0;
    } else if (byte == '"') {
        reply->in_string = true;
    } else if (byte == '{' || byte == '[') {
        if (++reply->depth == 2 && byte == '[' && at_list_key(reply))
            reply->in_list = true;
    } else if (byte == '}' || byte == ']') {
        if (--reply->depth == 2 && reply->in_list) {
            buf_putc(piece, byte);
            return deliver(reply, err);
        }
        if (reply->depth == 1 && reply->in_list) {
            reply->in_list = false;
            piece = &reply->envelope;
        }
    }
    buf_putc(piece, byte);
    return 0;
}

int reply_feed(struct reply *reply, const char *data, size_t length, struct error *err)
{
    for (size_t i = 0; i < length; i++) {
        if (take_byte(reply, data[i], err) < 0)
            return -1;
    }
    if (reply->item.length > PIECE_MAX_BYTES || reply->envelope.length > PIECE_MAX_BYTES)
        return error_set(err, "one record of the reply is larger than 256 MiB");
    return 0;
}

int reply_finish(struct reply *reply, struct error *err)
{
    json_t *envelope = parse(&reply->envelope, err);
    const json_t *fault = json_array_get(json_object_get(envelope, "errors"), 0);
    int result = 0;

    if (!envelope)
        return -1;
    if (json_int_at(fault, "error_number") == ERROR_NOTHING_FOUND &&
        json_array_size(json_object_get(envelope, "errors")) == 1) {
        result = 0; /* 22.05's sacct calls an empty list an error. */
    } else if (fault) {
        const char *description = json_text_at(fault, "description");

        result = error_set(err, "Slurm reports an error: %s%s%s", description,
                           *description ? ": " : "", json_text_at(fault, "error"));
    } else if (!json_is_array(json_object_get(envelope, reply->list_key)) || reply->item.length) {
        result = error_set(err, "the reply has no list of %s", reply->list_key);
    }
    json_decref(envelope);
    return result;
}

int64_t reply_number(const json_t *item, const char *path, int64_t unset)
{
    const json_t *value = json_at(item, path);
    double number;

    if (json_is_object(value)) {
        /* Infinite comes with "set": false. */
        if (json_is_true(json_object_get(value, "infinite")))
            return REPLY_INFINITE;
        if (!json_is_true(json_object_get(value, "set")))
            return unset;
        value = json_object_get(value, "number");
    }
    number = json_is_number(value) ? json_number_value(value) : NAN;
    if (number == INFINITE_32)
        return REPLY_INFINITE;
    return number == NO_VALUE_32 || !(fabs(number) < 1e12) ? unset : llround(number);
}

int64_t reply_count(const json_t *item, const char *path)
{
    const int64_t number = reply_number(item, path, 0);

    return number < 0 || number == REPLY_INFINITE ? 0 : number;
}

int64_t reply_time_limit_s(const json_t *item, const char *path)
{
    /* 22.05 writes null for no limit. */
    if (json_is_null(json_at(item, path)) || reply_number(item, path, 0) == REPLY_INFINITE)
        return JOB_UNLIMITED;
    return reply_count(item, path) * 60;
}

void reply_words(struct buf *out, const json_t *item, const char *path)
{
    const json_t *value = json_at(item, path);
    const json_t *word;
    size_t i;

    if (json_is_string(value))
        buf_join(out, ",", json_string_value(value));
    json_array_foreach (value, i, word) {
        if (json_is_string(word))
            buf_join(out, ",", json_string_value(word));
    }
}

void reply_state(struct buf *out, const json_t *item, const char *path)
{
    reply_words(out, item, path);
    for (size_t i = 0; i < out->length; i++)
        out->data[i] = (char)toupper((unsigned char)out->data[i]);
}
