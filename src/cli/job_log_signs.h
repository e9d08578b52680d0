/* The lines of a job's output that are worth pointing out, in the words of NCCL, PyTorch,
 * TensorFlow, JAX and Slurm. */
#pragma once

#include <stddef.h>

struct log_sign {
    const char *kind;
    const char *marks[10]; /* a line with any of these is the sign, unless an earlier sign's */
    const char *meaning, *advice;
};

extern const struct log_sign log_signs[];
extern const size_t log_sign_count;
