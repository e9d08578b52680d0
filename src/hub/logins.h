/* A browser's login: a link that works once, and the cookie that it is exchanged for. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"
#include "store/logins.h"

#define LOGINS_LINK_MS (5 * MINUTE_MS)

/* Returns the secret of a new link or session, which the caller frees. */
char *logins_add(struct hub *hub, enum login_kind kind, const struct caller *maker, int64_t now_ms);

/* Sets *caller to its maker, with the rights that they have now. False if it no longer holds. */
bool logins_find(struct hub *hub, enum login_kind kind, const char *secret, int64_t now_ms,
                 struct caller *caller);
void logins_remove(struct hub *hub, enum login_kind kind, const char *secret);

/* The secret in this hub's cookie, for the caller to free. NULL if the request has none. */
char *logins_cookie(struct hub *hub, const struct request *request);

/* Adds to the answer. An empty secret removes the cookie. */
void logins_set_cookie(struct hub *hub, struct request *request, const char *secret);
