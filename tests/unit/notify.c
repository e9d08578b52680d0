#include "unit.h"

#include "base/text.h"
#include "notify/internal.h"

static char *repeated(const char *text, int count)
{
    struct buf out = { 0 };

    while (count--)
        buf_puts(&out, text);
    return buf_take(&out);
}

static json_t *message_of(int alert_count, const char *text)
{
    json_t *message = json_pack("{ss ss s[]}", "status", "firing", "summary", text, "alerts");

    while (alert_count--)
        json_array_append_new(json_at(message, "alerts"),
                              json_pack("{ss ss}", "place", text, "evidence", text));
    return message;
}

TEST(slack_keeps_its_limits_and_cuts_no_entity_or_character)
{
    for (int length = 100; length < 1500; length += 37) {
        char *text = repeated("<\xc3\xa9", length);
        json_t *message = message_of(500, text);
        json_t *body = slack_body(message);
        const json_t *blocks = json_at(body, "blocks");
        size_t total = 0;

        assert_in_range(json_array_size(blocks), 3, 50);
        for (size_t i = 0; i < json_array_size(blocks); i++) {
            const char *shown = json_text_at(json_array_get(blocks, i), "text.text");

            assert_in_range(strlen(shown), 1, 3000);
            assert_null(strstr(shown, "\xef\xbf\xbd"));
            for (const char *at = strpbrk(shown, "&<"); at; at = strpbrk(at + 1, "&<"))
                assert_int_equal(strncmp(at, "&lt;", 4), 0);
            total += strlen(shown);
        }
        assert_in_range(total, 1000, 10000);
        json_decref(body);
        json_decref(message);
        free(text);
    }
}

TEST(a_mail_is_short_lines_of_ascii_and_none_starts_with_a_dot)
{
    static const char *const pieces[] = { ".", "\xf0\x9f\x94\xa5", "\r\n.\r\n", " .", "=? " };
    struct strings to = { 0 };

    strings_add(&to, "a@example.org");
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        char *text = repeated(pieces[i], 700);
        struct delivery delivery = { .key = xstrdup("k"), .letter.message = message_of(2, text) };
        struct buf mail = { 0 };

        json_put_text(delivery.letter.message, "text", text);
        mail_text(&mail, &delivery, "sweat@example.org", &to);
        for (const char *line = mail.data; *line; line = text_next_line(line)) {
            const size_t length = strcspn(line, "\r\n");

            assert_in_range(length, 0, strncmp(line, "Subject: [", 10) ? 76 : 998);
            assert_memory_equal(line + length, "\r\n", 2);
            assert_int_not_equal(*line, '.');
            for (size_t at = 0; at < length; at++)
                assert_in_range(line[at], ' ', '~');
        }
        buf_free(&mail);
        delivery_free(&delivery);
        free(text);
    }
    strings_free(&to);
}

TEST(an_address_is_one_mailbox)
{
    static const char *const bad[] = {
        "alice",         "@x.org",          "a@",        "a@b@c",
        "a b@x.org",     "a@x.org\r\nDATA", "<a@x.org>", "|cat@x.org",
        "a%y.org@x.org", "-f@x.org",        "a@x..org",  "\xc3\xa9@x.org",
    };

    assert_true(address_is_valid("o'neil+gpu@mail.example.org"));
    assert_true(address_is_valid("root@localhost"));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(address_is_valid(bad[i]));
}

TEST(an_alertmanager_is_named_by_its_base_or_in_full)
{
    static const char *const cases[][2] = {
        { "http://am:9093", "http://am:9093/api/v2/alerts" },
        { "http://am/api/v2/alerts/", "http://am/api/v2/alerts" },
        { "https://u:p@am/prefix/?key=a/b", "https://u:p@am/prefix/api/v2/alerts?key=a/b" },
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *url = alertmanager_url(cases[i][0]);

        assert_string_equal(url, cases[i][1]);
        free(url);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slack_keeps_its_limits_and_cuts_no_entity_or_character),
        cmocka_unit_test(a_mail_is_short_lines_of_ascii_and_none_starts_with_a_dot),
        cmocka_unit_test(an_address_is_one_mailbox),
        cmocka_unit_test(an_alertmanager_is_named_by_its_base_or_in_full),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
