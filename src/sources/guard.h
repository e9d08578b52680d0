/* Runs a source in a thread, so that the others go on while it is stuck in the kernel. */
#pragma once

#include "sources/source.h"

struct guard;

/* Opens the source in its thread. Borrows config for good if the thread is ever left stuck. */
struct guard *guard_open(const struct source_ops *ops, const struct source_config *config);

/* Has it start on a frame that has just ended, unless it is still busy with an earlier one. */
void guard_ask(struct guard *guard, const struct frame *frame);

/* Adds its readings to that frame, if they come by the deadline on the steady clock. Readings that
 * come late are dropped, and events that do are kept for the next frame. */
enum health_status guard_collect(struct guard *guard, struct frame *frame, int64_t deadline_ms,
                                 struct error *err);

/* False if the thread is stuck. It is then left behind, with all that it uses. */
bool guard_close(struct guard *guard);

/* Opens a source in the caller's thread, and takes its baseline if it needs one. */
void *guard_open_source(const struct source_ops *ops, const struct source_config *config);
