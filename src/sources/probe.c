#include "sources/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

#define STACK_BYTES ((size_t)256 << 10)

struct probe {
    atomic_int owners;
    int root_fd;
    char *path;
    int64_t delay_ms;
    struct space space; /* the thread's, for as long as it is an owner */
};

void probe_release(struct probe *probe)
{
    if (!probe || atomic_fetch_sub(&probe->owners, 1) > 1)
        return;
    free(probe->path);
    free(probe);
}

static void *run(void *context)
{
    struct probe *probe = context;
    struct statfs status;
    int fd;

    clock_sleep_ms(probe->delay_ms);
    fd = openat(probe->root_fd, probe->path, O_PATH | O_CLOEXEC);
    if (fd < 0 || fstatfs(fd, &status) < 0) {
        probe->space.cause = errno;
    } else {
        const double block_bytes = (double)(status.f_frsize ? status.f_frsize : status.f_bsize);

        probe->space.used_bytes = ((double)status.f_blocks - (double)status.f_bfree) * block_bytes;
        probe->space.total_bytes = probe->space.used_bytes + (double)status.f_bavail * block_bytes;
    }
    if (fd >= 0)
        close(fd);
    probe_release(probe);
    return NULL;
}

struct probe *probe_start(int root_fd, const char *path, int64_t delay_ms)
{
    struct probe *probe = xcalloc(1, sizeof(*probe));
    pthread_attr_t attributes;
    pthread_t thread;
    int cause;

    atomic_init(&probe->owners, 2);
    probe->root_fd = root_fd;
    probe->delay_ms = delay_ms;
    probe->path = xasprintf(".%s", path);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    cause = pthread_create(&thread, &attributes, run, probe);
    pthread_attr_destroy(&attributes);
    if (!cause)
        return probe;
    free(probe->path);
    free(probe);
    return NULL;
}

bool probe_result(struct probe *probe, struct space *space)
{
    if (atomic_load(&probe->owners) > 1)
        return false;
    *space = probe->space;
    return true;
}
