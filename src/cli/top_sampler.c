#include "cli/top_sampler.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/user.h"
#include "sources/sampler.h"

struct top_sampler {
    const struct agent_settings *settings;
    int news_flag, stop_flag;
    pthread_t thread;
    struct map users;  /* names by uid */
    json_t *histories; /* by UUID */

    pthread_mutex_t lock;
    json_t *reading;
};

static struct label name_of(const struct gpu *gpu)
{
    struct label name;

    if (gpu->slice)
        snprintf(name.text, sizeof(name.text), "%" PRId64 "/%" PRId64, gpu->index, gpu->slice - 1);
    else
        snprintf(name.text, sizeof(name.text), "%" PRId64, gpu->index);
    return name;
}

static double util_of(const struct frame *frame, const struct gpu *gpu)
{
    return frame_value(frame, (int)(gpu - frame->gpus.items),
                       gpu->slice ? METRIC_GPU_ENGINE_ACTIVE : METRIC_GPU_UTIL);
}

/* A GPU that the frame lacks gets a gap. */
static void extend_histories(json_t *histories, const struct frame *frame)
{
    const char *uuid;
    json_t *history;

    vec_each (gpu, &frame->gpus) {
        if (!json_object_get(histories, gpu->uuid))
            json_put_array(histories, gpu->uuid);
    }
    json_object_foreach (histories, uuid, history) {
        double util = NAN;

        vec_each (gpu, &frame->gpus)
            util = text_equal(gpu->uuid, uuid) ? util_of(frame, gpu) : util;
        json_array_append_new(history, json_measure(util));
        if (json_array_size(history) > TOP_SAMPLER_HISTORY)
            json_array_remove(history, 0);
    }
}

static void add_gpu(json_t *gpus, const struct frame *frame, int subject, const json_t *histories)
{
    const struct gpu *gpu = &frame->gpus.items[subject];
    json_t *item = json_append_object(gpus);

    json_put_text(item, "name", name_of(gpu).text);
    json_put_text(item, "model", gpu->model);
    json_put_bool(item, "lost", frame_value(frame, subject, METRIC_GPU_LOST) > 0);
    json_put_measure(item, "util", util_of(frame, gpu));
    json_put_measure(item, "mem_used", frame_value(frame, subject, METRIC_GPU_MEM_USED));
    json_put_measure(item, "mem_total", frame_value(frame, subject, METRIC_GPU_MEM_TOTAL));
    json_put_measure(item, "power", frame_value(frame, subject, METRIC_GPU_POWER));
    json_put_measure(item, "power_limit", frame_value(frame, subject, METRIC_GPU_POWER_LIMIT));
    json_put_measure(item, "temperature", frame_value(frame, subject, METRIC_GPU_TEMPERATURE));
    json_object_set_new(item, "history", json_deep_copy(json_object_get(histories, gpu->uuid)));
}

static const char *name_user(struct map *users, int64_t uid)
{
    char key[24];

    snprintf(key, sizeof(key), "%" PRId64, uid);
    if (uid >= 0 && !map_get(users, key))
        map_put(users, key, user_name(uid));
    return map_get(users, key);
}

static void add_process(json_t *processes, const struct gpu *gpu, const struct process *process,
                        struct map *users)
{
    json_t *item = json_append_object(processes);

    json_put_text(item, "gpu", name_of(gpu).text);
    json_put_int(item, "pid", process->pid);
    json_put_text(item, "user", name_user(users, process->uid));
    json_put_int_if(item, "mem_used", process->memory_bytes >= 0, process->memory_bytes);
    json_put_int_if(item, "job", process->owner.job_id > 0, process->owner.job_id);
    json_put_text(item, "sluid", process->owner.sluid);
}

static int compare_gpus(const void *a, const void *b)
{
    return gpu_compare(*(const struct gpu *const *)a, *(const struct gpu *const *)b);
}

/* A frame has the GPUs in the order in which they answered. */
static json_t *describe(struct top_sampler *sampler, const struct frame *frame, const char *problem)
{
    json_t *reading = json_object();
    json_t *gpus = json_put_array(reading, "gpus");
    json_t *processes = json_put_array(reading, "processes");
    struct {
        VEC_MEMBERS(const struct gpu *);
    } order = { 0 };
    char host[NAME_SIZE];

    sampler_name_host(host);
    json_put_text(reading, "host", host);
    json_put_int(reading, "time", clock_now_ms() / SECOND_MS);
    json_put_text(reading, "problem", problem);
    extend_histories(sampler->histories, frame);
    vec_each (gpu, &frame->gpus)
        *vec_push(&order) = gpu;
    vec_sort(&order, compare_gpus);
    vec_each (gpu, &order) {
        const int subject = (int)(*gpu - frame->gpus.items);

        add_gpu(gpus, frame, subject, sampler->histories);
        vec_each (process, &frame->processes) {
            if (process->gpu == subject)
                add_process(processes, *gpu, process, &sampler->users);
        }
    }
    vec_free(&order);
    return reading;
}

static void publish(struct top_sampler *sampler, json_t *reading)
{
    pthread_mutex_lock(&sampler->lock);
    json_decref(sampler->reading);
    sampler->reading = reading;
    pthread_mutex_unlock(&sampler->lock);
    flag_raise(sampler->news_flag);
}

static void *run(void *context)
{
    struct top_sampler *self = context;
    const struct sampler_plan plan = { self->settings, "nvml,dcgm", .interval_ms = SECOND_MS };
    struct frame frame = { 0 };
    struct error err;
    struct sampler *sampler = sampler_open(&plan, &err);

    if (!sampler)
        publish(self, describe(self, &frame, err.message));
    while (sampler && sampler_next(sampler, self->stop_flag, &frame)) {
        const struct health *nvml = frame_health(&frame, "nvml");

        publish(self,
                describe(self, &frame, nvml && nvml->status != HEALTH_OK ? nvml->message : ""));
    }
    sampler_close(sampler);
    frame_free(&frame);
    return NULL;
}

struct top_sampler *top_sampler_start(const struct agent_settings *settings, int news_flag)
{
    struct top_sampler *sampler = xcalloc(1, sizeof(*sampler));

    *sampler = (struct top_sampler){ settings, news_flag, flag_create(), .histories = json_object(),
                                     .lock = PTHREAD_MUTEX_INITIALIZER };
    sampler->thread = thread_start(run, sampler);
    return sampler;
}

void top_sampler_stop(struct top_sampler *sampler)
{
    if (!sampler)
        return;
    flag_raise(sampler->stop_flag);
    pthread_join(sampler->thread, NULL);
    close(sampler->stop_flag);
    map_free(&sampler->users, free);
    json_decref(sampler->histories);
    json_decref(sampler->reading);
    free(sampler);
}

json_t *top_sampler_take(struct top_sampler *sampler)
{
    json_t *reading;

    pthread_mutex_lock(&sampler->lock);
    reading = sampler->reading;
    sampler->reading = NULL;
    pthread_mutex_unlock(&sampler->lock);
    return reading;
}
