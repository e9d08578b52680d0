/* For a hub that is built without the dashboard. */
#include "hub/assets.h"

const struct asset assets[] = { { 0 } };
const char asset_script_hash[] = "";
