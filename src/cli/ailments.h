/* What a card's own readings say is wrong with it. */
#pragma once

#include "base/json.h"
#include "model/frame.h"

struct ailments {
    enum health_status status; /* of the worst; HEALTH_ABSENT if the card has no such readings */
    const char *advice;        /* likewise; NULL if there is none */
    char text[256];            /* all of them */
};

/* metrics is an object, from their names to values. */
struct ailments ailments_find(const json_t *metrics);
