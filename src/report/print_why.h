/* Why a job waits, for the terminal. */
#pragma once

#include "base/json.h"

/* Prints an answer of GET /api/v1/why/JOB on stdout, all but the line on the queue's age. */
void print_why(const json_t *answer);
