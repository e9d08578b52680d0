/* Why a job waits. The question's operand is the job, as `sweat job` takes it. */
#pragma once

#include "outlook/scene.h"

extern const struct view why_view;
