/* One kept-alive connection to a server that takes or gives series. One thread uses it at a time.
 * No message has its URL, which may hold a key. */
#pragma once

#include "base/buf.h"
#include "model/settings.h"

struct post {
    const char *const *headers; /* up to a NULL */
    const struct buf *body;

    /* Gets the body of a successful answer, piece by piece. May be NULL. */
    int (*receive)(void *context, const char *data, size_t length, struct error *err);
    void *context;

    long status;          /* of the answer; 0 if there was none */
    bool may_have_landed; /* it was sent, and no answer came */
};

int link_check_url(const char *url, struct error *err);
int link_check_settings(const struct link_settings *settings, struct error *err);

/* Borrows the settings. A post gives up when the flag is raised. */
struct link *link_open(const char *url, const struct link_settings *settings, int stop_flag);

/* Accepts NULL. */
void link_close(struct link *link);

/* Sends this header with every post. */
void link_add_header(struct link *link, const char *name, const char *value);

/* Fails unless the status is 2xx. */
int link_post(struct link *link, struct post *post, struct error *err);
