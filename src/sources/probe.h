/* One statfs, in a thread of its own: on a dead network mount the call never returns. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct probe;

struct space {
    int cause; /* an errno, or 0 */
    double used_bytes;
    double total_bytes; /* without what is reserved for root, as df reckons */
};

/* path is absolute, and is taken from root_fd. The call is made after the delay. NULL if no thread
 * can be had. */
struct probe *probe_start(int root_fd, const char *path, int64_t delay_ms);

/* False while the call has not returned. */
bool probe_result(struct probe *probe, struct space *space);

/* A thread that is stuck is left to clean up after itself. Accepts NULL. */
void probe_release(struct probe *probe);
