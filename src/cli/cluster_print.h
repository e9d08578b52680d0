/* The answer of the cluster's view, for people. */
#pragma once

#include "report/table.h"

/* Prints all of it on stdout, but for its age. */
void cluster_print(const json_t *answer);

/* "80 GiB" or "40-80 GiB", for an item of "types" or "free". Nothing where it is not known. */
void cluster_write_gpu_memory(struct buf *out, const json_t *item);
