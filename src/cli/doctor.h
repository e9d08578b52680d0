/* The parts of `sweat doctor`. */
#pragma once

#include "cli/cli.h"
#include "model/frame.h"

/* Appends a check to an array. scope is "machine" or "hub", and advice may be NULL. */
void doctor_note(json_t *checks, const char *scope, const char *name, enum health_status status,
                 const char *advice, const char *format, ...) PRINTF_LIKE(6, 7);

/* Adds checks and gpus to the report. Fails only if nothing can be sampled at all. */
int doctor_check_machine(json_t *report, struct settings *settings, struct error *err);
void doctor_check_hub(json_t *checks, struct settings *settings);

/* Some readings are not in every frame. This keeps each GPU's latest in an object, by its UUID. */
void doctor_keep_readings(json_t *readings, const struct frame *frame);
void doctor_check_gpus(json_t *checks, const struct frame *frame, const json_t *readings,
                       bool dcgm_is_on);
void doctor_list_gpus(json_t *list, const struct frame *frame, const char *node);
