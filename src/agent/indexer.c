#include "agent/indexer.h"

#include <pthread.h>
#include <unistd.h>

#include "base/number.h"
#include "base/thread.h"
#include "slurm/devices.h"

#define REFRESH_MS (10 * MINUTE_MS)
#define RETRY_FIRST_MS (5 * SECOND_MS)

struct indexer {
    const char *node;
    pthread_t thread;
    bool has_thread;
    int stop_flag;
    int wake_flag;
    size_t gpu_count; /* in the last frame that had any */

    pthread_mutex_t lock; /* for what follows */
    bool known;
    struct slurm_devices devices;
    enum health_status health;
    struct error problem;
};

static void *run(void *context)
{
    struct indexer *indexer = context;
    struct slurmd_call call = { .stop_flag = indexer->stop_flag };
    int64_t retry_ms = RETRY_FIRST_MS;

    while (!flag_wait(indexer->stop_flag, 0)) {
        struct slurm_devices devices;
        struct error err;
        bool good;

        flag_lower(indexer->wake_flag);
        good = slurm_devices_ask(&call, indexer->node, &devices, &err) == 0;
        pthread_mutex_lock(&indexer->lock);
        if (good) {
            indexer->devices = devices;
            indexer->known = true;
        } else {
            indexer->problem = err;
            indexer->health = call.not_installed ? HEALTH_ABSENT : HEALTH_FAILED;
        }
        pthread_mutex_unlock(&indexer->lock);
        retry_ms = good ? RETRY_FIRST_MS : min64(retry_ms * 2, REFRESH_MS);
        if (!flag_wait(indexer->stop_flag, 0))
            flag_wait(indexer->wake_flag, good ? REFRESH_MS : retry_ms);
    }
    return NULL;
}

struct indexer *indexer_start(const struct agent_settings *settings, int stop_flag,
                              struct error *err)
{
    struct indexer *indexer = xcalloc(1, sizeof(*indexer));

    pthread_mutex_init(&indexer->lock, NULL);
    indexer->node = settings->node;
    indexer->stop_flag = stop_flag;
    indexer->wake_flag = flag_create();
    indexer->health = HEALTH_DEGRADED;
    error_format(&indexer->problem, "waiting for slurmd -G");
    indexer->known = *settings->slurm_devices;
    indexer->has_thread = !indexer->known;
    if (indexer->has_thread) {
        indexer->thread = thread_start(run, indexer);
    } else if (slurm_devices_from_files(settings->slurm_devices, &indexer->devices, err) < 0) {
        error_add_context(err, "[agent] slurm_devices");
        indexer_finish(indexer);
        return NULL;
    }
    return indexer;
}

void indexer_finish(struct indexer *indexer)
{
    if (!indexer)
        return;
    flag_raise(indexer->wake_flag);
    if (indexer->has_thread)
        pthread_join(indexer->thread, NULL);
    close(indexer->wake_flag);
    pthread_mutex_destroy(&indexer->lock);
    free(indexer);
}

static int64_t index_of(const struct slurm_devices *devices, const struct gpu *gpu)
{
    if (gpu->minor < 0)
        return SLURM_INDEX_UNKNOWN;
    for (size_t i = 0; i < devices->count; i++) {
        if (devices->minors[i] == gpu->minor)
            return (int64_t)i;
    }
    return SLURM_INDEX_NONE;
}

void indexer_apply(struct indexer *indexer, struct frame *frame)
{
    if (!frame->gpus.count)
        return;
    /* At boot the driver may come up after the table was read, and change it. */
    if (frame->gpus.count != indexer->gpu_count)
        flag_raise(indexer->wake_flag);
    indexer->gpu_count = frame->gpus.count;
    pthread_mutex_lock(&indexer->lock);
    vec_each (gpu, &frame->gpus)
        gpu->slurm_index = indexer->known ? index_of(&indexer->devices, gpu) : SLURM_INDEX_UNKNOWN;
    frame_add_health(frame, "slurm_index", indexer->known ? HEALTH_OK : indexer->health,
                     indexer->problem.message);
    pthread_mutex_unlock(&indexer->lock);
}
