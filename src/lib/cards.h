/* The GPUs, as NVML shows them to this process. */
#pragma once

#include "lib/failure.h"
#include "lib/signals.h"
#include "nvidia/nvml_api.h"

#define CARDS_MAX 64

/* Start it zeroed. A card is opened when it is first used, so a sick one is left alone unless it
 * is asked for. */
struct cards {
    struct nvml_api api;
    bool started;
    int count;
    struct nvml_device *devices[CARDS_MAX];
};

/* The cards that a request covers: from first up to, but not with, end. */
struct card_span {
    int first, end;
};

/* These return 0, or a sweat_error with failure filled. The others need this one to have worked. */
int cards_start(struct cards *cards, struct failure *failure);
int cards_open(struct cards *cards, int index, struct failure *failure);

/* signal is one of NVML's. */
int cards_read(struct cards *cards, int index, enum signal_id signal, double *value,
               struct failure *failure);

/* Gives each card that limit, or its default for NAN. It changes all of them or none. */
int cards_limit_power(struct cards *cards, struct card_span span, double watts,
                      struct failure *failure);

/* Describes an nvml_status, and returns its sweat_error. */
int cards_fail(int index, int status, struct failure *failure);

void cards_stop(struct cards *cards);
