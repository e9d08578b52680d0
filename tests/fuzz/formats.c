/* The binary formats: frames, sheaves, chunks, and the records in the store. */
#include <math.h>
#include <zlib.h>

#include "alert/sentry.h"
#include "diagnose/diagnose.h"
#include "fuzz.h"
#include "model/codec.h"
#include "model/run.h"
#include "store/waiting.h"

/* Replaces the frame's bytes with what comes of reading and writing them. */
static void recode(struct buf *bytes)
{
    struct frame frame = { 0 };
    struct error err;

    assert(codec_check(bytes->data, bytes->length, CODEC_FRAME_MAX_BYTES, &err) == bytes->length);
    assert(codec_decode(bytes->data, bytes->length, &frame, &err) == 0);
    vec_each (sample, &frame.samples)
        assert(isfinite(point_mean(&sample->point)) && sample->point.min <= sample->point.max);
    buf_truncate(bytes, 0);
    codec_encode(bytes, &frame);
    frame_free(&frame);
}

void fuzz_check_frame(const struct frame *frame)
{
    struct buf once = { 0 };
    struct buf twice = { 0 };

    codec_encode(&once, frame);
    recode(&once);
    buf_append(&twice, once.data, once.length);
    recode(&twice);
    assert(once.length == twice.length && memcmp(once.data, twice.data, once.length) == 0);
    buf_free(&once);
    buf_free(&twice);
}

/* No change would get past the checksum, so decoding does without it. */
void fuzz_frames(const char *data, size_t size)
{
    struct frame frame = { 0 };
    struct error err;

    for (size_t offset = 0, length; (length = codec_next(data, size, &offset)); offset += length)
        assert(offset + length <= size);
    if (size >= CODEC_HEADER_BYTES && codec_decode(data, size, &frame, &err) == 0)
        fuzz_check_frame(&frame);
    frame_free(&frame);
}

/* The first byte picks the period. */
void fuzz_chunks(const char *data, size_t size)
{
    const enum period period = (unsigned char)*data % PERIOD_COUNT;
    const struct chunk_key key = { period, 0, 1, METRIC_GPU_UTIL };
    const struct span span = { 0, chunk_length_ms(period) };
    struct chunk chunk, again;
    struct buf bytes = { 0 };
    struct series series;

    if (!size || !chunk_decode(wire_over(data + 1, size - 1), key, &chunk))
        return;
    series = series_create(span.from_ms, span.to_ms, period_ms(period));
    chunk_add_to(&chunk, span, &series);
    series_free(&series);
    chunk_encode(&bytes, &chunk);
    assert(chunk_decode(wire_over(bytes.data, bytes.length), key, &again));
    assert(memcmp(chunk.cells, again.cells, chunk_cell_count(period) * sizeof(*chunk.cells)) == 0);
    buf_free(&bytes);
}

/* The checksums are made right, or no change would get past them. */
void fuzz_sheaves(const char *data, size_t size)
{
    const struct span span = { 0, 2 * FUZZ_NOW_MS };
    struct wire in = wire_over(data, size);
    struct readings readings = { 0 };
    struct uses uses = { 0 };
    struct buf sheaf = { 0 };
    struct wire body;
    uint64_t type;

    while (wire_record(&in, &type, &body)) {
        const size_t mark = wire_begin_record(&sheaf, (unsigned)type);

        wire_uint(&body);
        wire_put_uint(&sheaf, crc32_z((unsigned)type, body.at, body.left));
        buf_append(&sheaf, body.at, body.left);
        wire_end_record(&sheaf, mark);
    }
    metric_each (metric) {
        if (metric_info(metric)->domain != DOMAIN_JOB)
            readings_want(&readings, metric_info(metric)->domain, 1, metric, span, FUZZ_NOW_MS);
    }
    assert(sheaves_is_sound(wire_over(sheaf.data, sheaf.length)));
    sheaves_read(&(struct gathering){ .span = span, .readings = &readings, .uses = &uses },
                 wire_over(sheaf.data, sheaf.length));
    readings_free(&readings);
    vec_free(&uses);
    buf_free(&sheaf);
}

void fuzz_records(const char *data, size_t size)
{
    static const struct rules rules;
    const struct buf saved = { (char *)data, size, size + 1 };
    struct diagnosis *diagnosis = diagnose_create(&rules, 0, 8);
    struct sentry *sentry = sentry_create(0);
    struct alert_rule rule = { 0 };
    struct summary summary = { 0 };
    struct run run = { 0 };
    struct wire in[] = { wire_over(data, size), wire_over(data, size), wire_over(data, size) };

    run_decode(&in[0], &run);
    summary_decode(&in[1], &summary);
    alert_rule_decode(&in[2], &rule);
    if (!diagnose_restore(diagnosis, &saved))
        assert(diagnose_until_ms(diagnosis) == 0);
    sentry_restore(sentry, &saved);
    run_free(&run);
    summary_free(&summary);
    alert_rule_free(&rule);
    diagnose_destroy(diagnosis);
    sentry_destroy(sentry);
}
