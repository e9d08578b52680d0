#include "hub/stage.h"

#include <math.h>

#include "hub/auth.h"
#include "hub/census.h"
#include "hub/history.h"
#include "hub/membership.h"
#include "hub/poller.h"
#include "hub/privacy.h"

struct scene stage_scene(const struct hub *hub, const struct caller *caller, int64_t now_ms)
{
    const struct coordinator *coordinator = map_get(&hub->schedule.coordinators, caller->user);
    struct scene scene = {
        .now_ms = now_ms,
        .cluster = history_cluster(hub),
        .partitions = &hub->schedule.layout.partitions,
        .briefing = &hub->briefing,
        .viewer = { caller->user, coordinator ? coordinator->accounts : "",
                    .sees_all = caller->role == ROLE_ADMIN },
        .layout_is_open = privacy_is_moot(hub),
    };

    if (scene_is_private(&scene, "jobs")) {
        vec_each (queued, &scene.cluster.queue)
            queued->is_visible = auth_is_theirs(hub, caller, &queued->run->job);
    }
    return scene;
}

static struct sights *sights_of(const struct node_census *node)
{
    struct sights *sights = xcalloc(1, sizeof(*sights));

    vec_each (seat, &node->seats) {
        const double bytes = seat->subject >= 0
                                 ? frame_value(node->frame, seat->subject, METRIC_GPU_MEM_TOTAL)
                                 : NAN;

        if (seat->slurm_index != SLURM_INDEX_NONE)
            *vec_push(sights) = (struct sight){ seat->slurm_index, bytes > 0 ? llround(bytes) : 0,
                                                seat->is_lost, seat->holders.count, seat->state };
    }
    return sights;
}

static void gather_sights(struct hub *hub, struct scene *scene)
{
    struct census census;

    census_take(&census, hub, scene->now_ms);
    vec_each (scheduled, scene->cluster.nodes) {
        struct node_census node;

        if (!scheduled->gpu_count || map_get(&scene->sights, scheduled->name))
            continue;
        census_node(&census, scheduled->name, &node);
        if (node.reported)
            map_put(&scene->sights, scheduled->name, sights_of(&node));
        census_node_free(&node);
    }
    census_free(&census);
}

static void free_sights(void *sights)
{
    vec_free((struct sights *)sights);
    free(sights);
}

/* Until they are known, the viewer is in none, which promises the least. */
static void add_groups(struct hub *hub, struct scene *scene)
{
    struct viewer *viewer = &scene->viewer;

    if (!*viewer->user || !scene_needs_groups(scene) ||
        memberships_get(hub->memberships, viewer->user, &viewer->groups))
        return;
    viewer->groups = "";
    viewer->awaits_groups = true;
}

static const char *code_of(enum refusal refusal)
{
    return refusal == REFUSAL_BAD_REQUEST ? "bad_request"
           : refusal == REFUSAL_FORBIDDEN ? "forbidden"
           : refusal == REFUSAL_NOT_FOUND ? "not_found"
                                          : "no_data";
}

static json_t *perform(struct hub *hub, struct request *request, const struct view *view,
                       bool uses_agents)
{
    struct scene scene = stage_scene(hub, &request->caller, request->now_ms);
    json_t *scheduler = poller_status(hub, request->now_ms);
    const char *cause = json_text_at(scheduler, "error");
    json_t *parameters = json_object();
    struct question question = { *request->operand ? request->operand : NULL,
                                 .parameters = parameters };
    json_t *answer;

    add_groups(hub, &scene);
    if (uses_agents)
        gather_sights(hub, &scene);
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
    map_free(&scene.sights, free_sights);
    vec_free(&scene.cluster.queue);
    return answer;
}

json_t *stage_answer(struct hub *hub, struct request *request, const struct view *view)
{
    return perform(hub, request, view, false);
}

json_t *stage_answer_with_sights(struct hub *hub, struct request *request, const struct view *view)
{
    return perform(hub, request, view, true);
}
