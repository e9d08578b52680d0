/* Processes on GPUs that no job holds. The store keeps too little of them for a replay. */
#include "hub/survey_internal.h"

#include <math.h>

#include "base/text.h"
#include "hub/inspect.h"

void survey_strays(struct survey *survey, const char *name)
{
    struct findings findings = { 0 };
    struct node_census node;
    bool can_tell;

    if (!survey->is_live || !store_node(survey->hub->store, name))
        return;
    if (!survey->census.hub)
        census_take(&survey->census, survey->hub, survey->now_ms);
    census_node(&survey->census, name, &node);
    can_tell = node.frame && survey_is_heard(survey, 0);
    inspect_strays(&survey->census, &node, &findings);
    vec_each (seat, &node.seats) {
        const struct gpu *gpu = seat->placement ? &seat->placement->gpu : NULL;
        const struct whom whom = { node.reported->name, gpu, .gpu_count = 1 };
        struct lane *lane =
            gpu ? survey_lane(survey, &whom, survey_windows(survey, node.reported->newest_ms))
                : NULL;

        if (!lane)
            continue;
        lane->looks[0] =
            (struct look){ can_tell && seat->subject >= 0 ? TELL_CLEAR : TELL_NOTHING, NAN };
        vec_each (finding, &findings) {
            if (text_equal(finding->gpus.items[0],
                           name_of_gpu(name, gpu->index, gpu->slice).text)) {
                lane->looks[0].tell = TELL_HOLDS;
                lane_take_words(lane, finding);
            }
        }
    }
    findings_free(&findings);
    census_node_free(&node);
}
