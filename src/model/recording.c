#include "model/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "model/codec.h"

struct recording {
    struct stream *stream;
    int64_t frame_count;  /* found so far */
    int64_t loose_bytes;  /* passed over since the last frame */
    struct error trouble; /* why the first of those was no frame */
    struct recording_losses losses;
};

int recording_open_to_write(const char *path, struct error *err)
{
    const int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    char start[CODEC_MAGIC_BYTES];
    struct stat status;
    ssize_t length = 0;

    if (fd < 0)
        return error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        length = pread(fd, start, sizeof(start), 0);
    if (length > 0 && memcmp(start, CODEC_MAGIC, length) != 0)
        error_format(err, "%s is there already, and is not a recording that can be added to", path);
    /* Appending is not atomic on NFS. Where there are no locks, one writer is taken on trust. */
    else if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        error_format(err, "another process is recording to %s", path);
    else
        return fd;
    close(fd);
    return -1;
}

struct recording *recording_open(const char *path, struct error *err)
{
    struct stream *stream = stream_open(path, err);

    return stream ? recording_over(stream) : NULL;
}

struct recording *recording_over(struct stream *stream)
{
    struct recording *recording = xcalloc(1, sizeof(*recording));

    recording->stream = stream;
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    stream_close(recording->stream);
    free(recording);
}

/* Moves on to where a frame could start. */
static void pass_over(struct recording *recording, const struct error *why)
{
    const char *at = recording->stream->data;
    const size_t left = recording->stream->length;
    const char *next = memchr(at + 1, *CODEC_MAGIC, left - 1);
    const size_t count = next ? (size_t)(next - at) : left;

    if (!recording->loose_bytes)
        recording->trouble = *why;
    recording->loose_bytes += (int64_t)count;
    stream_take(recording->stream, count);
}

static int finish(struct recording *recording, struct error *err)
{
    const char *trouble = recording->trouble.message;
    const bool torn = recording->loose_bytes && text_skip(&trouble, CODEC_TORN);

    if (recording->loose_bytes && !torn && !recording->frame_count)
        return error_set(err, "%s is not a recording that this release can play: %s",
                         recording->stream->path, trouble);
    recording->losses.is_cut |= torn || recording->stream->is_cut;
    recording->losses.damaged_bytes += torn ? 0 : recording->loose_bytes;
    recording->loose_bytes = 0;
    return 0;
}

int recording_next(struct recording *recording, struct frame *frame, struct error *err)
{
    while (stream_fill(recording->stream, CODEC_NODE_FRAME_MAX_BYTES, err) == 0) {
        const char *at = recording->stream->data;
        const size_t left = recording->stream->length;
        struct error why;
        size_t size;

        if (!left)
            return finish(recording, err);
        size = codec_check(at, left, CODEC_NODE_FRAME_MAX_BYTES, &why);
        if (!size || codec_decode(at, size, frame, &why) < 0) {
            pass_over(recording, &why);
            continue;
        }
        stream_take(recording->stream, size);
        recording->losses.damaged_bytes += recording->loose_bytes;
        recording->loose_bytes = 0;
        recording->frame_count++;
        if (!frame->snapshot)
            return 1;
    }
    return -1;
}

struct recording_losses recording_losses(const struct recording *recording)
{
    return recording->losses;
}
