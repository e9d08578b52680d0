/* What is free: node types against the longest run time that they accept. */
#pragma once

#include "outlook/scene.h"

/* Its parameters are part, jobs, unit and partition. */
extern const struct view cluster_view;
