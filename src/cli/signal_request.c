#include "cli/signal_request.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"

const char *signal_domain_name(enum sweat_domain domain)
{
    return domain == SWEAT_DOMAIN_GPU ? "gpu" : "board";
}

bool signal_is_of_dcgm(const struct sweat_signal_info *info)
{
    const char *name = info->name;

    return text_skip(&name, "DCGM::");
}

/* The full name of a signal that is like this in all but case and prefix, or NULL. */
static const char *name_like(const char *name)
{
    const struct sweat_signal_info *info;

    for (int i = 0; (info = sweat_signal_at(i)); i++) {
        const char *colon = strrchr(info->name, ':');

        if (info->alias && strcasecmp(name, info->alias) == 0)
            return info->alias;
        if (strcasecmp(name, info->name) == 0 || (colon && strcasecmp(name, colon + 1) == 0))
            return info->name;
    }
    return NULL;
}

int signal_parse_name(const char *name, struct signal_request *request, struct error *err)
{
    const struct sweat_signal_info *info = sweat_signal_named(name);

    if (!info && name_like(name))
        return error_set(err, "no signal is named '%s'; did you mean %s?", name, name_like(name));
    if (!info)
        return error_set(err, "no signal is named '%.80s'; 'sweat signal list' shows them", name);
    request->info = info;
    request->name = text_equal(name, info->name) ? info->name : info->alias;
    return 0;
}

int signal_parse_request(char *const words[3], struct signal_request *request, struct error *err)
{
    int64_t index = SIGNAL_EVERY_INDEX;

    if (signal_parse_name(words[0], request, err) < 0)
        return -1;
    if (text_equal(words[1], "*"))
        request->domain = request->info->domain;
    else if (text_equal(words[1], "board"))
        request->domain = SWEAT_DOMAIN_BOARD;
    else if (text_equal(words[1], "gpu"))
        request->domain = SWEAT_DOMAIN_GPU;
    else
        return error_set(err, "'%.80s' is not a domain; write board or gpu", words[1]);
    if (!text_equal(words[2], "*") && !number_parse(words[2], 0, INT32_MAX, &index))
        return error_set(err, "'%.80s' is not an index; they count from 0", words[2]);
    request->index = (int)index;
    return 0;
}

static int parse_line(const char *line, size_t number, struct signal_requests *requests,
                      struct error *err)
{
    struct signal_request request = { .line = number };
    char *code = xstrndup(line, strcspn(line, "#\r\n"));
    struct strings words = { 0 };
    int result = 0;

    strings_split(&words, code, " \t");
    if (words.count && words.count != 3)
        result = error_set(err, "'%.80s' is not NAME DOMAIN INDEX, such as GPU_POWER gpu 0", code);
    else if (words.count)
        result = signal_parse_request(words.items, &request, err);
    if (words.count && result == 0)
        *vec_push(requests) = request;
    strings_free(&words);
    free(code);
    return result;
}

int signal_parse_lines(const struct buf *text, struct signal_requests *requests, struct error *err)
{
    const char *at = buf_text(text);

    if (strlen(at) != text->length)
        return error_set(err, "the requests hold a NUL byte; save them as UTF-8, not UTF-16");
    for (size_t number = 1; *at; number++) {
        /* Files that were joined have a byte order mark each. */
        text_skip(&at, "\xef\xbb\xbf");
        if (parse_line(at, number, requests, err) < 0)
            return error_wrap(err, "line %zu", number);
        at += strcspn(at, "\r\n");
        text_skip(&at, "\r");
        text_skip(&at, "\n");
    }
    if (!requests->count)
        return error_set(err, "stdin holds no request; give lines such as GPU_POWER gpu 0");
    return 0;
}

bool signal_parse_number(const char *text, double *value)
{
    char *end;

    *value = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "0123456789.eE+-")] && isfinite(*value);
}

struct label signal_value_label(const struct sweat_signal_info *info, double value)
{
    struct label label = { "nan" };

    /* A 16th digit would show 7% as 0.07000000000000001. */
    if (!isnan(value))
        snprintf(label.text, sizeof(label.text),
                 info->format == SWEAT_FORMAT_INTEGER ? "%.0f" : "%.15g", value);
    return label;
}
