/* What the commands of `sweat alert` share. */
#pragma once

#include "cli/cli.h"

/* Passes on --notify and --notify-file as "notify". Returns 0, or the status to exit with. */
int alert_put_channels(json_t *body, const struct options *options,
                       const struct command_spec *spec);

/* Sends a change, frees the body, and prints the answer's notes, and with --json the answer. The
 * caller owns it. On failure it returns NULL and sets call->status. */
json_t *alert_send(struct call *call, const char *method, json_t *body);

/* On stderr. */
void alert_print_notes(const json_t *answer);

/* Appends a list of strings, joined by commas and spaces. */
void alert_write_list(struct buf *out, const json_t *list);
