#include "model/codec.h"

#include <endian.h>
#include <math.h>
#include <zlib.h>

#include "base/text.h"
#include "model/fields.h"
#include "model/raw_sample.h"

#define LENGTH_AT 4
#define CHECKSUM_AT 8
#define FRAME_MAX_LENGTH_MS HOUR_MS

enum {
    RECORD_HEADER = 1,
    RECORD_GPU = 2,
    RECORD_SAMPLES = 3,
    RECORD_PROCESS = 4,
    RECORD_HEALTH = 5,
    RECORD_SNAPSHOT = 6,
    RECORD_PART = 7,
    RECORD_PART_SAMPLES = 8,
    RECORD_EVENT = 9,
    RECORD_DISPLAY = 10,
    RECORD_JOB = 11,
};

static const struct field header_fields[] = {
    FIELD(struct frame, stream),
    FIELD(struct frame, sequence),
    FIELD(struct frame, start_ms),
    FIELD(struct frame, length_ms),
    FIELD(struct frame, node),
    FIELD(struct frame, listing),
    FIELDS_END,
};

static const struct field process_fields[] = {
    FIELD(struct process, gpu),           FIELD(struct process, pid),
    FIELD(struct process, uid),           FIELD(struct process, memory_bytes),
    FIELD(struct process, owner.job_id),  FIELD(struct process, owner.sluid),
    FIELD(struct process, is_mps_client), FIELDS_END,
};

static const struct field health_fields[] = {
    FIELD(struct health, source),
    FIELD(struct health, status),
    FIELD(struct health, message),
    FIELDS_END,
};

static const struct field part_fields[] = {
    FIELD(struct part, kind),
    FIELD(struct part, name),
    FIELD(struct part, owner.job_id),
    FIELD(struct part, owner.sluid),
    FIELDS_END,
};

static const struct field display_fields[] = {
    FIELD(struct display, recorded),
    FIELD(struct display, shown),
    FIELD(struct display, style),
    FIELD(struct display, options),
    FIELD(struct display, separator),
    FIELD(struct display, is_chosen),
    FIELDS_END,
};

static uint32_t get_u32(const char *at)
{
    uint32_t value;

    memcpy(&value, at, sizeof(value));
    return le32toh(value);
}

static void set_u32(char *at, uint32_t value)
{
    value = htole32(value);
    memcpy(at, &value, sizeof(value));
}

/* Covers everything but itself. */
static uint32_t checksum(const char *data, size_t size)
{
    const Bytef *bytes = (const Bytef *)data;

    return crc32(crc32(0, bytes, CHECKSUM_AT), bytes + CODEC_HEADER_BYTES,
                 size - CODEC_HEADER_BYTES);
}

static void encode_sample(struct buf *out, const struct sample *sample, int64_t length_ms)
{
    const double resolution = metric_info(sample->metric)->resolution;
    const int64_t mean = llround(point_mean(&sample->point) / resolution);
    const int64_t min = llround(sample->point.min / resolution);
    const int64_t max = llround(sample->point.max / resolution);
    const int64_t covered_ms = llround(sample->point.covered_ms);
    const unsigned flags = (min < mean || max > mean ? RAW_HAS_RANGE : 0) |
                           (covered_ms < length_ms ? RAW_HAS_COVERAGE : 0);

    wire_put_uint(out, (uint64_t)sample->metric << RAW_FLAG_BITS | flags);
    wire_put_int(out, mean);
    if (flags & RAW_HAS_RANGE) {
        wire_put_uint(out, min < mean ? mean - min : 0);
        wire_put_uint(out, max > mean ? max - mean : 0);
    }
    if (flags & RAW_HAS_COVERAGE)
        wire_put_uint(out, covered_ms);
}

/* One record for each run of samples with the same subject. */
static void encode_samples(struct buf *out, const struct frame *frame)
{
    const struct sample *samples = frame->samples.items;

    for (size_t at = 0; at < frame->samples.count;) {
        const int subject = samples[at].subject;
        const bool of_part = subject < SUBJECT_NODE;
        const size_t mark = wire_begin_record(out, of_part ? RECORD_PART_SAMPLES : RECORD_SAMPLES);

        wire_put_int(out, of_part ? SUBJECT_PART(subject) : subject);
        for (; at < frame->samples.count && samples[at].subject == subject; at++)
            encode_sample(out, &samples[at], frame->length_ms);
        wire_end_record(out, mark);
    }
}

void codec_encode(struct buf *out, const struct frame *frame)
{
    const size_t start = out->length;
    char *header = buf_extend(out, CODEC_HEADER_BYTES);

    memcpy(header, CODEC_MAGIC, CODEC_MAGIC_BYTES + 1);
    header[CODEC_MAGIC_BYTES] = CODEC_VERSION;
    fields_put_record(out, RECORD_HEADER, header_fields, frame);
    vec_each (gpu, &frame->gpus)
        fields_put_record(out, RECORD_GPU, gpu_fields, gpu);
    vec_each (part, &frame->parts)
        fields_put_record(out, RECORD_PART, part_fields, part);
    encode_samples(out, frame);
    vec_each (process, &frame->processes)
        fields_put_record(out, RECORD_PROCESS, process_fields, process);
    vec_each (health, &frame->health)
        fields_put_record(out, RECORD_HEALTH, health_fields, health);
    vec_each (event, &frame->events)
        fields_put_record(out, RECORD_EVENT, event_fields, event);
    if (*frame->display.recorded)
        fields_put_record(out, RECORD_DISPLAY, display_fields, &frame->display);
    if (frame->job) {
        const size_t mark = wire_begin_record(out, RECORD_JOB);

        job_encode(out, frame->job);
        wire_end_record(out, mark);
    }
    if (frame->snapshot) {
        const size_t mark = wire_begin_record(out, RECORD_SNAPSHOT);

        snapshot_encode(out, frame->snapshot);
        wire_end_record(out, mark);
    }
    header = out->data + start;
    set_u32(header + LENGTH_AT, out->length - start - CODEC_HEADER_BYTES);
    set_u32(header + CHECKSUM_AT, checksum(header, out->length - start));
}

size_t codec_check(const char *data, size_t length, size_t limit, struct error *err)
{
    size_t size;

    if (length >= CODEC_MAGIC_BYTES && memcmp(data, CODEC_MAGIC, CODEC_MAGIC_BYTES) != 0) {
        error_format(err, "not a sweat frame: it does not start with " CODEC_MAGIC);
        return 0;
    }
    if (length < CODEC_HEADER_BYTES) {
        error_format(err, CODEC_TORN "it ends within its header");
        return 0;
    }
    size = CODEC_HEADER_BYTES + (size_t)get_u32(data + LENGTH_AT);
    if (data[CODEC_MAGIC_BYTES] != CODEC_VERSION)
        error_format(err, "frame format version %u: this release reads version %d",
                     (unsigned char)data[CODEC_MAGIC_BYTES], CODEC_VERSION);
    else if (size > limit)
        error_format(err, "oversized frame: %zu bytes, and the limit is %zu", size, limit);
    else if (size > length)
        error_format(err, CODEC_TORN "%zu of its %zu bytes are there", length, size);
    else if (get_u32(data + CHECKSUM_AT) != checksum(data, size))
        error_format(err, "damaged frame: its checksum is wrong");
    else
        return size;
    return 0;
}

size_t codec_next(const char *data, size_t length, size_t *offset)
{
    while (*offset < length) {
        struct error ignored;
        const char *at = data + *offset;
        const size_t size = codec_check(at, length - *offset, CODEC_FRAME_MAX_BYTES, &ignored);

        if (size)
            return size;
        at = memmem(at + 1, length - *offset - 1, CODEC_MAGIC, CODEC_MAGIC_BYTES);
        *offset = at ? (size_t)(at - data) : length;
    }
    return 0;
}

/* What becomes of a frame's samples. */
struct picking {
    enum metric only;               /* METRIC_NONE for all */
    struct sample_records *records; /* if not NULL, they are left as they are, in these */
};

static void decode_samples(struct wire *in, struct frame *frame, bool of_part,
                           struct picking picking)
{
    const int64_t position = wire_int(in);
    const bool listed = of_part ? (uint64_t)position < frame->parts.count
                                : position >= SUBJECT_NODE && position < (int64_t)frame->gpus.count;
    const int subject = !listed ? SUBJECT_NODE : of_part ? SUBJECT_PART(position) : (int)position;
    const enum domain domain = frame_domain(frame, subject);
    struct raw_sample raw;
    struct point point;

    in->failed |= !listed;
    if (picking.records) {
        *vec_push(picking.records) = (struct sample_record){ subject, *in };
        return;
    }
    while (raw_sample_next(in, frame->length_ms, &raw)) {
        if ((!picking.only || raw.metric == picking.only) && raw_sample_point(&raw, domain, &point))
            *vec_push(&frame->samples) = (struct sample){ subject, raw.metric, point };
    }
}

static void decode_records(struct wire *in, struct frame *frame, struct picking picking)
{
    struct wire body;
    uint64_t type;

    while (wire_record(in, &type, &body)) {
        /* The header comes first, and once: the samples depend on it. */
        in->failed |= (type == RECORD_HEADER) != (frame->start_ms == 0);
        if (type == RECORD_HEADER) {
            fields_decode(in, body, header_fields, frame);
        } else if (type == RECORD_GPU) {
            fields_decode(in, body, gpu_fields, vec_push(&frame->gpus));
        } else if (type == RECORD_PART) {
            fields_decode(in, body, part_fields, vec_push(&frame->parts));
        } else if (type == RECORD_SAMPLES || type == RECORD_PART_SAMPLES) {
            decode_samples(&body, frame, type == RECORD_PART_SAMPLES, picking);
        } else if (type == RECORD_EVENT) {
            fields_decode(in, body, event_fields, vec_push(&frame->events));
        } else if (type == RECORD_DISPLAY) {
            fields_decode(in, body, display_fields, &frame->display);
        } else if (type == RECORD_PROCESS) {
            fields_decode(in, body, process_fields, vec_push(&frame->processes));
        } else if (type == RECORD_HEALTH) {
            fields_decode(in, body, health_fields, vec_push(&frame->health));
        } else if (type == RECORD_SNAPSHOT && !frame->snapshot) {
            frame->snapshot = xcalloc(1, sizeof(*frame->snapshot));
            snapshot_decode(&body, frame->snapshot);
        } else if (type == RECORD_JOB && !frame->job) {
            frame->job = xcalloc(1, sizeof(*frame->job));
            job_decode(&body, frame->job);
        }
        in->failed |= body.failed || frame->gpus.count > NODE_MAX_GPUS ||
                      frame->health.count > 64 || frame->parts.count > FRAME_MAX_PARTS ||
                      frame->events.count > FRAME_MAX_EVENTS;
    }
}

static int validate_gpus(const struct frame *frame, struct error *err)
{
    vec_each (gpu, &frame->gpus) {
        if (!name_is_valid(gpu->uuid) || gpu->index < 0 || gpu->slurm_index < SLURM_INDEX_NONE ||
            gpu->slice < 0 || !(gpu->fraction >= 0 && gpu->fraction <= 1))
            return error_set(err, "bad frame: a GPU has no usable UUID, index or size");
        for (const struct gpu *other = frame->gpus.items; other < gpu; other++) {
            if (text_equal(other->uuid, gpu->uuid))
                return error_set(err, "bad frame: it lists %s twice", gpu->uuid);
        }
    }
    vec_each (process, &frame->processes) {
        if ((uint64_t)process->gpu >= frame->gpus.count)
            return error_set(err, "bad frame: a process is on a GPU that is not listed");
    }
    return 0;
}

int codec_decode_only(const char *data, size_t size, enum metric only, struct frame *frame,
                      struct error *err)
{
    struct wire in = codec_records(data, size);

    frame_clear(frame);
    decode_records(&in, frame, (struct picking){ .only = only });
    if (in.failed)
        return error_set(err, "bad frame: a record is malformed, misplaced or too frequent");
    if (frame->start_ms <= 0 || frame->start_ms > CLOCK_MAX_MS || frame->sequence < 0 ||
        frame->length_ms <= 0 || frame->length_ms > FRAME_MAX_LENGTH_MS)
        return error_set(err, "bad frame: its start, length or sequence is out of range");
    if (frame->snapshot)
        return snapshot_validate(frame->snapshot, err) < 0 ? error_wrap(err, "bad frame") : 0;
    if (!name_is_valid(frame->node))
        return error_set(err, "bad frame: '%s' is not a usable name for a node", frame->node);
    vec_each (event, &frame->events) {
        if (!event_is_valid(event))
            return error_set(err, "bad frame: an event's time or count is out of range");
    }
    if (frame->job && job_validate_sizes(frame->job, err) < 0)
        return error_wrap(err, "bad frame");
    return validate_gpus(frame, err);
}

int codec_decode(const char *data, size_t size, struct frame *frame, struct error *err)
{
    return codec_decode_only(data, size, METRIC_NONE, frame, err);
}

bool codec_outline(const char *data, size_t size, struct frame *frame,
                   struct sample_records *records)
{
    struct wire in = codec_records(data, size);

    frame_clear(frame);
    records->count = 0;
    decode_records(&in, frame, (struct picking){ .records = records });
    vec_each (process, &frame->processes)
        in.failed |= (uint64_t)process->gpu >= frame->gpus.count;
    return !in.failed;
}

struct wire codec_records(const char *data, size_t size)
{
    return wire_over(data + CODEC_HEADER_BYTES, size - CODEC_HEADER_BYTES);
}

bool codec_next_samples(struct wire *records, struct sample_record *record)
{
    uint64_t type;

    while (wire_record(records, &type, &record->samples)) {
        if (type == RECORD_SAMPLES) {
            record->subject = (int)wire_int(&record->samples);
            return true;
        }
    }
    return false;
}
