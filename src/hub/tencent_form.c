#include "hub/tencent_form.h"

#include <strings.h>

#include "base/nearest.h"
#include "base/number.h"
#include "base/text.h"

/* Instances.0.Dimensions.0.Name is the longest key that there is. */
#define KEY_MAX_STEPS 5
#define INDEX_MAX 999

static json_t *child_of(const json_t *parent, const char *step)
{
    int64_t index;

    return json_is_array(parent) && number_parse(step, 0, INDEX_MAX, &index)
               ? json_array_get(parent, index)
               : json_object_get(parent, step);
}

/* Takes over child. The keys come in any order, so an array may have gaps for a while. */
static bool adopt(json_t *parent, const char *step, json_t *child)
{
    int64_t index;

    if (!json_is_array(parent) || !number_parse(step, 0, INDEX_MAX, &index))
        return json_object_set_new(parent, step, child) == 0;
    while (json_array_size(parent) <= (size_t)index)
        json_array_append_new(parent, json_null());
    return json_array_set_new(parent, index, child) == 0;
}

static bool unflatten(json_t *at, const struct strings *steps, const char *value)
{
    for (size_t i = 0; i < steps->count; i++) {
        json_t *child = child_of(at, steps->items[i]);
        const bool is_new = !child || json_is_null(child);
        int64_t index;

        if (i + 1 == steps->count)
            return is_new && adopt(at, steps->items[i], json_text(value));
        if (is_new)
            child = number_parse(steps->items[i + 1], 0, INDEX_MAX, &index) ? json_array()
                                                                            : json_object();
        if (is_new && !adopt(at, steps->items[i], child))
            return false;
        at = child;
    }
    return false;
}

static json_t *read_query(struct request *request)
{
    json_t *form = json_object();

    vec_each (parameter, &request->parameters) {
        struct strings steps = { 0 };

        strings_split(&steps, parameter->name, ".");
        if (steps.count > KEY_MAX_STEPS || !unflatten(form, &steps, parameter->value))
            request_refuse(request, 400, TENCENT_BAD_TYPE,
                           "%.80s is given twice, or does not fit with the other parameters",
                           parameter->name);
        strings_free(&steps);
    }
    if (!request->status)
        return form;
    json_decref(form);
    return NULL;
}

json_t *tencent_form_read(struct request *request)
{
    json_error_t error;
    json_t *form;

    if (!text_equal(request->method, "POST"))
        return read_query(request);
    form =
        json_loadb(buf_text(&request->body), request->body.length, JSON_REJECT_DUPLICATES, &error);
    if (!form)
        request_refuse(request, 400, TENCENT_BAD_TYPE, "the body is not JSON: %s", error.text);
    return form;
}

bool tencent_form_keys(struct request *request, const json_t *value, const char *what,
                       const char *known)
{
    const char *key;
    json_t *member;

    if (!json_is_object(value)) {
        request_refuse(request, 400, TENCENT_BAD_TYPE, "%s must be an object", what);
        return false;
    }
    json_object_foreach ((json_t *)value, key, member) {
        if (text_list_has(known, key))
            continue;
        request_refuse(request, 400, "UnknownParameter", "unknown parameter '%.80s'; %s takes %s",
                       key, what, known);
        return false;
    }
    return true;
}

bool tencent_form_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return value && !json_is_null(value);
}

static const json_t *require(struct request *request, const json_t *object, const char *key,
                             json_type type, const char *type_name)
{
    const json_t *value = json_object_get(object, key);

    if (!tencent_form_has(object, key))
        request_refuse(request, 400, TENCENT_MISSING, "%s is missing", key);
    else if (json_typeof(value) != type)
        request_refuse(request, 400, TENCENT_BAD_TYPE, "%s must be %s", key, type_name);
    else
        return value;
    return NULL;
}

const char *tencent_form_text(struct request *request, const json_t *object, const char *key)
{
    return json_string_value(require(request, object, key, JSON_STRING, "a string"));
}

const json_t *tencent_form_array(struct request *request, const json_t *object, const char *key)
{
    return require(request, object, key, JSON_ARRAY, "an array");
}

bool tencent_form_namespace(struct request *request, const json_t *object)
{
    const char *name = tencent_form_text(request, object, "Namespace");

    if (name && strcasecmp(name, TENCENT_NAMESPACE) != 0)
        request_refuse(request, 400, TENCENT_BAD_VALUE,
                       "Namespace: there is no '%.80s', only " TENCENT_NAMESPACE, name);
    return !request->status;
}

bool tencent_form_metric(struct request *request, const json_t *object,
                         struct traintask_metric *metric)
{
    const char *name = tencent_form_text(request, object, "MetricName");
    struct strings known = { 0 };
    struct buf hint = { 0 };

    if (!name || traintask_find(name, metric))
        return name;
    for (*metric = (struct traintask_metric){ 0 }; traintask_next(metric);)
        strings_add(&known, metric->name);
    nearest_suggest(&hint, name, &known);
    request_refuse(request, 400, TENCENT_BAD_VALUE, "MetricName: there is no '%.80s'%s", name,
                   hint.length ? hint.data : "; DescribeBaseMetrics lists them");
    strings_free(&known);
    buf_free(&hint);
    return false;
}

/* A GET has only strings. */
bool tencent_form_int(struct request *request, const json_t *object, const char *key,
                      int64_t *value)
{
    const json_t *given = json_object_get(object, key);

    if (json_is_integer(given))
        *value = json_integer_value(given);
    else if (tencent_form_has(object, key) &&
             !number_parse(json_text_at(object, key), 0, INT64_MAX, value))
        request_refuse(request, 400, TENCENT_BAD_TYPE, "%s must be an integer", key);
    return !request->status;
}

bool tencent_form_time(struct request *request, const json_t *object, const char *key,
                       struct zoned_time *time)
{
    const char *text =
        tencent_form_has(object, key) ? tencent_form_text(request, object, key) : NULL;

    if (text && !clock_parse_zoned(text, time))
        request_refuse(request, 400, TENCENT_BAD_VALUE,
                       "%s: '%.80s' is not a time with its offset, such as "
                       "2026-03-01T14:30:00+08:00",
                       key, text);
    return !request->status;
}
