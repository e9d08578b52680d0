#include "hub/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "model/hostlist.h"

#define PAGE_DEFAULT 1000
#define PAGE_MAX 10000

static const char *find(const struct pairs *pairs, const char *name)
{
    vec_each (pair, pairs) {
        if (!strcasecmp(pair->name, name))
            return pair->value;
    }
    return NULL;
}

const char *request_parameter(const struct request *request, const char *name)
{
    return find(&request->parameters, name);
}

const char *request_header(const struct request *request, const char *name)
{
    return find(&request->headers, name);
}

void request_reply(struct request *request, int status, json_t *answer)
{
    json_decref(request->answer);
    request->status = status;
    request->answer = answer;
    strings_free(&request->answer_headers);
}

void request_reply_text(struct request *request, const char *type, struct buf *text)
{
    request_reply(request, 200, NULL);
    buf_free(&request->text);
    request->text = *text;
    *text = (struct buf){ 0 };
    request->file = (struct bytes){ (const void *)request->text.data, request->text.length };
    request_add_header(request, "Content-Type", type);
    request_add_header(request, "Cache-Control", "no-store");
}

void request_add_header(struct request *request, const char *name, const char *value)
{
    strings_add(&request->answer_headers, name);
    strings_add(&request->answer_headers, value);
}

void request_refuse(struct request *request, int status, const char *code, const char *format, ...)
{
    json_t *answer = json_object();
    json_t *error = json_put_object(answer, "error");
    char message[1024];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    json_put_text(error, "code", code);
    json_put_text(error, "message", message);
    request_reply(request, status, answer);
}

static bool refuse_value(struct request *request, const char *name, const char *expected)
{
    request_refuse(request, 400, "bad_request", "%s: '%.80s' is not %s", name,
                   request_parameter(request, name), expected);
    return false;
}

bool request_time(struct request *request, const char *name, int64_t *time_ms)
{
    const char *text = request_parameter(request, name);

    return !text || clock_parse_time(text, request->now_ms, time_ms) ||
           refuse_value(request, name, "a time, such as 1767225600 or 2h");
}

bool request_choice(struct request *request, const char *name, const char *choices, int *choice)
{
    const char *text = request_parameter(request, name);
    const int position = text ? text_list_position(choices, text) : *choice;

    if (position < 0 && text) {
        request_refuse(request, 400, "bad_request", "%s: '%.80s' is not one of %s", name, text,
                       choices);
        return false;
    }
    *choice = position;
    return true;
}

bool request_flag(struct request *request, const char *name, bool *value)
{
    int choice = *value;
    const bool good = request_choice(request, name, "false, true, 0, 1", &choice);

    *value = choice % 2;
    return good;
}

bool request_in_order(struct request *request, int64_t since_ms, int64_t until_ms)
{
    if (since_ms > until_ms)
        request_refuse(request, 400, "bad_request", "since is later than until");
    return since_ms <= until_ms;
}

bool request_nodes(struct request *request, struct node_filter *filter)
{
    const char *list = request_parameter(request, "node");
    struct error ignored;

    if (list && (hostlist_expand(list, &filter->names, &ignored) < 0 || !filter->names.count))
        return refuse_value(request, "node", "a list of nodes, such as gpu[01-04]");
    vec_each (name, &filter->names)
        map_put(&filter->set, *name, *name);
    return true;
}

void node_filter_free(struct node_filter *filter)
{
    strings_free(&filter->names);
    map_free(&filter->set, NULL);
}

bool request_job_ref(struct request *request, const char *text, struct job_ref *ref)
{
    char *copy = xstrdup(text);
    char *space = strchr(copy, ' ');
    struct error err;
    int result;

    if (space)
        *space = '+';
    result = job_ref_parse(copy, ref, &err);
    free(copy);
    if (result < 0)
        request_refuse(request, 400, "bad_request", "%s", err.message);
    return result == 0;
}

bool request_points(struct request *request, int64_t *points)
{
    const char *text = request_parameter(request, "points");

    return !text || number_parse(text, 2, 10000, points) ||
           refuse_value(request, "points", "a number from 2 to 10000");
}

bool request_page(struct request *request, struct page *page)
{
    const char *limit_text = request_parameter(request, "limit");
    const char *cursor = request_parameter(request, "cursor");
    int64_t limit = PAGE_DEFAULT;

    if (limit_text && !number_parse(limit_text, 1, PAGE_MAX, &limit))
        return refuse_value(request, "limit", "a number from 1 to 10000");
    *page = (struct page){ limit, cursor ? cursor : "", json_object(), NULL };
    page->items = json_put_array(page->answer, "items");
    json_put_text(page->answer, "next", NULL);
    request_reply(request, 200, page->answer);
    return true;
}

bool request_offset(struct request *request, const struct page *page, size_t *offset)
{
    int64_t number = 0;

    if (*page->cursor && !number_parse(page->cursor, 0, UINT32_MAX, &number))
        return refuse_value(request, "cursor", "the \"next\" of a page");
    *offset = number;
    return true;
}
