/* A message for Slack's incoming webhooks. Its markup has no way to escape * _ ~ and `, so all
 * text goes into blocks of plain text, and only our own link is markup. */
#include "base/text.h"
#include "notify/internal.h"

/* Slack takes 50 blocks of 3000 characters each, but refuses a message whose blocks come to more
 * than about 13,000. Bytes are counted here, which errs on the safe side. */
#define MOST_BLOCKS 40
#define BLOCK_BYTES 3000
#define TITLE_BYTES 500
#define ALL_BYTES 8000

static void escape(struct buf *out, const char *text, size_t most_bytes)
{
    char *entity;

    for (; *text; text++) {
        if (strchr("&<>", *text))
            buf_puts(out, *text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;");
        else
            buf_putc(out, *text);
    }
    passages_cut(out, most_bytes);
    entity = strrchr(buf_text(out), '&');
    if (entity && !strchr(entity, ';')) {
        buf_truncate(out, entity - out->data);
        buf_puts(out, "...");
    }
}

static json_t *add_block(json_t *blocks, const char *type, const char *text)
{
    json_t *block = json_append_object(blocks);
    json_t *object;

    json_put_text(block, "type", "section");
    object = json_put_object(block, "text");
    json_put_text(object, "type", type);
    json_put_text(object, "text", text);
    return object;
}

static void add_plain(json_t *blocks, const char *text)
{
    json_put_bool(add_block(blocks, "plain_text", text), "emoji", false);
}

static void add_link(json_t *blocks, const char *url)
{
    struct buf escaped = { 0 };
    char *link;

    if (!*url || strlen(url) > TITLE_BYTES || strpbrk(url, "<>| "))
        return;
    escape(&escaped, url, BLOCK_BYTES);
    link = xasprintf("<%s|Open in sweat>", escaped.data);
    json_put_bool(add_block(blocks, "mrkdwn", link), "verbatim", true);
    free(link);
    buf_free(&escaped);
}

json_t *slack_body(const json_t *message)
{
    json_t *body = json_object();
    json_t *blocks = json_put_array(body, "blocks");
    char *title = passages_title(message);
    struct strings passages = { 0 };
    struct buf text = { 0 };
    size_t total = 0;

    /* This one is shown in notifications. */
    escape(&text, *title ? title : "sweat", TITLE_BYTES);
    json_put_text(body, "text", text.data);
    json_put_bool(body, "mrkdwn", false);
    json_put_text(body, "parse", "none");
    json_put_bool(body, "unfurl_links", false);
    json_put_bool(body, "unfurl_media", false);
    add_plain(blocks, text.data);
    passages_write(message, &passages);
    vec_each (passage, &passages) {
        buf_truncate(&text, 0);
        escape(&text, *passage, BLOCK_BYTES);
        total += text.length;
        if (total > ALL_BYTES || json_array_size(blocks) == MOST_BLOCKS) {
            add_plain(blocks, "There is more than fits here: see sweat alert history.");
            break;
        }
        add_plain(blocks, text.data);
    }
    add_link(blocks, json_text_at(message, "url"));
    strings_free(&passages);
    buf_free(&text);
    free(title);
    return body;
}
