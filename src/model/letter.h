/* A message on its way to one channel. docs/openapi.yaml describes the message, as AlertMessage. */
#pragma once

#include "base/json.h"
#include "base/vec.h"

/* Everything is owned. */
struct letter {
    char *channel;

    /* Whose jobs it is about, for mail:owner and for a user's own attachment; else empty. */
    char *user;
    char *mail_user; /* the job's MailUser, or empty */
    json_t *message;
};

struct letters {
    VEC_MEMBERS(struct letter);
};

void letter_free(struct letter *letter);
void letters_free(struct letters *letters);
