/* `sweat job ID --log`: what a job's own output says of its troubles. The files are opened here,
 * with the caller's rights, and never by the hub. */
#pragma once

#include "base/json.h"

/* Adds "log" to the report, from the files that its "output" and "errors" name, or from path unless
 * that is NULL. A file that cannot be read has its cause there. */
void job_log_add(json_t *report, const char *path);

/* Prints that part of the report on stdout. */
void job_log_print(const json_t *report);
