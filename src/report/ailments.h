/* What a card's own readings say is wrong with it, and which of a node's sources are at fault. */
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
struct ailments ailments_of(const struct points *points);

/* Whether one of a node's sources is in trouble. A node is not at fault for having no NFS, nor for
 * having no driver unless Slurm gives it GPUs. */
bool ailments_source_is_at_fault(const json_t *node, const json_t *source);
