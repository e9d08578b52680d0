/* Answers a request with one of the scheduler's views, from what the hub has cached. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"
#include "outlook/scene.h"

/* Borrows from the hub, until hub_end, and from the caller. Free scene->cluster.queue. */
struct scene stage_scene(const struct hub *hub, const struct caller *caller, int64_t now_ms);

/* Returns the request's answer, borrowed, for the caller to add to. NULL if it was refused. */
json_t *stage_answer(struct hub *hub, struct request *request, const struct view *view);

/* The same, with the scene's sights filled in, which takes a census. */
json_t *stage_answer_with_sights(struct hub *hub, struct request *request, const struct view *view);
