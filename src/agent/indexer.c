#include "agent/indexer.h"

#include <pthread.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/thread.h"
#include "slurm/devices.h"

#define REFRESH_MS (10 * MINUTE_MS)
#define RETRY_FIRST_MS (5 * SECOND_MS)

struct indexer {
    const struct agent_settings *settings;
    pthread_t thread;
    bool has_thread;
    int stop_flag;
    int wake_flag;
    uint64_t gpus; /* a digest of those in the last frame that had any */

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
        good = slurm_devices_ask(&call, indexer->settings->node, &devices, &err) == 0;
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
    indexer->settings = settings;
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

/* Of which GPUs there are, in any order. */
static uint64_t digest_of(const struct frame *frame)
{
    uint64_t digest = 0;

    vec_each (gpu, &frame->gpus)
        digest += text_hash(gpu->uuid);
    return digest;
}

void indexer_apply(struct indexer *indexer, struct frame *frame)
{
    if (!frame->gpus.count)
        return;
    /* The driver may come up after the table was read, and slices may be made anew. */
    if (digest_of(frame) != indexer->gpus)
        flag_raise(indexer->wake_flag);
    indexer->gpus = digest_of(frame);
    pthread_mutex_lock(&indexer->lock);
    if (indexer->known)
        slurm_devices_apply(&indexer->devices, indexer->settings->sysroot, frame);
    frame_add_health(frame, "slurm_index", indexer->known ? HEALTH_OK : indexer->health,
                     indexer->problem.message);
    pthread_mutex_unlock(&indexer->lock);
}
