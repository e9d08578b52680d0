/* Gathers the clues from which a run's findings are made: of each GPU alone, and beside its peers.
 */
#pragma once

#include "diagnose/watch.h"

/* After every watch has taken the slice. */
void sleuth_step(const struct patient *patients, size_t count, const struct moment *moment);

/* For the sleuth's own files. */

/* Keeps what is seen once it has held for most of some time. With NULL it was looked for, and was
 * not there. */
void sleuth_persist(const struct patient *patient, enum clue_kind kind, const struct moment *moment,
                    const struct clue_values *seen, int64_t needed_ms);

void sleuth_compare_peers(const struct patient *patients, size_t count,
                          const struct moment *moment);
