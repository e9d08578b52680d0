#include "outlook/overview.h"

#include "outlook/cluster.h"

static json_t *answer_overview(const struct scene *scene, struct question *question)
{
    json_t *cluster = cluster_view.answer(scene, question);
    json_t *answer = json_object();

    json_put_text(answer, "user", scene->viewer.user);
    json_object_set(answer, "free", cluster ? json_at(cluster, "free") : json_null());
    json_object_set(answer, "free_notes", cluster ? json_at(cluster, "notes") : json_null());
    json_put_text(answer, "free_error", cluster ? NULL : question->cause.message);
    json_decref(cluster);
    return answer;
}

const struct view overview_view = {
    .path = "overview",
    .parts = CLUSTER_VIEW_PARTS,
    .answer = answer_overview,
    .layout_is_optional = true,
};
