#include "hub/register.h"

#include "hub/tracker.h"
#include "store/briefs.h"

struct walk {
    const struct hub *hub;
    int64_t now_ms;
    void (*visit)(void *context, const struct brief *brief);
    void *context;
};

void register_brief(const struct hub *hub, const struct stored_run *stored, int64_t now_ms,
                    struct brief *brief)
{
    struct standing standing;

    tracker_standing(hub, stored, now_ms, &standing);
    digest_borrow(&brief->digest, &standing.view);
    brief->origin_s = stored->run.origin_s;
    summary_free(&standing.summary);
}

static void visit_one(void *context, int64_t run_id, struct wire body)
{
    const struct walk *walk = context;
    struct stored_runs found = { 0 };
    struct brief brief;

    if (brief_decode(body, run_id, &brief)) {
        walk->visit(walk->context, &brief);
        return;
    }
    store_find_run(walk->hub->store, run_id, &found);
    if (found.count && !store_failed(walk->hub->store)) {
        register_brief(walk->hub, found.items, walk->now_ms, &brief);
        walk->visit(walk->context, &brief);
    }
    stored_runs_free(&found);
}

void register_visit_ended(const struct hub *hub, int64_t since_s, int64_t now_ms,
                          void (*visit)(void *context, const struct brief *brief), void *context)
{
    store_visit_briefs(hub->store, since_s, visit_one,
                       &(struct walk){ hub, now_ms, visit, context });
}

/* A judged run is the same at any time. */
static void write_brief(void *hub, const struct stored_run *stored, struct buf *body)
{
    struct brief brief;

    register_brief(hub, stored, 0, &brief);
    brief_encode(body, &brief);
}

bool register_catch_up(struct hub *hub)
{
    return store_write_briefs(hub->store, write_brief, hub);
}
