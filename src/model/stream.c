#include "model/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "base/text.h"

#define BLOCK_BYTES 65536

struct stream *stream_open(const char *path, struct error *err)
{
    const int fd = text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    gzFile file = fd < 0 ? NULL : gzdopen(fd, "rb");
    struct stream *stream;
    struct stat status;

    if (!file) {
        error_format(err, "cannot read %s: %s", path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    stream = xcalloc(1, sizeof(*stream));
    stream->path = xstrdup(path);
    stream->file = file;
    stream->data = "";
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        stream->bytes_total = status.st_size;
    return stream;
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    gzclose(stream->file);
    buf_free(&stream->bytes);
    free(stream->path);
    free(stream);
}

int stream_fill(struct stream *stream, size_t length, struct error *err)
{
    struct buf *bytes = &stream->bytes;
    int status = Z_OK;

    if (stream->at_end || stream->length >= length)
        return 0;
    if (stream->length)
        memmove(bytes->data, stream->data, stream->length);
    buf_truncate(bytes, stream->length);
    /* Twice as much, so that what is in view is seldom moved. */
    while (!stream->at_end && bytes->length < 2 * length) {
        const size_t before = bytes->length;
        const int got = gzread(stream->file, buf_extend(bytes, BLOCK_BYTES), BLOCK_BYTES);

        buf_truncate(bytes, before + (got > 0 ? got : 0));
        gzerror(stream->file, &status);
        stream->at_end = got <= 0 || status == Z_ERRNO;
        stream->is_cut |= status != Z_OK;
    }
    stream->data = buf_text(bytes);
    stream->length = bytes->length;
    if (status == Z_ERRNO)
        return error_set(err, "cannot read %s: %s", stream->path, strerror(errno));
    return 0;
}

void stream_take(struct stream *stream, size_t length)
{
    stream->data += length;
    stream->length -= length;
}

int64_t stream_bytes_read(const struct stream *stream)
{
    return max64(gzoffset(stream->file), 0);
}
