/* The weekly mail: what each user held and lost, by the ledger, and what would help most. */
#pragma once

#include "hub/ledger.h"
#include "model/letter.h"

/* What is asked for. Start it zeroed but for asked and user. */
struct weekly {
    struct span asked;
    const char *user; /* borrowed; NULL for all */

    /* What weekly_begin takes from the hub. */
    struct span span; /* as far as the ledger has it */
    int64_t now_ms;
    const char *url;
    struct ledger_source source;
    struct map summaries; /* of the live diagnoses, by name_of_run */
};

/* Call it between hub_begin and hub_end. */
void weekly_begin(struct weekly *weekly, struct hub *hub, int64_t now_ms);

/* Appends a letter for each user who held GPUs, the greatest loss first, whether or not it is to be
 * sent. hub may be an errand's view. docs/openapi.yaml describes the message, as Digest. */
void weekly_write(struct weekly *weekly, struct hub *hub, struct letters *letters);
void weekly_free(struct weekly *weekly);

/* Why the settings keep such a letter back, in lower case; NULL if they do not. */
const char *weekly_why_withheld(const struct digest_settings *settings,
                                const struct letter *letter);

/* For weekly.c: adds the words to a message that has its figures. */
void weekly_word(json_t *message);
