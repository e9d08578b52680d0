/* The alerts' rules, as a caller may see and change them. All of it goes between hub_begin and
 * hub_end. */
#pragma once

#include "alert/form.h"
#include "hub/hub.h"
#include "hub/request.h"

/* Adds the ready-made rules that this store has never had. */
void rulebook_seed(struct hub *hub, int64_t now_ms);

/* Drops the silences that have run out, and the attachments to jobs that are long over. */
void rulebook_tidy(struct hub *hub, int64_t now_ms);

/* The rule that the request's operand names: the caller's own, else one of the admins', else
 * OWNER/NAME. On failure it refuses the request. Needs a zeroed rule; free it either way. */
bool rulebook_find(struct hub *hub, struct request *request, struct alert_rule *rule);

/* owner is a rule's. */
bool rulebook_shows_rule(const struct hub *hub, const struct caller *caller, const char *owner);

/* user and target are an attachment's or a silence's. */
bool rulebook_shows_target(const struct hub *hub, const struct caller *caller, const char *user,
                           const char *target);
bool rulebook_shows_subject(const struct hub *hub, const struct caller *caller,
                            const json_t *subject);

/* On whose behalf the caller acts: "" for an admin. NULL, with the request refused, for a user's
 * token that is nobody's. */
const char *rulebook_actor(struct request *request);

/* The body as JSON, or NULL. The caller owns it. */
json_t *rulebook_body(const struct request *request);
void rulebook_refuse_form(struct request *request, const struct form *form);

/* If the request has been refused, its error names that key as the one at fault. */
void rulebook_blame(struct request *request, const char *field);

/* "alice", or "the token ci". */
struct name rulebook_author(const struct caller *caller);

/* Logs who changed a rule, and how. */
void rulebook_log(const struct request *request, const struct alert_rule *rule, const char *format,
                  ...) PRINTF_LIKE(3, 4);

/* Saves a rule that has its id, or a free name, and answers with it. */
void rulebook_save(struct hub *hub, struct request *request, int status, struct alert_rule *rule);

/* Adds to the answer's "notes". */
void rulebook_note(struct request *request, const char *format, ...) PRINTF_LIKE(2, 3);

/* For the log: ", telling mail:owner", without secrets; empty for no channels. */
struct telling {
    char text[1024];
};

struct telling rulebook_telling(const char *channels);
