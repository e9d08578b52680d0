#include "hub/lookup.h"

#include "base/number.h"
#include "hub/auth.h"
#include "hub/poller.h"

static int compare_parts(const void *left, const void *right)
{
    const struct job *a = &((const struct stored_run *)left)->run.job;
    const struct job *b = &((const struct stored_run *)right)->run.job;
    /* The record of the waiting tasks, at -1, goes last. */
    const int order =
        compare64((uint32_t)a->array_task + a->het_offset, (uint32_t)b->array_task + b->het_offset);

    return order ? order : compare64(a->submit_s, b->submit_s);
}

static void move(struct stored_runs *to, struct stored_run *stored)
{
    *vec_push(to) = *stored;
    *stored = (struct stored_run){ 0 };
}

/* An id stands for its newest run, as it does in Slurm. */
static void choose(struct lookup *lookup, const struct job_ref *ref, struct stored_runs *matches)
{
    struct stored_run *newest = vec_last(matches);

    lookup->folded = ref->kind == JOB_REF_ID && run_family(&newest->run) == ref->id;
    vec_each (stored, matches) {
        if (stored == newest || (lookup->folded && run_same_family(&stored->run, &newest->run)))
            move(&lookup->runs, stored);
        else
            move(&lookup->others, stored);
    }
    vec_sort(&lookup->runs, compare_parts);
}

static int find(struct hub *hub, const struct request *request, const char *id,
                const struct job_ref *ref, struct lookup *lookup, struct error *err)
{
    struct stored_runs found = { 0 };
    struct stored_runs matches = { 0 };

    store_find_runs(hub->store, ref->id, &found);
    vec_each (stored, &found) {
        if (job_ref_matches(ref, &stored->run.job) &&
            auth_may_see(hub, &request->caller, &stored->run.job))
            move(&matches, stored);
    }
    if (matches.count)
        choose(lookup, ref, &matches);
    stored_runs_free(&found);
    stored_runs_free(&matches);
    if (lookup->runs.count)
        return 0;
    /* The same answer whether the job is missing or somebody else's. */
    return error_set(err, "there is no job %s%s%s", id,
                     auth_sees_all(hub, &request->caller) ? "" : " that you may see",
                     poller_is_stale(hub, request->now_ms)
                         ? "; the hub has no recent word from the scheduler"
                         : "");
}

int lookup_find(struct hub *hub, const struct request *request, const char *id,
                struct lookup *lookup, struct error *err)
{
    struct job_ref ref;

    *lookup = (struct lookup){ 0 };
    return job_ref_parse(id, &ref, err) < 0 ? -1 : find(hub, request, id, &ref, lookup, err);
}

bool lookup_job(struct hub *hub, struct request *request, const char *id, struct lookup *lookup)
{
    struct job_ref ref;
    struct error err;

    *lookup = (struct lookup){ 0 };
    if (request_job_ref(request, id, &ref) && find(hub, request, id, &ref, lookup, &err) < 0)
        request_refuse(request, 404, "not_found", "%s", err.message);
    return lookup->runs.count;
}

void lookup_free(struct lookup *lookup)
{
    stored_runs_free(&lookup->runs);
    stored_runs_free(&lookup->others);
}

struct span lookup_span(const struct hub *hub, const struct lookup *lookup)
{
    struct span ran = { CLOCK_MAX_MS, 0 };

    vec_each (stored, &lookup->runs) {
        const struct span own = run_span(&stored->run, hub->schedule.polled_ms);

        if (own.from_ms)
            ran = (struct span){ min64(ran.from_ms, own.from_ms), max64(ran.to_ms, own.to_ms) };
    }
    return ran;
}

bool lookup_nodes(const struct hub *hub, struct request *request, const struct strings *names)
{
    vec_each (name, names) {
        if (!store_node(hub->store, *name) && !map_get(&hub->schedule.nodes, *name)) {
            request_refuse(request, 404, "not_found", "there is no node %.128s", *name);
            return false;
        }
    }
    return true;
}
