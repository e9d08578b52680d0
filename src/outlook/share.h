/* Accounts' shares and use, and their members'. */
#pragma once

#include "outlook/scene.h"

/* The operand is an account. With none, it gives the viewer's own, or with "all" every one that
 * they may see. The answer is Shares in docs/openapi.yaml; the GPU-time in it is left null. */
extern const struct view share_view;
