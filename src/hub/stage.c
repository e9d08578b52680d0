#include "hub/stage.h"

#include "hub/auth.h"
#include "hub/history.h"
#include "hub/poller.h"

struct scene stage_scene(const struct hub *hub, const struct caller *caller, int64_t now_ms)
{
    const struct coordinator *coordinator = map_get(&hub->schedule.coordinators, caller->user);
    struct scene scene = {
        .now_ms = now_ms,
        .cluster = history_cluster(hub),
        .partitions = &hub->schedule.layout.partitions,
        .briefing = &hub->briefing,
        .viewer = { caller->user, coordinator ? coordinator->accounts : "",
                    caller->role == ROLE_ADMIN },
    };

    if (scene_is_private(&scene, "jobs")) {
        vec_each (queued, &scene.cluster.queue)
            queued->is_visible = auth_is_theirs(hub, caller, &queued->run->job);
    }
    return scene;
}

static const char *code_of(enum refusal refusal)
{
    return refusal == REFUSAL_BAD_REQUEST ? "bad_request"
           : refusal == REFUSAL_FORBIDDEN ? "forbidden"
           : refusal == REFUSAL_NOT_FOUND ? "not_found"
                                          : "no_data";
}

json_t *stage_answer(struct hub *hub, struct request *request, const struct view *view)
{
    struct scene scene = stage_scene(hub, &request->caller, request->now_ms);
    json_t *scheduler = poller_status(hub, request->now_ms);
    const char *cause = json_text_at(scheduler, "error");
    json_t *parameters = json_object();
    struct question question = { *request->operand ? request->operand : NULL,
                                 .parameters = parameters };
    json_t *answer;

    vec_each (parameter, &request->parameters)
        json_object_set_new(parameters, parameter->name, json_text(parameter->value));
    answer = hub->schedule.polled_ms
                 ? view->answer(&scene, &question)
                 : question_refuse(&question, REFUSAL_NO_DATA, "the hub has no data from Slurm%s%s",
                                   *cause ? ": " : " yet", cause);
    if (answer) {
        json_put_text(answer, "source", "hub");
        json_object_set(answer, "scheduler", scheduler);
        request_reply(request, 200, answer);
    } else {
        request_refuse(request, question.refusal, code_of(question.refusal), "%s",
                       question.cause.message);
    }
    json_decref(parameters);
    json_decref(scheduler);
    vec_free(&scene.cluster.queue);
    return answer;
}
