#include "ship/write.h"

#include <endian.h>
#include <snappy-c.h>

#include "base/text.h"

/* Protocol Buffers' tags. A field with a length is framed as our own records are. */
#define FIRST_WITH_LENGTH 0x0a
#define SECOND_WITH_LENGTH 0x12
#define FIRST_AS_DOUBLE 0x09
#define SECOND_AS_VARINT 0x10

#define STALE_BITS UINT64_C(0x7ff0000000000002)

static void put_sample(struct buf *out, int64_t time_ms, uint64_t bits)
{
    const size_t mark = wire_begin_record(out, SECOND_WITH_LENGTH);

    bits = htole64(bits);
    buf_putc(out, FIRST_AS_DOUBLE);
    buf_append(out, &bits, sizeof(bits));
    buf_putc(out, SECOND_AS_VARINT);
    wire_put_uint(out, time_ms);
    wire_end_record(out, mark);
}

void write_sample(struct write *write, int64_t time_ms, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    put_sample(&write->samples, time_ms, bits);
    write->sample_count++;
}

void write_end_of_window(struct write *write, int64_t window_ms)
{
    put_sample(&write->samples, window_ms + WINDOW_MS - 1, STALE_BITS);
}

static void put_label(struct buf *out, const char *key, const char *value)
{
    const size_t mark = wire_begin_record(out, FIRST_WITH_LENGTH);
    size_t value_mark;

    buf_putc(out, FIRST_WITH_LENGTH);
    wire_put_text(out, key);
    value_mark = wire_begin_record(out, SECOND_WITH_LENGTH);
    /* For one value that is not UTF-8, a receiver may refuse the whole request. */
    text_repair(out, value, strlen(value));
    wire_end_record(out, value_mark);
    wire_end_record(out, mark);
}

void write_labels(struct write *write, const struct labels *labels)
{
    size_t mark;

    if (!write->samples.length)
        return;
    mark = wire_begin_record(&write->message, FIRST_WITH_LENGTH);
    for (enum label_name name = 0; name < LABEL_COUNT; name++) {
        if (labels->of[name] && *labels->of[name])
            put_label(&write->message, labels_key(name), labels->of[name]);
    }
    buf_append(&write->message, write->samples.data, write->samples.length);
    wire_end_record(&write->message, mark);
    buf_truncate(&write->samples, 0);
}

void write_pack(const struct write *write, struct buf *body)
{
    const size_t start = body->length;
    size_t length = snappy_max_compressed_length(write->message.length);

    snappy_compress(buf_text(&write->message), write->message.length, buf_extend(body, length),
                    &length);
    buf_truncate(body, start + length);
}

int write_send(const struct write *write, struct link *link, struct post *post, struct error *err)
{
    static const char *const headers[] = { "Content-Encoding: snappy",
                                           "Content-Type: application/x-protobuf",
                                           "X-Prometheus-Remote-Write-Version: 0.1.0", NULL };
    struct buf body = { 0 };
    int result;

    write_pack(write, &body);
    *post = (struct post){ headers, .body = &body };
    result = link_post(link, post, err);
    post->body = NULL;
    buf_free(&body);
    return result;
}

void write_free(struct write *write)
{
    buf_free(&write->message);
    buf_free(&write->samples);
    write->sample_count = 0;
}
