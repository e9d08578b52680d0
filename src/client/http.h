/* One kept-alive connection to a hub. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/json.h"
#include "base/vec.h"

struct http;

struct http_request {
    const char *method;
    const char *path; /* with its query, already escaped */
    const char *token;
    const char *content_type;
    const char *body;
    size_t body_length;
    const struct strings *headers; /* further ones; may be NULL */
};

struct http_response {
    long status;
    json_t *body; /* the caller's; NULL if it was not JSON */
    int64_t elapsed_ms;
};

/* Requests give up after timeout_ms, or when stop_flag (-1 for none) is raised. */
struct http *http_open(const char *url, int64_t timeout_ms, int stop_flag, struct error *err);

/* Accepts NULL. */
void http_close(struct http *http);

const char *http_url(const struct http *http);
bool http_is_tls(const struct http *http);
bool http_is_loopback(const struct http *http);

/* How the server is to be checked from now on. At first it is by the system's authorities. */
void http_trust_authorities(struct http *http, const char *ca_file); /* "" for the system's */
void http_trust_key(struct http *http, const char *fingerprint);
void http_trust_anyone(struct http *http); /* send no secret this way */

/* Succeeds if there was an answer, whatever its status. */
int http_send(struct http *http, const struct http_request *request, struct http_response *response,
              struct error *err);

/* Appends text, escaped for a URL's path or query. */
void http_escape(struct buf *out, const char *text);
