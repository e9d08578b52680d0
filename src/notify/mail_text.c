/* A message as a mail: RFC 5322, with RFC 2047 for the subject and quoted-printable for the body.
 */
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "notify/internal.h"

#define SUBJECT_BYTES 200
#define ENCODED_COLUMNS 76
#define TEXT_COLUMNS 72
#define SPARE_COLUMNS 16
#define MOST_REFERENCES 10

/* An encoded word ends before a character, once it has this much: another can take 12. */
#define WORD_COLUMNS 42

static bool is_plain(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at < ' ' || *at > '~')
            return false;
    }
    return !strstr(text, "=?");
}

static void write_encoded_words(struct buf *out, const char *text)
{
    while (*text) {
        const size_t start = out->length + strlen(" =?utf-8?q?");

        buf_puts(out, " =?utf-8?q?");
        for (; *text && (out->length - start < WORD_COLUMNS || (*text & 0xc0) == 0x80); text++) {
            if (*text == ' ')
                buf_putc(out, '_');
            else if (*text > ' ' && *text <= '~' && !strchr("=?_", *text))
                buf_putc(out, *text);
            else
                buf_printf(out, "=%02X", (unsigned char)*text);
        }
        buf_puts(out, "?=\r\n");
    }
}

static void write_subject(struct buf *out, const char *title)
{
    struct buf subject = { 0 };

    buf_printf(&subject, "[sweat] %s", title);
    passages_cut(&subject, SUBJECT_BYTES);
    buf_puts(out, "Subject:");
    if (is_plain(subject.data))
        buf_printf(out, " %s\r\n", subject.data);
    else
        write_encoded_words(out, subject.data);
    buf_free(&subject);
}

/* The program never sets a locale for times, so the names are English. */
static void write_date(struct buf *out, int64_t time_ms)
{
    buf_printf(out, "Date: %s\r\n",
               clock_time_label(time_ms / SECOND_MS, "%a, %d %b %Y %H:%M:%S %z").text);
}

static void write_references(struct buf *out, const json_t *echoes, const char *domain)
{
    struct buf list = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(echoes) && count < MOST_REFERENCES; i++) {
        const char *key = json_text_at(json_array_get(echoes, i), "delivery");

        if (strstr(buf_text(&list), key))
            continue;
        if (!count++)
            buf_printf(out, "In-Reply-To: <%s%s>\r\n", key, domain);
        buf_printf(&list, " <%s%s>\r\n", key, domain);
    }
    if (count)
        buf_printf(out, "References:%s", list.data);
    buf_free(&list);
}

/* A dot is encoded where it starts a line, so that nothing on the way can take it for the end. */
static void write_quoted(struct buf *out, const char *line, size_t length)
{
    size_t column = 0;

    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = line[i];
        bool is_literal;

        if (column + strlen("=XX=") > ENCODED_COLUMNS) {
            buf_puts(out, "=\r\n");
            column = 0;
        }
        is_literal = byte >= ' ' && byte <= '~' && byte != '=' && (byte != '.' || column) &&
                     (byte != ' ' || i + 1 < length);
        if (is_literal)
            buf_putc(out, (char)byte);
        else
            buf_printf(out, "=%02X", byte);
        column += is_literal ? 1 : 3;
    }
    buf_puts(out, "\r\n");
}

/* Where to break a line. One that is only a little too long stays whole, and so do a link and a
 * table's row, which has several spaces in a row. */
static size_t break_at(const char *line, size_t length, size_t width)
{
    size_t at = width;

    if (length <= width + SPARE_COLUMNS || memmem(line, length, "  ", 2) ||
        !strncmp(line, "Link: ", 6))
        return length;
    while (at && line[at] != ' ')
        at--;
    return at ? at : strcspn(line, " \n");
}

/* What is carried over is indented, so that a job's name cannot pass for a line of ours. */
static void write_passage(struct buf *out, const char *text)
{
    struct buf line = { 0 };

    while (*text) {
        const size_t length = break_at(text, strcspn(text, "\n"), TEXT_COLUMNS - line.length);

        buf_append(&line, text, length);
        write_quoted(out, buf_text(&line), line.length);
        buf_truncate(&line, 0);
        text += length;
        if (*text == ' ')
            buf_puts(&line, "  ");
        text += *text != '\0';
    }
    buf_free(&line);
}

void mail_text(struct buf *out, const struct delivery *delivery, const char *from,
               const struct strings *to)
{
    const char *domain = strchr(from, '@');
    char *title = passages_title(delivery->letter.message);
    struct strings passages = { 0 };

    write_date(out, delivery->created_ms);
    buf_printf(out, "From: sweat <%s>\r\nTo:", from);
    for (size_t i = 0; i < to->count; i++)
        buf_printf(out, " %s%s\r\n", to->items[i], i + 1 < to->count ? "," : "");
    write_subject(out, title);
    buf_printf(out, "Message-ID: <%s%s>\r\n", delivery->key, domain);
    write_references(out, delivery->echoes, domain);
    buf_puts(out, "Auto-Submitted: auto-generated\r\n"
                  "MIME-Version: 1.0\r\n"
                  "Content-Type: text/plain; charset=utf-8\r\n"
                  "Content-Transfer-Encoding: quoted-printable\r\n");
    *vec_push(&passages) = title;
    passages_write(delivery->letter.message, &passages);
    vec_each (passage, &passages) {
        buf_puts(out, "\r\n");
        write_passage(out, *passage);
    }
    strings_free(&passages);
}
