#include "outlook/wait.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "model/names.h"

struct label wait_key(int64_t job_id)
{
    struct label key;

    snprintf(key.text, sizeof(key.text), "%" PRId64, job_id);
    return key;
}

void wait_begin(struct wait *wait, const struct scene *scene, const struct job *job, json_t *answer)
{
    *wait = (struct wait){ scene, job, .task = -1, .answer = answer };
    vec_each (bid, &scene->briefing->lists.bids)
        map_put(&wait->bids, wait_key(bid->job_id).text, bid);
    if (!scene_is_private(scene, "partitions")) {
        vec_each (partition, scene->partitions)
            map_put(&wait->partitions, partition->name, partition);
    }
    gate_read(&wait->gate, scene);
    wait->bid = map_get(&wait->bids, wait_key(job->job_id).text);
}

void wait_end(struct wait *wait)
{
    vec_each (venue, &wait->venues)
        vec_free(&venue->nodes);
    vec_free(&wait->venues);
    map_free(&wait->bids, NULL);
    map_free(&wait->partitions, NULL);
    map_free(&wait->bookings, NULL);
    gate_free(&wait->gate);
}

bool wait_may_lack(const struct scene *scene, const char *kind)
{
    return scene_is_private(scene, kind) || scene_is_withheld(scene, kind) ||
           (!scene->layout_is_open && !snapshot_parameter(&scene->briefing->lists, "PrivateData"));
}

bool wait_is_confined(const struct wait *wait, const char *reservations)
{
    if (!*reservations)
        return false;
    vec_each (reservation, &wait->scene->briefing->lists.reservations) {
        if (text_list_has(reservations, reservation->name) &&
            (!*reservation->nodes || text_lists_meet(reservation->flags, "FLEX,ANY_NODES")))
            return false;
    }
    return true;
}

void wait_note(const struct wait *wait, const char *format, ...)
{
    char note[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(note, sizeof(note), format, args);
    va_end(args);
    json_array_append_new(json_at(wait->answer, "notes"), json_text(note));
}

void wait_put_job(json_t *object, const struct job *job)
{
    json_put_text(object, "id", name_of_job(job).text);
    json_put_text(object, "run", name_of_run(job).text);
    json_put_int(object, "raw_id", job->job_id);
    json_object_set_new(object, "name", json_text(job->name));
    json_put_text(object, "user", job->user);
    json_put_text(object, "account", job->account);
    json_put_text(object, "partition", job->partition);
    json_put_text(object, "qos", job->qos);
    json_put_text(object, "state", job->state);
    json_put_text(object, "reason", job_is_pending(job) ? job->reason : NULL);
    json_put_int(object, "task_count", job_task_count(job));
    json_put_int(object, "submit", job->submit_s);
    json_put_int_if(object, "start", job->start_s, job->start_s);
    json_put_int_if(object, "end", job->end_s, job->end_s);
    json_put_int_if(object, "time_limit", job->time_limit_s > 0, job->time_limit_s);
    json_put_text(object, "nodes", job->nodes);
    json_put_int(object, "node_count", job->node_count);
    json_put_int(object, "cpu_count", job->cpu_count);
    json_put_int(object, "gpu_count", job->gpu_count);
    json_put_text(object, "gpu_type", job->gpu_type);
    json_put_text(object, "state_now", NULL);
}
