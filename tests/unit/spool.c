#include <unistd.h>

#include "client/spool.h"
#include "model/codec.h"
#include "unit.h"

#define LIMIT_BYTES 65536

/* The tests run in an empty folder of their own. */
static struct spool *open_spool(const char *dir)
{
    struct error err;
    struct spool *spool = spool_open(dir, LIMIT_BYTES, &err);

    assert_non_null(spool);
    return spool;
}

static void append(struct spool *spool, int64_t first, int64_t end)
{
    for (int64_t sequence = first; sequence < end; sequence++) {
        const struct frame frame = {
            .sequence = sequence, .start_ms = 1, .length_ms = 1, .node = "n1"
        };
        struct buf bytes = { 0 };
        struct error err;

        codec_encode(&bytes, &frame);
        assert_int_equal(spool_append(spool, &bytes, 0, &err), 0);
        buf_free(&bytes);
    }
}

/* Empties the spool, which must hold just these frames, in order. */
static void drain(struct spool *spool, int64_t first, int64_t end)
{
    struct spool_batch batch = { 0 };
    struct frame frame = { 0 };
    struct error err;

    while (spool_peek(spool, &batch, &err) == 0 && batch.frames.length) {
        size_t offset = 0;

        for (size_t size; (size = codec_next(batch.frames.data, batch.frames.length, &offset));
             offset += size) {
            assert_int_equal(codec_decode(batch.frames.data + offset, size, &frame, &err), 0);
            assert_int_equal(frame.sequence, first++);
        }
        spool_acknowledge(spool, &batch);
    }
    assert_int_equal(first, end);
    frame_free(&frame);
    buf_free(&batch.frames);
}

TEST(frames_wait_in_order_across_a_restart)
{
    struct spool *spool = open_spool("restart");
    struct error err;

    append(spool, 0, 1000);
    assert_null(spool_open("restart", LIMIT_BYTES, &err));
    spool_close(spool);
    spool = open_spool("restart");
    append(spool, 1000, 1010);
    drain(spool, 0, 1010);
    assert_int_equal(spool_losses(spool).dropped_frames + spool_losses(spool).damaged_bytes, 0);
    spool_close(spool);
}

TEST(a_frame_added_during_a_push_is_not_acknowledged_with_it)
{
    struct spool *spool = open_spool("race");
    struct spool_batch batch = { 0 };
    struct error err;

    append(spool, 0, 2);
    assert_int_equal(spool_peek(spool, &batch, &err), 0);
    append(spool, 2, 3);
    spool_acknowledge(spool, &batch);
    drain(spool, 2, 3);
    buf_free(&batch.frames);
    spool_close(spool);
}

TEST(past_the_limit_the_oldest_go_and_are_counted)
{
    struct spool *spool = open_spool("full");
    int64_t dropped;

    append(spool, 0, 10000);
    dropped = spool_losses(spool).dropped_frames;
    /* Each takes 22 bytes. */
    assert_true(10000 - dropped >= LIMIT_BYTES / 22 * 3 / 4);
    assert_true(10000 - dropped <= LIMIT_BYTES / 22);
    drain(spool, dropped, 10000);
    spool_close(spool);
}

static bool hold(struct spool *spool, int64_t sequence)
{
    const struct frame frame = {
        .sequence = sequence, .start_ms = 1, .length_ms = 1, .node = "n1"
    };
    struct buf bytes = { 0 };
    bool is_held;

    codec_encode(&bytes, &frame);
    is_held = spool_hold(spool, &bytes, 0);
    buf_free(&bytes);
    return is_held;
}

TEST(a_held_frame_is_written_only_once_it_has_to_wait)
{
    struct spool *spool = open_spool("held");
    struct spool_batch batch = { 0 };
    struct error err;

    assert_true(hold(spool, 0));
    assert_int_equal(access("held/000000000000.swf", F_OK), -1);
    drain(spool, 0, 1);
    /* The next frame comes while this one's push is under way. */
    assert_true(hold(spool, 1));
    assert_int_equal(spool_peek(spool, &batch, &err), 0);
    assert_false(hold(spool, 2));
    append(spool, 2, 3);
    assert_int_equal(access("held/000000000001.swf", F_OK), 0);
    spool_acknowledge(spool, &batch);
    drain(spool, 2, 3);
    assert_true(hold(spool, 3));
    spool_write_held(spool);
    spool_close(spool);
    spool = open_spool("held");
    drain(spool, 3, 4);
    buf_free(&batch.frames);
    spool_close(spool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_wait_in_order_across_a_restart),
        cmocka_unit_test(a_frame_added_during_a_push_is_not_acknowledged_with_it),
        cmocka_unit_test(past_the_limit_the_oldest_go_and_are_counted),
        cmocka_unit_test(a_held_frame_is_written_only_once_it_has_to_wait),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
