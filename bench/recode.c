/* Turns sweat-sim's frames into requests with the same values for a hub and for VictoriaMetrics.
 *
 * Usage: bench-recode FRAMES [means [METRIC]]
 *
 * A request holds that many frames. "means" drops their minima and maxima, which remote write has
 * no place for, and METRIC all other metrics. For each request it writes a line, "NODE END_MS
 * SAMPLES BYTES BYTES", and the two bodies. A snapshot's node is "-", and it has no second body. */
#include <endian.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "model/codec.h"
#include "model/exposed.h"
#include "ship/facets.h"

struct batch {
    int64_t most_frames;
    bool only_means;
    enum metric only_metric;

    int64_t frame_count;
    struct buf frames;
    struct write write;
};

static bool read_frame(struct buf *bytes, struct frame *frame)
{
    struct error err;
    uint32_t length;

    buf_truncate(bytes, 0);
    if (fread(buf_extend(bytes, CODEC_HEADER_BYTES), CODEC_HEADER_BYTES, 1, stdin) != 1)
        return false;
    memcpy(&length, bytes->data + CODEC_MAGIC_BYTES + 1, sizeof(length));
    length = le32toh(length);
    if (fread(buf_extend(bytes, length), length, 1, stdin) == 1 &&
        codec_decode(bytes->data, bytes->length, frame, &err) == 0)
        return true;
    fputs("bench-recode: a frame is torn or damaged\n", stderr);
    exit(EXIT_FAILURE);
}

static void emit(const char *node, int64_t end_ms, const struct buf *frames, struct write *write)
{
    struct buf packed = { 0 };

    if (write->sample_count)
        write_pack(write, &packed);
    printf("%s %" PRId64 " %" PRId64 " %zu %zu\n", node, end_ms, write->sample_count,
           frames->length, packed.length);
    fwrite(buf_text(frames), 1, frames->length, stdout);
    fwrite(buf_text(&packed), 1, packed.length, stdout);
    fflush(stdout);
    write_free(write);
    buf_free(&packed);
}

static void flush(struct batch *batch, const char *node, int64_t end_ms)
{
    if (batch->frame_count)
        emit(node, end_ms, &batch->frames, &batch->write);
    buf_truncate(&batch->frames, 0);
    batch->frame_count = 0;
}

/* False for one device of the host's, which the hub does not keep. */
static bool name_subject(const struct frame *frame, int subject, struct subject_name *name)
{
    text_copy(name->node, sizeof(name->node), frame->node);
    if (subject >= 0) {
        text_copy(name->uuid, sizeof(name->uuid), frame->gpus.items[subject].uuid);
        name->gpu = name_of_index(frame->gpus.items[subject].index, 0);
    } else if (subject != SUBJECT_NODE) {
        name->owner = frame->parts.items[SUBJECT_PART(subject)].owner;
        return frame_domain(frame, subject) == DOMAIN_JOB;
    }
    return true;
}

static void add(struct batch *batch, struct frame *frame)
{
    const struct origin origin = { 0 };
    size_t kept = 0;

    vec_each (sample, &frame->samples) {
        const double mean = point_mean(&sample->point);
        struct subject_name name = { 0 };
        struct labels labels;

        if ((batch->only_metric && sample->metric != batch->only_metric) ||
            !name_subject(frame, sample->subject, &name))
            continue;
        if (batch->only_means)
            sample->point = point_of(mean, (double)frame->length_ms);
        frame->samples.items[kept++] = *sample;
        labels_start(&labels, &origin, &name, 0);
        labels.of[LABEL_NAME] = exposed_as(sample->metric)->name;
        write_sample(&batch->write, frame->start_ms, facets_mean(&sample->point, sample->metric));
        write_labels(&batch->write, &labels);
    }
    frame->samples.count = kept;
    codec_encode(&batch->frames, frame);
    if (++batch->frame_count >= batch->most_frames)
        flush(batch, frame->node, frame_span(frame).to_ms);
}

int main(int argc, char **argv)
{
    struct batch batch = { .only_means = argc > 2,
                           .only_metric = argc > 3 ? metric_named(argv[3]) : METRIC_NONE };
    struct frame frame = { 0 };
    struct buf bytes = { 0 };

    if (argc < 2 || !number_parse(argv[1], 1, INT32_MAX, &batch.most_frames) ||
        (argc > 3 && !batch.only_metric)) {
        fputs("Usage: bench-recode FRAMES [means [METRIC]]\n", stderr);
        return EXIT_FAILURE;
    }
    while (read_frame(&bytes, &frame)) {
        if (!frame.snapshot) {
            add(&batch, &frame);
            continue;
        }
        flush(&batch, "many", frame.snapshot->time_ms);
        emit("-", frame.snapshot->time_ms, &bytes, &(struct write){ 0 });
    }
    flush(&batch, "many", 0);
    frame_free(&frame);
    buf_free(&bytes);
    buf_free(&batch.frames);
    return EXIT_SUCCESS;
}
