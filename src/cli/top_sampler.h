/* This machine's GPUs for `sweat top`, read once a second by a thread. */
#pragma once

#include "base/json.h"
#include "model/settings.h"

#define TOP_SAMPLER_HISTORY 400

struct top_sampler;

/* Raises news_flag after each reading. Borrows settings. */
struct top_sampler *top_sampler_start(const struct agent_settings *settings, int news_flag);

/* Accepts NULL. */
void top_sampler_stop(struct top_sampler *sampler);

/* The latest reading, which the caller owns, or NULL if it has been taken. It has host, time,
 * problem, processes and gpus, each of those with the history of its utilisation. */
json_t *top_sampler_take(struct top_sampler *sampler);
