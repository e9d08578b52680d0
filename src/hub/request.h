/* One HTTP request and its answer, without the HTTP library's types. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "base/vec.h"
#include "hub/assets.h"
#include "model/names.h"
#include "model/role.h"

/* What shows who the caller is. A browser sends the last two whichever page asks it to. */
enum proof {
    PROOF_BEARER,
    PROOF_COOKIE,
    PROOF_PROXY,
};

struct caller {
    enum role role;
    char user[NAME_SIZE];  /* empty for a token that is nobody's */
    int64_t uid;           /* -1 unless MUNGE vouched for it */
    char token[NAME_SIZE]; /* its name; empty after a login through MUNGE */
    enum proof proof;
};

struct pair {
    const char *name, *value;
};

struct pairs {
    VEC_MEMBERS(struct pair);
};

/* The strings are the server's, and last as long as the request. */
struct request {
    const char *method;
    const char *path;
    char *query; /* what followed the ?, as it was sent */
    const struct sockaddr *peer;
    struct pairs parameters, headers;
    struct buf body;
    int64_t now_ms; /* when its headers arrived */

    const struct route *route;
    const char *operand; /* the part of the path that the route leaves open */
    struct caller caller;
    bool is_identified; /* before its body was read */
    int fetch_count;    /* how often it has waited for series to come back */

    int status; /* 0 until there is an answer */
    json_t *answer;
    struct bytes file;             /* is sent if there is no answer */
    struct buf text;               /* what file points to, if it was made for this request */
    struct strings answer_headers; /* names and values in turn */

    /* Sends the answer of a request whose handler left it without one. */
    void (*resume)(struct request *request);
};

/* NULL if it is not there. */
const char *request_parameter(const struct request *request, const char *name);
const char *request_header(const struct request *request, const char *name);

/* Takes over answer. Each of these replaces any earlier answer. */
void request_reply(struct request *request, int status, json_t *answer);
void request_refuse(struct request *request, int status, const char *code, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* A 200 that is not JSON. Takes the text, and leaves it empty. */
void request_reply_text(struct request *request, const char *type, struct buf *text);

/* Call it after request_reply or request_refuse, which drop those of an earlier answer. */
void request_add_header(struct request *request, const char *name, const char *value);

/* These leave *value alone if the parameter is not there. On a bad one they refuse the request and
 * return false. */
bool request_time(struct request *request, const char *name, int64_t *time_ms);
bool request_points(struct request *request, int64_t *points); /* the most that a series may have */
bool request_flag(struct request *request, const char *name, bool *value);

/* Sets *choice to a position in choices, which are joined by commas. */
bool request_choice(struct request *request, const char *name, const char *choices, int *choice);

/* Refuses a span that ends before it starts. */
bool request_in_order(struct request *request, int64_t since_ms, int64_t until_ms);

/* The host list in the parameter "node". Start it zeroed, and free it either way. */
struct node_filter {
    struct strings names; /* none for any node */
    struct map set;
};

bool request_nodes(struct request *request, struct node_filter *filter);
void node_filter_free(struct node_filter *filter);

/* Also takes "123 0" for 123+0, which is what an unescaped plus becomes in a query. */
bool request_job_ref(struct request *request, const char *text, struct job_ref *ref);

/* The page of a list that is asked for. */
struct page {
    size_t limit;
    const char *cursor; /* "" for the first */
    json_t *answer;     /* with "next" null */
    json_t *items;      /* within the answer */
};

/* On success the request has its answer already, for the caller to fill. */
bool request_page(struct request *request, struct page *page);

/* For a list whose cursor is a position. */
bool request_offset(struct request *request, const struct page *page, size_t *offset);
