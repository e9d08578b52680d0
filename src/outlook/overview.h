/* What is free, in short. Whoever answers adds the viewer's jobs, with report/shortlist.h. */
#pragma once

#include "outlook/scene.h"

/* It has no parameters, and refuses nobody. */
extern const struct view overview_view;
