#include "model/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "model/codec.h"

#define BLOCK_BYTES 65536

struct recording {
    char *path;
    gzFile file;
    bool at_end;
    struct buf bytes;
    size_t offset;        /* of the first byte not yet used */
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
    const int fd = text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    gzFile file = fd < 0 ? NULL : gzdopen(fd, "rb");
    struct recording *recording;

    if (!file) {
        error_format(err, "cannot read %s: %s", path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    recording = xcalloc(1, sizeof(*recording));
    recording->path = xstrdup(path);
    recording->file = file;
    return recording;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    gzclose(recording->file);
    buf_free(&recording->bytes);
    free(recording->path);
    free(recording);
}

/* Has room for the largest frame in view, unless the file ends first. */
static int fill(struct recording *recording, struct error *err)
{
    struct buf *bytes = &recording->bytes;

    if (recording->at_end || bytes->length - recording->offset >= CODEC_NODE_FRAME_MAX_BYTES)
        return 0;
    if (recording->offset)
        memmove(bytes->data, bytes->data + recording->offset, bytes->length - recording->offset);
    buf_truncate(bytes, bytes->length - recording->offset);
    recording->offset = 0;
    while (!recording->at_end && bytes->length < 2 * CODEC_NODE_FRAME_MAX_BYTES) {
        const size_t length = bytes->length;
        const int got = gzread(recording->file, buf_extend(bytes, BLOCK_BYTES), BLOCK_BYTES);
        int status;

        buf_truncate(bytes, length + (got > 0 ? got : 0));
        gzerror(recording->file, &status);
        if (status == Z_ERRNO)
            return error_set(err, "cannot read %s: %s", recording->path, strerror(errno));
        recording->at_end = got <= 0;
        recording->losses.is_cut |= status != Z_OK;
    }
    return 0;
}

/* Moves on to where a frame could start. */
static void pass_over(struct recording *recording, const struct error *why)
{
    const char *at = recording->bytes.data + recording->offset;
    const size_t left = recording->bytes.length - recording->offset;
    const char *next = memchr(at + 1, *CODEC_MAGIC, left - 1);
    const size_t count = next ? (size_t)(next - at) : left;

    if (!recording->loose_bytes)
        recording->trouble = *why;
    recording->loose_bytes += (int64_t)count;
    recording->offset += count;
}

static int finish(struct recording *recording, struct error *err)
{
    const char *trouble = recording->trouble.message;
    const bool torn = recording->loose_bytes && text_skip(&trouble, CODEC_TORN);

    if (recording->loose_bytes && !torn && !recording->frame_count)
        return error_set(err, "%s is not a recording that this release can play: %s",
                         recording->path, trouble);
    recording->losses.is_cut |= torn;
    recording->losses.damaged_bytes += torn ? 0 : recording->loose_bytes;
    recording->loose_bytes = 0;
    return 0;
}

int recording_next(struct recording *recording, struct frame *frame, struct error *err)
{
    while (fill(recording, err) == 0) {
        const char *at = buf_text(&recording->bytes) + recording->offset;
        const size_t left = recording->bytes.length - recording->offset;
        struct error why;
        size_t size;

        if (!left)
            return finish(recording, err);
        size = codec_check(at, left, CODEC_NODE_FRAME_MAX_BYTES, &why);
        if (!size || codec_decode(at, size, frame, &why) < 0) {
            pass_over(recording, &why);
            continue;
        }
        recording->offset += size;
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
