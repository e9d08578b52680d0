#include "outlook/scene.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

bool scene_is_private(const struct scene *scene, const char *kind)
{
    const char *kinds = snapshot_parameter(&scene->briefing->lists, "PrivateData");

    return !scene->viewer.sees_all && (!kinds || text_list_has(kinds, kind));
}

void scene_put_freshness(const struct scene *scene, enum snapshot_part part, json_t *object,
                         const char *key)
{
    const struct freshness *freshness = briefing_freshness(scene->briefing, part);
    const int64_t time_ms = freshness->time_ms;
    json_t *item = json_put_object(object, key);

    json_put_int_if(item, "time", time_ms, time_ms / SECOND_MS);
    json_put_int_if(item, "age", time_ms, max64(scene->now_ms - time_ms, 0) / SECOND_MS);
    json_put_text(item, "error", freshness->problem.message);
}

json_t *question_refuse(struct question *question, enum refusal refusal, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    vsnprintf(question->cause.message, sizeof(question->cause.message), format, args);
    va_end(args);
    question->refusal = refusal;
    return NULL;
}

bool question_choice(struct question *question, const char *name, const char *choices, int *choice)
{
    const char *text = json_string_value(json_object_get(question->parameters, name));
    const int position = text ? text_list_position(choices, text) : *choice;

    if (position < 0 && text) {
        question_refuse(question, REFUSAL_BAD_REQUEST, "%s: '%.80s' is not one of %s", name, text,
                        choices);
        return false;
    }
    *choice = position;
    return true;
}
