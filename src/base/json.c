#include "base/json.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

/* Beyond this a double no longer holds every integer. */
#define EXACT_LIMIT 9e15

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    struct buf repaired = { 0 };

    if (value)
        return value;
    text_repair(&repaired, text, strlen(text));
    value = json_string(buf_text(&repaired));
    buf_free(&repaired);
    return value;
}

json_t *json_measure(double value)
{
    if (!isfinite(value))
        return json_null();
    if (fabs(value) < 1e12)
        value = round(value * 1000) / 1000;
    if (value == floor(value) && fabs(value) < EXACT_LIMIT)
        return json_integer((json_int_t)value);
    return json_real(value);
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text && *text ? json_text(text) : json_null());
}

void json_put_int(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

void json_put_int_if(json_t *object, const char *key, bool known, int64_t value)
{
    json_object_set_new(object, key, known ? json_integer(value) : json_null());
}

void json_put_measure(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, json_measure(value));
}

void json_put_bool(json_t *object, const char *key, bool value)
{
    json_object_set_new(object, key, json_boolean(value));
}

json_t *json_put_array(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *json_put_object(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *json_append_object(json_t *array)
{
    json_array_append_new(array, json_object());
    return json_array_get(array, json_array_size(array) - 1);
}

json_t *json_at(const json_t *value, const char *path)
{
    /* A key may itself hold dots, as a metric's name does. */
    json_t *found = json_object_get(value, path);
    const char *dot = strchr(path, '.');

    while (!found && dot) {
        char key[64];

        snprintf(key, sizeof(key), "%.*s", (int)(dot - path), path);
        value = json_object_get(value, key);
        path = dot + 1;
        found = json_object_get(value, path);
        dot = strchr(path, '.');
    }
    return found;
}

const char *json_text_at(const json_t *value, const char *path)
{
    const char *text = json_string_value(json_at(value, path));

    return text ? text : "";
}

double json_number_at(const json_t *value, const char *path)
{
    const json_t *number = json_at(value, path);

    return json_is_number(number) ? json_number_value(number) : NAN;
}

int64_t json_int_at(const json_t *value, const char *path)
{
    const double number = json_number_at(value, path);

    return fabs(number) < EXACT_LIMIT ? llround(number) : 0;
}

static int append(const char *data, size_t length, void *out)
{
    buf_append(out, data, length);
    return 0;
}

void json_write(struct buf *out, const json_t *value, size_t flags)
{
    json_dump_callback(value, append, out, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}
