#include "sources/kernel_line.h"

#include "base/number.h"
#include "base/text.h"
#include "model/meaning.h"

#define HEX "0123456789abcdefABCDEF"
#define LEVEL_WARNING 4

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_skip(&text, prefixes[i]))
            return true;
    }
    return false;
}

/* The driver surrounds an Xid with lines that name the board, and with tables for its makers. */
static bool is_context(const char *text)
{
    static const char *const starts[] = { "NVRM:  ", "NVRM: GPU at PCI:",
                                          "NVRM: GPU Board Serial" };

    return starts_with_any(text, starts, COUNT_OF(starts)) || strstr(text, " history (CPU ") ||
           strstr(text, " RPC buffer contains ");
}

/* The first PCI address in the text: 0000:3b:00, with or without a function after it. */
static void find_bus(const char *text, char bus[BUS_SIZE])
{
    for (const char *at = text; *at; at += strspn(at, HEX), at += strcspn(at, HEX)) {
        const size_t digits = strspn(at, HEX);

        if (digits >= 4 && digits <= 8 && at[digits] == ':' && strspn(at + digits + 1, HEX) == 2 &&
            at[digits + 3] == ':' && strspn(at + digits + 4, HEX) == 2) {
            gpu_format_bus(bus, strtoul(at, NULL, 16), strtoul(at + digits + 1, NULL, 16),
                           strtoul(at + digits + 4, NULL, 16));
            return;
        }
    }
}

/* NVRM: Xid (PCI:0000:3b:00[ GPU-I:nn[ GPU-CI:nn]]): CODE, [pid=PID, name=NAME, ]TEXT */
static bool parse_xid(const char *text, struct event *event)
{
    const char *at = text_skip(&text, "NVRM: Xid (") ? strstr(text, "): ") : NULL;
    const char *instance = at ? strstr(text, " GPU-I:") : NULL;

    if (!at || !text_skip(&at, "): ") || !number_scan(&at, &event->code))
        return false;
    if (instance && instance < at && text_skip(&instance, " GPU-I:") &&
        number_scan(&instance, &event->instance))
        event->instance++;
    if (text_skip(&at, ", pid="))
        number_scan(&at, &event->pid);
    return true;
}

/* The kernel writes unprintable bytes as \xNN. A message of several lines is one record. */
static void copy_text(char *to, size_t size, const char *from)
{
    size_t length = 0;

    while (*from && length + 1 < size) {
        if (text_skip(&from, "\\x0a")) {
            text_skip(&from, "NVRM: ");
            to[length++] = ' ';
        } else {
            to[length++] = *from++;
        }
    }
    while (length && to[length - 1] == ' ')
        length--;
    to[length] = '\0';
}

bool kernel_line_parse(const char *text, int level, struct event *event)
{
    static const char *const drivers[] = { "NVRM: ", "nvidia-nvswitch", "nvidia-nvlink",
                                           "nvidia-peermem", "nvidia-uvm" };

    if (!starts_with_any(text, drivers, COUNT_OF(drivers)) || is_context(text))
        return false;
    copy_text(event->text, sizeof(event->text), text);
    find_bus(text, event->bus);
    event->kind = *event->bus && parse_xid(text, event) ? EVENT_XID : EVENT_DRIVER;
    return event->kind == EVENT_XID || level <= LEVEL_WARNING || meaning_knows_line(event->text);
}
