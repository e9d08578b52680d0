/* What is free, with what the agents know added to Slurm's word. */
#include "hub/api.h"
#include "hub/stage.h"
#include "outlook/cluster.h"

void api_cluster(struct hub *hub, struct request *request)
{
    stage_answer_with_sights(hub, request, &cluster_view);
}
