/* Who is asking, and what they may see. docs/security.md gives the model. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"
#include "store/tokens.h"

#define AUTH_SESSION_MS (15 * MINUTE_MS)

/* The key that signs sessions. It lasts as long as the process. The caller frees it. */
struct auth *auth_create(void);

/* Sets the request's caller from its Authorization header, or refuses the request. */
void auth_identify(struct hub *hub, struct request *request);

/* A short-lived token for someone whom MUNGE has vouched for. The caller frees it. */
char *auth_session(const struct auth *auth, const struct caller *caller);

/* Stores a new token and returns its secret, which the caller frees. NULL if the name is taken. */
char *auth_add_token(struct hub *hub, const struct token *token);

/* Makes the tokens "admin" and "agent" anew if their files are missing from the data folder. */
int auth_write_first_tokens(struct hub *hub, struct error *err);

bool auth_is_own(const struct caller *caller, const struct job *job);

/* The caller's own job, or one of an account that they coordinate. */
bool auth_is_theirs(const struct hub *hub, const struct caller *caller, const struct job *job);
bool auth_sees_all(const struct hub *hub, const struct caller *caller);
bool auth_may_see(const struct hub *hub, const struct caller *caller, const struct job *job);
