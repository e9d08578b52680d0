/* Tencent Cloud's request signatures, TC3-HMAC-SHA256. Refusals carry Tencent's codes. */
#pragma once

#include "hub/hub.h"
#include "hub/request.h"

/* Refuses a request unless its headers name a key of this hub and a time near now. That proves
 * nothing yet, but spares the hub the bodies of strangers. */
bool tc3_admit(struct hub *hub, struct request *request);

/* Checks all that and the signature, and sets the request's caller. */
bool tc3_identify(struct hub *hub, struct request *request);
