/* A message in words, for mail and Slack alike. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "notify/internal.h"

#define ALERTS_SHOWN 20

void passages_cut(struct buf *text, size_t most_bytes)
{
    size_t length = most_bytes - 3;

    if (text->length <= most_bytes)
        return;
    while (length && (text->data[length] & 0xc0) == 0x80)
        length--;
    buf_truncate(text, length);
    buf_puts(text, "...");
}

char *passages_title(const json_t *message)
{
    struct buf title = { 0 };

    if (text_equal(json_text_at(message, "status"), "firing"))
        buf_printf(&title, "%s: ", json_text_at(message, "severity"));
    text_escape(&title, json_text_at(message, "summary"));
    return buf_take(&title);
}

static void add_line(struct buf *passage, const char *label, const char *text)
{
    if (!*text)
        return;
    buf_join(passage, "\n", label);
    text_escape(passage, text);
}

static void add_time(struct buf *passage, const char *label, int64_t seconds)
{
    if (seconds)
        add_line(passage, label, clock_time_label(seconds, "%Y-%m-%d %H:%M %Z").text);
}

static void close_passage(struct strings *passages, struct buf *passage)
{
    if (passage->length)
        *vec_push(passages) = buf_take(passage);
    buf_free(passage);
}

/* The item is one of a message's alerts, or a message that has none. */
static void write_item(struct strings *passages, const json_t *item, bool is_resolved)
{
    struct buf passage = { 0 };

    add_line(&passage, "Where: ", json_text_at(item, "place"));
    add_line(&passage, "Diagnosis: ", json_text_at(item, "diagnosis"));
    add_line(&passage,
             is_resolved ? "Seen when it fired: " : "Seen: ", json_text_at(item, "evidence"));
    if (!is_resolved)
        add_line(&passage, "Try: ", json_text_at(item, "advice"));
    if (json_at(item, "fired"))
        add_time(&passage, "Since: ", json_int_at(item, "since"));
    add_time(&passage, "Until: ", json_int_at(item, "resolved"));
    add_line(&passage, "Resolved because: ", json_text_at(item, "reason"));
    add_line(&passage, "More: ", json_text_at(item, "command"));
    add_line(&passage, "Link: ", json_text_at(item, "url"));
    close_passage(passages, &passage);
}

static void write_text(struct strings *passages, const char *text)
{
    struct buf passage = { 0 };

    for (; *text; text = text_next_line(text)) {
        char *line = xstrndup(text, strcspn(text, "\n"));

        if (!*line)
            close_passage(passages, &passage);
        add_line(&passage, "", line);
        free(line);
    }
    close_passage(passages, &passage);
}

void passages_write(const json_t *message, struct strings *passages)
{
    const bool is_resolved = text_equal(json_text_at(message, "status"), "resolved");
    const json_t *alerts = json_at(message, "alerts");
    const size_t count = json_array_size(alerts);

    write_text(passages, json_text_at(message, "text"));
    if (!count)
        write_item(passages, message, is_resolved);
    for (size_t i = 0; i < count && i < ALERTS_SHOWN; i++)
        write_item(passages, json_array_get(alerts, i), is_resolved);
    if (count > ALERTS_SHOWN)
        *vec_push(passages) =
            xasprintf("And %zu more, which sweat alert history lists.", count - ALERTS_SHOWN);
}
