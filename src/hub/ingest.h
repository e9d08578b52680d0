/* Takes in pushed frames. Pushes are checked as they come and committed together, since the sync is
 * what a commit costs. None is acknowledged before that. */
#pragma once

#include "hub/hub.h"
#include "model/role.h"

size_t ingest_body_limit(enum role role);

/* Commits and answers every waiting push. Call it at hub->commit_due_ms, by the steady clock. */
void ingest_commit(struct hub *hub);

/* How long the hub may leave its sockets alone after a push. Waking costs more than the push does,
 * so on a large cluster it takes several at once. 0 on a small one. */
int64_t ingest_nap_ms(const struct hub *hub);
void ingest_free(struct hub *hub);
