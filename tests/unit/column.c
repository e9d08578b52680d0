#include "store/column.h"
#include "unit.h"

#define COUNT 360

/* Returns the size in bytes. */
static size_t round_trip(const int64_t *values, size_t count)
{
    struct buf bytes = { 0 };
    struct bit_writer writer = { .out = &bytes };
    struct bit_reader reader = { 0 };
    int64_t back[COUNT];
    size_t size;

    column_encode(&writer, values, count, 0);
    bits_finish(&writer);
    size = bytes.length;
    reader.at = (const unsigned char *)buf_text(&bytes);
    reader.end = reader.at + size;
    column_decode(&reader, back, count, 0);
    assert_false(reader.failed);
    assert_memory_equal(back, values, count * sizeof(*values));
    if (size) {
        reader = (struct bit_reader){ .at = reader.end - size, .end = reader.end - 1 };
        column_decode(&reader, back, count, 0);
        assert_true(reader.failed);
    }
    buf_free(&bytes);
    return size;
}

TEST(columns_of_every_shape_come_back_exactly)
{
    uint64_t seed = 1;

    for (int round = 0; round < 3000; round++) {
        const size_t count = next_random(&seed) % (COUNT + 1);
        const uint64_t spread = UINT64_C(1) << next_random(&seed) % 60;
        const uint64_t calm = next_random(&seed) % 20 + 1;
        int64_t values[COUNT];

        for (size_t i = 0; i < count; i++) {
            const int64_t noise = (int64_t)(next_random(&seed) % spread) - (int64_t)(spread / 2);

            values[i] = i && next_random(&seed) % calm ? values[i - 1] + round % 2 : noise;
            if (next_random(&seed) % 200 == 0)
                values[i] = round % 4 ? COLUMN_LIMIT - COUNT : -COLUMN_LIMIT;
        }
        round_trip(values, count);
    }
}

TEST(calm_columns_are_small)
{
    int64_t values[COUNT];
    uint64_t seed = 2;

    for (size_t i = 0; i < COUNT; i++)
        values[i] = 81559;
    assert_true(round_trip(values, COUNT) <= 4);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = 700 + (int64_t)(next_random(&seed) % 8);
    assert_true(round_trip(values, COUNT) <= COUNT * 4 / 8 + 20);
    for (size_t i = 1; i < COUNT; i++)
        values[i] = values[i - 1] + 4900 + (int64_t)(next_random(&seed) % 8);
    assert_true(round_trip(values, COUNT) <= COUNT * 5 / 8 + 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_of_every_shape_come_back_exactly),
        cmocka_unit_test(calm_columns_are_small),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
