/* Takes in pushed frames. Pushes are checked as they come and committed together, since the sync is
 * what a commit costs. None is acknowledged before that. */
#pragma once

#include "hub/hub.h"
#include "model/role.h"

size_t ingest_body_limit(enum role role);

/* Commits and answers every waiting push. Call it at hub->commit_due_ms, by the steady clock. */
void ingest_commit(struct hub *hub);
