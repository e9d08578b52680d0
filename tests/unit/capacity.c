#include "diagnose/capacity.h"

#include <math.h>

#include "unit.h"

#define GPUS 4
#define CLAIMS 12
#define END_MS 1000

static double granted_ms(struct grants *grants)
{
    double sum = 0;

    vec_each (grant, grants)
        sum += grant->weight * (double)span_length_ms(grant->span);
    vec_free(grants);
    return sum;
}

static struct span random_span(uint64_t *seed)
{
    const int64_t from_ms = (int64_t)(next_random(seed) % END_MS);

    return (struct span){ from_ms, from_ms + 1 + (int64_t)(next_random(seed) % END_MS) };
}

TEST(any_claims_add_up_to_what_the_node_had)
{
    double weights[GPUS] = { 1, 1, 3.0 / 7, 1.0 / 7 };
    uint64_t seed = 1;

    for (int round = 0; round < 500; round++) {
        struct stock stocks[] = { { GPUS, weights, .is_down = false },
                                  { 1, weights, .is_down = true } };
        struct grants grants[CLAIMS] = { 0 };
        struct facts facts = { 0 };
        double sum = 0;

        *vec_push(&facts) = (struct fact){ FACT_STOCK, { 0, 700 }, .stock = &stocks[0] };
        *vec_push(&facts) = (struct fact){ FACT_STOCK, { 800, END_MS }, .stock = &stocks[1] };
        *vec_push(&facts) = (struct fact){ FACT_UNCLEAR, .span = random_span(&seed) };
        *vec_push(&facts) = (struct fact){ FACT_LOST, random_span(&seed), .slurm_index = 1 };
        for (int i = 0; i < round % CLAIMS; i++) {
            struct fact *held = vec_push(&facts);

            *held = (struct fact){ FACT_HELD, random_span(&seed), .grants = &grants[i] };
            held->slurm_index = (int64_t)(next_random(&seed) % (GPUS + 2)) - 1;
            held->share = next_random(&seed) % 2 ? 1 : 0.25;
            held->rank = next_random(&seed) % CLAIM_RANK_COUNT;
        }
        capacity_share_out(&facts);
        for (int i = 0; i < CLAIMS; i++)
            sum += granted_ms(&grants[i]);
        for (int i = 0; i < 2 * STATE_COUNT; i++) {
            assert_true(stocks[i % 2].unheld_ms[i / 2] > -1e-9);
            sum += stocks[i % 2].unheld_ms[i / 2];
        }
        assert_true(fabs(sum - (700 * (2 + 4.0 / 7) + 200)) < 1e-6);
        vec_free(&facts);
    }
}

TEST(a_job_on_an_unknown_gpu_gets_what_the_others_leave)
{
    double weights[] = { 1, 1 };
    struct stock stock = { 2, weights, .is_down = false };
    struct grants placed = { 0 };
    struct grants first = { 0 };
    struct grants second = { 0 };
    struct facts facts = { 0 };

    *vec_push(&facts) = (struct fact){ FACT_STOCK, { 0, 100 }, .stock = &stock };
    *vec_push(&facts) = (struct fact){ FACT_HELD, { 0, 100 }, 0, 1, .grants = &placed };
    *vec_push(&facts) = (struct fact){ FACT_HELD, { 0, 60 }, -1, 1, .grants = &first };
    *vec_push(&facts) = (struct fact){ FACT_HELD, { 40, 70 }, -1, 1, .grants = &second };
    capacity_share_out(&facts);
    assert_int_equal(placed.count, 1);
    assert_int_equal(lround(granted_ms(&placed)), 100);
    assert_int_equal(lround(granted_ms(&first)), 50);
    assert_int_equal(lround(granted_ms(&second)), 20);
    assert_int_equal(lround(stock.unheld_ms[STATE_FREE]), 30);
    vec_free(&facts);
}

TEST(a_suspended_job_gets_what_running_ones_leave_whether_or_not_their_gpus_are_known)
{
    for (int known = 0; known < 4; known++) {
        struct stock stock = { 1, (double[]){ 1 }, .is_down = false };
        struct grants paused = { 0 };
        struct grants running = { 0 };
        struct facts facts = { 0 };

        *vec_push(&facts) = (struct fact){ FACT_STOCK, { 0, 100 }, .stock = &stock };
        *vec_push(&facts) = (struct fact){ FACT_HELD, { 0, 100 },        known % 2 - 1,
                                           1,         .grants = &paused, .rank = CLAIM_SUSPENDED };
        *vec_push(&facts) =
            (struct fact){ FACT_HELD, { 20, 100 }, known / 2 - 1, 0.75, .grants = &running };
        capacity_share_out(&facts);
        assert_int_equal(lround(granted_ms(&running)), 60);
        assert_int_equal(lround(granted_ms(&paused)), 40);
        vec_free(&facts);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_claims_add_up_to_what_the_node_had),
        cmocka_unit_test(a_job_on_an_unknown_gpu_gets_what_the_others_leave),
        cmocka_unit_test(
            a_suspended_job_gets_what_running_ones_leave_whether_or_not_their_gpus_are_known),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
