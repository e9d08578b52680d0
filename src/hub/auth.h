/* Who is asking, and what they may see. docs/security.md gives the model. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"
#include "store/tokens.h"

#define AUTH_SESSION_MS (15 * MINUTE_MS)

/* The key that signs sessions. It lasts as long as the process. The caller frees it. */
struct auth *auth_create(void);

/* Sets the request's caller from its token, its proxy's word or its cookie, or refuses it. */
void auth_identify(struct hub *hub, struct request *request);

struct caller auth_caller_of(const struct token *token);

/* Refuses a browser's request that another site's page may have made, and returns false. */
bool auth_check_origin(struct request *request);

/* Of somebody for whom MUNGE or a proxy has vouched. Operators are root and the hub's user. */
bool auth_is_operator(const struct hub *hub, const struct caller *caller);
enum role auth_role_of(const struct hub *hub, const struct caller *caller);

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
