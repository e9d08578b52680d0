/* The simulated cluster's accounts, and their fair-share tree. The scheduler pays it no heed. */
#pragma once

#include "sim/cluster.h"

/* Users are numbered from 0. The caller frees the name. */
char *shares_user_name(int64_t user);
const char *shares_account_of(int64_t user);

/* After a frame: lets past use fade, and charges each running job's GPUs to its user. */
void shares_charge(struct cluster *cluster);

/* Fills the snapshot's shares as Fair Tree would. The snapshot owns them. */
void shares_describe(const struct cluster *cluster, struct snapshot *snapshot);
