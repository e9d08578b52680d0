#include "outlook/scene.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

bool scene_is_private(const struct scene *scene, const char *kind)
{
    const char *kinds = snapshot_parameter(&scene->briefing->lists, "PrivateData");

    if (scene->layout_is_open && text_list_has("nodes,partitions,reservations", kind))
        return false;
    if (scene->layout_is_refused && text_list_has("nodes,partitions", kind))
        return !kinds || text_list_has(kinds, kind);
    return !scene->viewer.sees_all && (!kinds || text_list_has(kinds, kind));
}

bool scene_is_withheld(const struct scene *scene, const char *kind)
{
    const char *kinds = snapshot_parameter(&scene->briefing->lists, PARAMETER_WITHHELD);

    return kinds && text_list_has(kinds, kind);
}

bool scene_needs_groups(const struct scene *scene)
{
    vec_each (partition, scene->partitions) {
        if (*partition->allow_groups)
            return true;
    }
    vec_each (reservation, &scene->briefing->lists.reservations) {
        if (*reservation->groups)
            return true;
    }
    return false;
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

void question_refuse_private(struct question *question, const struct briefing *briefing,
                             const char *kind)
{
    const char *cause = briefing_freshness(briefing, SNAPSHOT_PARAMETERS)->problem.message;

    if (snapshot_parameter(&briefing->lists, "PrivateData"))
        question_refuse(question, REFUSAL_FORBIDDEN,
                        "Slurm's PrivateData keeps the cluster's %s from ordinary users", kind);
    else
        question_refuse(question, REFUSAL_NO_DATA,
                        "the hub has not heard from Slurm whether PrivateData hides the %s%s%s",
                        kind, *cause ? ": " : "", cause);
}

bool question_may_see(struct question *question, const struct scene *scene, const char *kind)
{
    if (!scene_is_private(scene, kind))
        return true;
    question_refuse_private(question, scene->briefing, kind);
    return false;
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
