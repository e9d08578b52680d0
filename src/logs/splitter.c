#include "logs/splitter.h"

#include <errno.h>
#include <iconv.h>

#include "base/text.h"

#define HEAD_BYTES ((size_t)1 << 20)
#define BLOCK_BYTES ((size_t)1 << 16)

/* A longer line is of no format that is read here. */
#define LINE_MAX_BYTES ((size_t)1 << 16)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct splitter {
    struct stream *stream;
    bool is_utf16;
    iconv_t decoder;
    struct buf text;
    size_t offset;  /* of the first byte not yet used */
    int64_t passed; /* line endings */
    bool is_within; /* the last line had no ending */
    char last_end;
};

/* Windows writes a byte-order mark. Without one, every other byte of such a log is 0. */
static const char *utf16_name(const struct stream *stream)
{
    const char *at = stream->data;

    if (stream->length < 4)
        return NULL;
    if (memcmp(at, "\xff\xfe", 2) == 0 || (at[0] && !at[1] && at[2] && !at[3]))
        return "UTF-16LE";
    if (memcmp(at, "\xfe\xff", 2) == 0 || (!at[0] && at[1] && !at[2] && at[3]))
        return "UTF-16BE";
    return NULL;
}

static void decode(struct splitter *lines)
{
    struct stream *stream = lines->stream;
    char *from = (char *)stream->data;
    size_t left = stream->length, room = 2 * left;
    char *to = buf_extend(&lines->text, room);

    while (iconv(lines->decoder, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ) {
        from += 2;
        left -= 2;
        *to++ = '?';
        room--;
    }
    buf_truncate(&lines->text, lines->text.length - room);
    stream_take(stream, stream->length - (stream->at_end ? 0 : left));
}

static int fill(struct splitter *lines, size_t length, struct error *err)
{
    struct stream *stream = lines->stream;
    struct buf *text = &lines->text;

    if (text->length - lines->offset >= length || (stream->at_end && !stream->length))
        return 0;
    if (lines->offset)
        memmove(text->data, text->data + lines->offset, text->length - lines->offset);
    buf_truncate(text, text->length - lines->offset);
    lines->offset = 0;
    while (text->length < HEAD_BYTES && (!stream->at_end || stream->length)) {
        if (stream_fill(stream, BLOCK_BYTES, err) < 0)
            return -1;
        if (lines->is_utf16) {
            decode(lines);
        } else {
            buf_append(text, stream->data, stream->length);
            stream_take(stream, stream->length);
        }
    }
    return 0;
}

/* A log that was emptied under its writer starts with a hole of any size. */
static int pass_hole(struct splitter *lines, struct error *err)
{
    struct stream *stream = lines->stream;

    while (stream_fill(stream, BLOCK_BYTES, err) == 0) {
        if (stream->length < 2 || stream->data[0] || stream->data[1])
            return 0;
        stream_take(stream, 2);
        lines->is_within = true;
    }
    return -1;
}

struct splitter *splitter_open(struct stream *stream, struct error *err)
{
    struct splitter *lines = xcalloc(1, sizeof(*lines));
    const char *encoding;

    lines->stream = stream;
    if (pass_hole(lines, err) < 0)
        goto fail;
    encoding = utf16_name(stream);
    if (encoding) {
        lines->decoder = iconv_open("UTF-8", encoding);
        lines->is_utf16 = (intptr_t)lines->decoder != -1;
        if (!lines->is_utf16) {
            error_format(err, "cannot decode %s as %s: %s", stream->path, encoding,
                         strerror(errno));
            goto fail;
        }
    }
    if (fill(lines, HEAD_BYTES, err) == 0)
        return lines;
fail:
    splitter_close(lines);
    return NULL;
}

void splitter_close(struct splitter *lines)
{
    if (!lines)
        return;
    if (lines->is_utf16)
        iconv_close(lines->decoder);
    buf_free(&lines->text);
    free(lines);
}

/* Takes out what a terminal or a web page adds: escape sequences, and spaces that do not break.
 * Returns the new length. */
static size_t tidy(char *text)
{
    char *to = text + strcspn(text, "\x1b\xc2\xe2\xef");
    const char *from = to;

    while (*from) {
        if (text_skip(&from, "\x1b[")) {
            from += strspn(from, "0123456789;?");
            from += *from != '\0';
        } else if (text_skip(&from, "\u00a0") || text_skip(&from, "\u202f")) {
            *to++ = ' ';
        } else if (!text_skip(&from, BYTE_ORDER_MARK)) {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return to - text;
}

void splitter_head(const struct splitter *lines, struct strings *head)
{
    for (size_t offset = 0; offset < lines->text.length; offset++) {
        const char *at = lines->text.data + offset;
        const size_t length = strcspn(at, "\r\n");
        char *copy = xstrndup(at, length);

        offset += length;
        if (length < LINE_MAX_BYTES && tidy(copy) > strspn(copy, " \t"))
            *vec_push(head) = copy;
        else
            free(copy);
    }
}

int splitter_next(struct splitter *lines, struct line *line, struct error *err)
{
    while (fill(lines, LINE_MAX_BYTES, err) == 0) {
        char *at;
        size_t length;
        char end;

        if (lines->offset >= lines->text.length)
            return 0;
        at = lines->text.data + lines->offset;
        length = *at ? strcspn(at, "\r\n") : 0;
        end = at[length];
        at[length] = '\0';
        *line = (struct line){ at, length, lines->passed + 1, lines->is_within, !end };
        lines->offset += length + (lines->offset + length < lines->text.length);
        lines->passed += end && (length || lines->last_end != '\r');
        lines->last_end = end;
        lines->is_within = !end;
        if (length >= LINE_MAX_BYTES)
            text_copy(at, length, "?");
        line->length = tidy(at);
        if (line->length > strspn(line->text, " \t"))
            return 1;
    }
    return -1;
}
