/* The spool is a folder of numbered segments, each a plain run of frames. Only the newest is
 * written to, and never one that an earlier agent left: that may end in a torn frame. */
#include "client/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "model/codec.h"

#define SEGMENT_BYTES (256 * INT64_C(1024))
#define SEGMENT_SUFFIX ".swf"

struct segment {
    uint64_t number;
    int64_t size;
    int64_t steps_ms;
    struct buf memory; /* its frames, if it has no file */
};

struct spool {
    pthread_mutex_t lock;
    char *dir;
    int claim_fd;
    int64_t limit_bytes;
    int64_t total_bytes;
    struct {
        VEC_MEMBERS(struct segment);
    } segments;
    uint64_t next_number;
    int append_fd;   /* of the newest segment, or -1 */
    size_t sent;     /* how much of the oldest segment is acknowledged */
    bool is_holding; /* the only segment is a frame that has not been written yet */
    struct spool_losses losses;
};

static char *segment_path(const struct spool *spool, uint64_t number)
{
    return xasprintf("%s/%012" PRIu64 SEGMENT_SUFFIX, spool->dir, number);
}

static int compare_segments(const void *a, const void *b)
{
    return compare64((int64_t)((const struct segment *)a)->number,
                     (int64_t)((const struct segment *)b)->number);
}

static int find_segments(struct spool *spool, struct error *err)
{
    DIR *dir = opendir(spool->dir);
    const struct dirent *entry;

    if (!dir)
        return error_set(err, "cannot list %s: %s", spool->dir, strerror(errno));
    while ((entry = readdir(dir))) {
        const char *name = entry->d_name;
        struct stat status;
        int64_t number;

        if (!number_scan(&name, &number) || !text_equal(name, SEGMENT_SUFFIX) ||
            fstatat(dirfd(dir), entry->d_name, &status, 0) < 0)
            continue;
        *vec_push(&spool->segments) = (struct segment){ number, .size = status.st_size };
        spool->total_bytes += status.st_size;
        spool->next_number = max64((int64_t)spool->next_number, number + 1);
    }
    closedir(dir);
    vec_sort(&spool->segments, compare_segments);
    return 0;
}

struct spool *spool_open(const char *dir, int64_t limit_bytes, struct error *err)
{
    struct spool *spool = xcalloc(1, sizeof(*spool));

    pthread_mutex_init(&spool->lock, NULL);
    spool->dir = xstrdup(dir);
    spool->limit_bytes = limit_bytes;
    spool->append_fd = -1;
    spool->claim_fd = file_claim_dir(dir, err);
    if (spool->claim_fd < 0 || find_segments(spool, err) < 0) {
        spool_close(spool);
        return NULL;
    }
    return spool;
}

static void end_segment(struct spool *spool)
{
    if (spool->append_fd >= 0)
        close(spool->append_fd);
    spool->append_fd = -1;
}

void spool_close(struct spool *spool)
{
    if (!spool)
        return;
    end_segment(spool);
    if (spool->claim_fd >= 0)
        close(spool->claim_fd);
    pthread_mutex_destroy(&spool->lock);
    vec_each (segment, &spool->segments)
        buf_free(&segment->memory);
    vec_free(&spool->segments);
    free(spool->dir);
    free(spool);
}

static void remove_oldest(struct spool *spool)
{
    if (spool->segments.count == 1)
        end_segment(spool);
    if (!spool->segments.items[0].memory.length) {
        char *path = segment_path(spool, spool->segments.items[0].number);

        unlink(path);
        free(path);
    }
    spool->is_holding = false;
    buf_free(&spool->segments.items[0].memory);
    spool->total_bytes -= spool->segments.items[0].size;
    spool->segments.count--;
    memmove(spool->segments.items, spool->segments.items + 1,
            spool->segments.count * sizeof(struct segment));
    spool->sent = 0;
}

/* Collects the oldest segment's sound frames that are not sent yet. Returns how many, or -1. */
static int64_t read_oldest(struct spool *spool, struct spool_batch *batch, struct error *err)
{
    const struct segment *oldest = spool->segments.items;
    char *path = segment_path(spool, oldest->number);
    struct buf all = { 0 };
    size_t offset = spool->sent;
    int64_t count = 0;
    size_t size;

    buf_truncate(&batch->frames, 0);
    if (oldest->memory.length)
        buf_append(&all, oldest->memory.data, oldest->memory.length);
    else if (file_read(AT_FDCWD, path, CODEC_FRAME_MAX_BYTES, &all, err) < 0 && errno != ENOENT)
        count = -1;
    for (; count >= 0 && (size = codec_next(all.data, all.length, &offset)); count++) {
        buf_append(&batch->frames, all.data + offset, size);
        offset += size;
    }
    batch->segment = oldest->number;
    batch->end = oldest->size;
    batch->steps_ms = oldest->steps_ms;
    buf_free(&all);
    free(path);
    return count;
}

static void drop_oldest(struct spool *spool)
{
    struct spool_batch batch = { 0 };
    struct error ignored;

    spool->losses.dropped_frames += max64(read_oldest(spool, &batch, &ignored), 0);
    buf_free(&batch.frames);
    remove_oldest(spool);
}

static bool newest_can_take(const struct spool *spool, int64_t steps_ms)
{
    return spool->segments.count && vec_last(&spool->segments)->steps_ms == steps_ms &&
           vec_last(&spool->segments)->size < min64(SEGMENT_BYTES, spool->limit_bytes / 8);
}

/* Leaves no file if it fails, and errno then tells why. */
static int write_new_file(struct spool *spool, uint64_t number, const struct buf *frame)
{
    char *path = segment_path(spool, number);
    int cause = 0;

    spool->append_fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (spool->append_fd < 0 || file_write_all(spool->append_fd, frame->data, frame->length) < 0) {
        cause = errno;
        end_segment(spool);
        unlink(path);
    }
    free(path);
    errno = cause;
    return cause ? -1 : 0;
}

/* A segment is begun only with a frame that it has taken. */
static int write_first_frame(struct spool *spool, const struct buf *frame, int64_t steps_ms)
{
    if (write_new_file(spool, spool->next_number, frame) < 0)
        return -1;
    *vec_push(&spool->segments) = (struct segment){ spool->next_number++, .steps_ms = steps_ms };
    return 0;
}

/* If that fails it stays in memory, and the next frame will tell of the trouble. */
static void write_held(struct spool *spool)
{
    struct segment *held = spool->segments.items;

    if (spool->is_holding && write_new_file(spool, held->number, &held->memory) == 0)
        buf_free(&held->memory);
    spool->is_holding = false;
}

/* A node whose disk is full is one that should be heard of. */
static void keep_in_memory(struct spool *spool, const struct buf *frame, int64_t steps_ms)
{
    end_segment(spool);
    if (!newest_can_take(spool, steps_ms) || !vec_last(&spool->segments)->memory.length)
        *vec_push(&spool->segments) =
            (struct segment){ spool->next_number++, .steps_ms = steps_ms };
    buf_append(&vec_last(&spool->segments)->memory, frame->data, frame->length);
}

int spool_append(struct spool *spool, const struct buf *frame, int64_t steps_ms, struct error *err)
{
    int result;

    pthread_mutex_lock(&spool->lock);
    write_held(spool);
    while (spool->segments.count &&
           spool->total_bytes + (int64_t)frame->length > spool->limit_bytes)
        drop_oldest(spool);
    if (!newest_can_take(spool, steps_ms))
        end_segment(spool);
    result = spool->append_fd < 0 ? write_first_frame(spool, frame, steps_ms)
                                  : file_write_all(spool->append_fd, frame->data, frame->length);
    if (result < 0) {
        error_format(err, "cannot write in %s: %s, so frames wait in memory", spool->dir,
                     strerror(errno));
        keep_in_memory(spool, frame, steps_ms);
    }
    vec_last(&spool->segments)->size += (int64_t)frame->length;
    spool->total_bytes += (int64_t)frame->length;
    pthread_mutex_unlock(&spool->lock);
    return result;
}

bool spool_hold(struct spool *spool, const struct buf *frame, int64_t steps_ms)
{
    bool is_empty;

    pthread_mutex_lock(&spool->lock);
    is_empty = !spool->segments.count;
    if (is_empty) {
        keep_in_memory(spool, frame, steps_ms);
        spool->total_bytes = vec_last(&spool->segments)->size = (int64_t)frame->length;
        spool->is_holding = true;
    }
    pthread_mutex_unlock(&spool->lock);
    return is_empty;
}

void spool_write_held(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    write_held(spool);
    pthread_mutex_unlock(&spool->lock);
}

static void mark_sent(struct spool *spool, const struct spool_batch *batch)
{
    /* The segment may have been dropped while the batch was on its way. */
    if (!spool->segments.count || spool->segments.items[0].number != batch->segment)
        return;
    spool->losses.damaged_bytes +=
        max64((int64_t)(batch->end - spool->sent) - (int64_t)batch->frames.length, 0);
    spool->sent = batch->end;
    if ((int64_t)spool->sent >= spool->segments.items[0].size)
        remove_oldest(spool);
}

int spool_peek(struct spool *spool, struct spool_batch *batch, struct error *err)
{
    int64_t count = 0;

    buf_truncate(&batch->frames, 0);
    pthread_mutex_lock(&spool->lock);
    while (count == 0 && spool->segments.count) {
        count = read_oldest(spool, batch, err);
        if (count == 0)
            mark_sent(spool, batch);
    }
    pthread_mutex_unlock(&spool->lock);
    return count < 0 ? -1 : 0;
}

void spool_acknowledge(struct spool *spool, const struct spool_batch *batch)
{
    pthread_mutex_lock(&spool->lock);
    mark_sent(spool, batch);
    pthread_mutex_unlock(&spool->lock);
}

struct spool_losses spool_losses(struct spool *spool)
{
    struct spool_losses losses;

    pthread_mutex_lock(&spool->lock);
    losses = spool->losses;
    pthread_mutex_unlock(&spool->lock);
    return losses;
}
