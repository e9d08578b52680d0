#include "alert/expression.h"

#include <math.h>

#include "model/state.h"
#include "unit.h"

static struct expression parsed(const char *text)
{
    struct expression expression;
    struct error err = { "" };
    size_t fault;

    expression_parse(text, &expression, &fault, &err);
    assert_string_equal(err.message, "");
    return expression;
}

TEST(a_threshold_takes_its_metrics_unit)
{
    assert_true(parsed("gpu.temperature>80").threshold == 80);
    assert_true(parsed(" gpu.temperature >= 80 °C ").threshold == 80);
    assert_true(parsed("gpu.util < 7.5%").threshold == 7.5);
    assert_true(parsed("gpu.power > 300W").threshold == 300);
    assert_true(parsed("gpu.mem_used > 70G").threshold == 70 * pow(2, 30));
    assert_true(parsed("gpu.mem_used > 7e10").threshold == 7e10);
    assert_true(parsed("nfs.read > 1.5 MiB/s").threshold == 1.5 * pow(2, 20));
    assert_int_equal(parsed("store.fullness > 90").kind, EXPRESSION_STORE);
}

TEST(a_fault_is_pointed_at)
{
    static const struct {
        const char *text, *rest, *says;
    } cases[] = {
        { "", "", "expected a metric" },
        { "gpu.temprature > 80", "gpu.temprature > 80", "gpu.temperature" },
        { "gpu.util 80", "80", "comparison" },
        { "gpu.util => 80", "=> 80", "no comparison" },
        { "gpu.util = 80", "= 80", "no comparison" },
        { "gpu.util > ", "", "a number" },
        { "gpu.util > nan", "nan", "a number" },
        { "gpu.util > 1e999", "1e999", "a number" },
        { "gpu.util > 80W", "W", "unit" },
        { "gpu.util > 800", "800", "range" },
        { "gpu.util < 0", "0", "never fire" },
        { "gpu.util > 80 and gpu.power > 1", "and gpu.power > 1", "one comparison" },
        { "gpu.util > 80 for 5m", "for 5m", "--for" },
        { "state > hung", "> hung", "==, !=" },
        { "state == hung,hang", "hang", "idle, hung" },
        { "state == unknown", "unknown", "idle, hung" },
        { "finding == xids", "xids", "straggler" },
        { "xid == 0", "0", "number" },
        { "agent == loud", "loud", "silent" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct expression expression;
        struct error err;
        size_t fault;

        assert_int_equal(expression_parse(cases[i].text, &expression, &fault, &err), -1);
        assert_string_equal(cases[i].text + fault, cases[i].rest);
        assert_contains(err.message, cases[i].says);
    }
}

TEST(not_working_leaves_out_a_start_and_a_suspension)
{
    const unsigned states = parsed("state != working, light").states;

    assert_true(states & 1U << STATE_IDLE && states & 1U << STATE_STARVED);
    assert_false(states & (1U << STATE_LIGHT | 1U << STATE_STARTUP | 1U << STATE_SUSPENDED));
}

TEST(the_clearing_threshold_can_be_reached)
{
    const struct expression hot = parsed("gpu.temperature > 80");
    const struct expression slack = parsed("gpu.util < 99");
    const struct expression errors = parsed("gpu.ecc_uncorrected > 0");

    assert_true(expression_clear_value(&hot, NAN) == 76);
    assert_true(expression_clear_value(&hot, 60) == 60);
    assert_true(expression_clear_value(&slack, NAN) == 99.5);
    assert_true(expression_clear_value(&errors, NAN) == 0);
}

TEST(an_xid_of_a_program_counts_only_on_a_held_gpu)
{
    const struct expression any = parsed("finding == xid");
    const struct expression hardware = parsed("xid == hardware, 31");
    const struct event ecc = { EVENT_XID, .code = 48 };
    const struct event fault = { EVENT_XID, .code = 13 };

    assert_true(expression_matches_xid(&any, &ecc, false));
    assert_true(expression_matches_xid(&any, &fault, true));
    assert_false(expression_matches_xid(&any, &fault, false));
    assert_false(expression_matches_xid(&any, &(struct event){ EVENT_XID, .code = 45 }, true));
    assert_true(expression_matches_xid(&hardware, &ecc, true));
    assert_true(expression_matches_xid(&hardware, &(struct event){ EVENT_XID, .code = 31 }, true));
    assert_false(expression_matches_xid(&hardware, &fault, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_threshold_takes_its_metrics_unit),
        cmocka_unit_test(a_fault_is_pointed_at),
        cmocka_unit_test(not_working_leaves_out_a_start_and_a_suspension),
        cmocka_unit_test(the_clearing_threshold_can_be_reached),
        cmocka_unit_test(an_xid_of_a_program_counts_only_on_a_held_gpu),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
