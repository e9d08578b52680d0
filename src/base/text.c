#include "base/text.h"

#include <stdint.h>

#define REPLACEMENT "\xef\xbf\xbd"

bool text_skip(const char **cursor, const char *prefix)
{
    const char *at = *cursor;

    for (; *prefix; prefix++, at++) {
        if (*at != *prefix)
            return false;
    }
    *cursor = at;
    return true;
}

static bool list_has(const char *list, const char *item, size_t wanted)
{
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        const size_t length = strcspn(list, ", ");

        if (length == wanted && memcmp(list, item, length) == 0)
            return true;
        list += length;
    }
    return false;
}

bool text_word(const char **cursor, char *word, size_t size)
{
    const char *start = *cursor + strspn(*cursor, " \t");
    const size_t length = strcspn(start, " \t\n");

    text_copy(word, length < size ? length + 1 : size, start);
    *cursor = start + length;
    return length > 0;
}

const char *text_next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text == '\n');
}

bool text_list_has(const char *list, const char *item)
{
    return list_has(list, item, strlen(item));
}

int text_list_position(const char *list, const char *item)
{
    int position = 0;

    for (list += strspn(list, ", "); *list; list += strspn(list, ", "), position++) {
        const size_t length = strcspn(list, ", ");

        if (length == strlen(item) && memcmp(list, item, length) == 0)
            return position;
        list += length;
    }
    return -1;
}

bool text_lists_meet(const char *a, const char *b)
{
    for (a += strspn(a, ", "); *a; a += strspn(a, ", ")) {
        const size_t length = strcspn(a, ", ");

        if (list_has(b, a, length))
            return true;
        a += length;
    }
    return false;
}

void text_copy(char *to, size_t size, const char *from)
{
    const size_t length = strnlen(from, size - 1);

    memcpy(to, from, length);
    to[length] = '\0';
}

/* Returns the character's length in bytes, or 0 if it is not valid UTF-8. */
static size_t decode(const char *data, size_t left, uint32_t *code)
{
    static const uint32_t least[] = { 0, 1, 0x80, 0x800, 0x10000 };
    const unsigned char *bytes = (const unsigned char *)data;
    const size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;

    if (length > left || (bytes[0] & 0xc0) == 0x80 || bytes[0] > 0xf4)
        return 0;
    *code = length == 1 ? bytes[0] : bytes[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
        return 0;
    return length;
}

void text_repair(struct buf *out, const char *data, size_t length)
{
    size_t copied = 0;

    for (size_t at = 0; at < length;) {
        uint32_t code;
        const size_t size = decode(data + at, length - at, &code);

        if (size) {
            at += size;
            continue;
        }
        buf_append(out, data + copied, at - copied);
        buf_puts(out, REPLACEMENT);
        copied = ++at;
    }
    buf_append(out, data + copied, length - copied);
}

static bool steers_display(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void escape(struct buf *out, const char *text, bool for_csv)
{
    for (size_t left = strlen(text); left;) {
        uint32_t code;
        size_t size = decode(text, left, &code);

        if (!size) {
            buf_puts(out, REPLACEMENT);
            size = 1;
        } else if (code == '"' && for_csv) {
            buf_puts(out, "\"\"");
        } else if (code == '\n') {
            buf_puts(out, for_csv ? "\n" : "\\n");
        } else if (steers_display(code)) {
            buf_printf(out, "\\u%04x", code);
        } else {
            buf_append(out, text, size);
        }
        text += size;
        left -= size;
    }
}

void text_escape(struct buf *out, const char *text)
{
    escape(out, text, false);
}

void text_csv_cell(struct buf *out, const char *text)
{
    const char first = text[strspn(text, " \n")];
    /* Semicolons too: in many locales they are a spreadsheet's separator. */
    const bool quoted = strpbrk(text, ",;\"\n");

    if (quoted)
        buf_putc(out, '"');
    if (first && strchr("=+-@", first))
        buf_putc(out, '\'');
    escape(out, text, true);
    if (quoted)
        buf_putc(out, '"');
}

int text_compare_natural(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static const char *past_number(const char *text)
{
    return text_skip(&text, "0x") ? text + strspn(text, "0123456789abcdefABCDEF")
                                  : text + strspn(text, "0123456789");
}

bool text_equal_but_for_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = past_number(a);
        b = past_number(b);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

uint64_t text_hash(const char *text)
{
    uint64_t sum = 0xcbf29ce484222325;

    for (; *text; text++)
        sum = (sum ^ (unsigned char)*text) * 0x100000001b3;
    return sum;
}
