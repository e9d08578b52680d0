#include "cli/run_tasks.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"
#include "base/thread.h"
#include "cli/run_frames.h"
#include "model/codec.h"

#define MESSAGE_MAX_BYTES ((size_t)192 << 10)
#define GRACE_MS 300
#define MOST_MINORS 64

/* Sent in place of a frame by a task whose GPUs another one reads, and back to one that may stop.
 */
#define RELIEVED "-"

struct feeder {
    int fd;          /* -1 once its command has ended */
    bool is_heard;   /* it has sent anything */
    bool is_sending; /* a frame is to be expected */
};

struct run_tasks {
    int listener;
    int64_t expected;
    struct {
        VEC_MEMBERS(struct feeder);
    } feeders;
    char message[MESSAGE_MAX_BYTES];
};

/* The name is abstract, so nothing is left behind. Returns a socket, or -1. */
static int meet(const struct run_place *place, const char *view, bool binds)
{
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    char *key = xasprintf("%s/%s/%s", place->id, place->node, view);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const struct sockaddr *any = (const struct sockaddr *)&address;

    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "sweat-run/%u/%016" PRIx64,
             getuid(), text_hash(key));
    free(key);
    if (fd < 0 || (binds ? bind(fd, any, sizeof(address)) : connect(fd, any, sizeof(address))) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Anybody can reach such a name. */
static int if_same_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (fd < 0 ||
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid()))
        return fd;
    close(fd);
    return -1;
}

struct run_tasks *run_tasks_open(const struct run_place *place)
{
    struct run_tasks *tasks = xcalloc(1, sizeof(*tasks));

    tasks->expected = place->local_task_count - 1;
    tasks->listener = tasks->expected ? meet(place, "", true) : -1;
    if (tasks->listener >= 0)
        listen(tasks->listener, SOMAXCONN);
    return tasks;
}

void run_tasks_shut(struct run_tasks *tasks)
{
    if (tasks->listener >= 0)
        close(tasks->listener);
    tasks->listener = -1;
}

void run_tasks_close(struct run_tasks *tasks)
{
    if (!tasks)
        return;
    run_tasks_shut(tasks);
    vec_each (feeder, &tasks->feeders) {
        if (feeder->fd >= 0)
            close(feeder->fd);
    }
    vec_free(&tasks->feeders);
    free(tasks);
}

static void take_frame(struct feeder *feeder, const struct frame *said, const struct frame *own,
                       struct run_gpus *gpus, struct frame *shared)
{
    bool sees_all = said->gpus.count && !frame_health(said, RUN_SOURCE);

    vec_each (gpu, &said->gpus)
        sees_all &= frame_find_gpu(own, gpu->uuid) >= 0;
    for (size_t i = 0; sees_all && i < said->gpus.count; i++)
        run_gpus_adopt(gpus, said->gpus.items[i].uuid);
    if (sees_all)
        send(feeder->fd, RELIEVED, 1, MSG_NOSIGNAL);
    else if (frame_span(said).to_ms == frame_span(own).to_ms)
        frame_merge(shared, said);
    feeder->is_sending = !sees_all;
}

void run_tasks_collect(struct run_tasks *tasks, const struct frame *frame, struct run_gpus *gpus,
                       struct frame *shared)
{
    const int64_t deadline_ms = clock_steady_ms() + GRACE_MS;
    struct frame said = { 0 };
    struct error ignored;
    int fd;

    while ((fd = accept4(tasks->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
        if (if_same_user(fd) >= 0)
            vec_push(&tasks->feeders)->fd = fd;
    }
    vec_each (feeder, &tasks->feeders) {
        bool is_due = feeder->is_sending || !feeder->is_heard;

        while (feeder->fd >= 0 &&
               flag_wait(feeder->fd, is_due ? deadline_ms - clock_steady_ms() : 0)) {
            const ssize_t size = recv(feeder->fd, tasks->message, sizeof(tasks->message), 0);

            if (size <= 0) {
                close(feeder->fd);
                feeder->fd = -1;
                break;
            }
            feeder->is_heard = true;
            is_due = codec_check(tasks->message, size, size, &ignored) &&
                     codec_decode(tasks->message, size, &said, &ignored) == 0;
            if (is_due)
                take_frame(feeder, &said, frame, gpus, shared);
            is_due &= feeder->is_sending && frame_span(&said).to_ms < frame_span(frame).to_ms;
        }
    }
    frame_free(&said);
}

int64_t run_tasks_unheard(const struct run_tasks *tasks)
{
    int64_t count = tasks->expected;

    vec_each (feeder, &tasks->feeders)
        count -= count && feeder->is_heard;
    return count;
}

int64_t run_tasks_running(const struct run_tasks *tasks)
{
    int64_t count = 0;

    vec_each (feeder, &tasks->feeders)
        count += feeder->fd >= 0;
    return count;
}

/* Tasks with the same variable and the same device files have the same GPUs. With no such file to
 * go by, each task counts as different. */
static int claim_view(const struct run_place *place, const char *sysroot)
{
    struct buf view = { 0 };
    int fd;

    for (int minor = 0; minor < MOST_MINORS; minor++) {
        char *path = xasprintf("%s/dev/nvidia%d", sysroot, minor);

        if (access(path, R_OK) == 0)
            buf_printf(&view, "%d,", minor);
        free(path);
    }
    if (!view.length)
        buf_printf(&view, "task %" PRId64, place->local_task);
    buf_printf(&view, "/%s", run_variable("CUDA_VISIBLE_DEVICES"));
    fd = meet(place, buf_text(&view), true);
    buf_free(&view);
    return fd;
}

bool run_feed_is_wanted(struct run_feed *feed, const struct run_place *place, const char *sysroot)
{
    const bool was_connected = feed->fd >= 0;

    if (!was_connected)
        feed->fd = if_same_user(meet(place, "", false));
    if (feed->claim_fd < 0)
        feed->claim_fd = claim_view(place, sysroot);
    if (!was_connected && feed->fd >= 0 && feed->claim_fd < 0)
        send(feed->fd, RELIEVED, 1, MSG_NOSIGNAL);
    /* The first task has either said so, or gone. */
    if (feed->fd >= 0 && flag_wait(feed->fd, 0)) {
        char byte;

        feed->is_relieved = true;
        recv(feed->fd, &byte, 1, 0);
    }
    return feed->claim_fd >= 0 && !feed->is_relieved;
}

void run_feed_send(struct run_feed *feed, const struct frame *frame)
{
    struct buf bytes = { 0 };

    codec_encode(&bytes, frame);
    if (feed->fd >= 0)
        send(feed->fd, bytes.data, bytes.length, MSG_NOSIGNAL);
    buf_free(&bytes);
}

void run_feed_close(struct run_feed *feed)
{
    if (feed->fd >= 0)
        close(feed->fd);
    if (feed->claim_fd >= 0)
        close(feed->claim_fd);
}
