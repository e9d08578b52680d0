/* The caller's own jobs, and what is free. */
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/stage.h"
#include "hub/tracker.h"
#include "outlook/overview.h"
#include "report/shortlist.h"

struct search {
    const struct hub *hub;
    const struct request *request;
    struct shortlist shortlist;
};

/* A token that is nobody's has no jobs of its own, and gets all that it may see. */
static void visit(void *context, const struct stored_run *stored)
{
    struct search *search = context;
    const struct caller *caller = &search->request->caller;
    struct standing standing;

    if (*caller->user ? !auth_is_own(caller, &stored->run.job)
                      : !auth_may_see(search->hub, caller, &stored->run.job))
        return;
    tracker_standing(search->hub, stored, search->request->now_ms, &standing);
    shortlist_add(&search->shortlist, &standing.view);
    summary_free(&standing.summary);
}

void api_overview(struct hub *hub, struct request *request)
{
    json_t *answer = stage_answer_with_sights(hub, request, &overview_view);
    struct search search = { hub, .request = request };

    if (!answer)
        return;
    store_visit_runs(hub->store, (request->now_ms - DAY_MS) / SECOND_MS, visit, &search);
    shortlist_finish(&search.shortlist, answer);
}
