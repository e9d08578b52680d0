/* The parameters of Tencent's API. On a bad one these refuse the request, and return false or NULL.
 * One that is null counts as missing. */
#pragma once

#include "base/clock.h"
#include "hub/request.h"
#include "model/traintask.h"

#define TENCENT_NAMESPACE "QCE/TI_TRAINTASK"
#define TENCENT_MISSING "MissingParameter"
#define TENCENT_BAD_TYPE "InvalidParameter"
#define TENCENT_BAD_VALUE "InvalidParameterValue"
#define TENCENT_TOO_MUCH "LimitExceeded"

/* The body of a POST, or a GET's flattened keys put together again. The caller owns it. */
json_t *tencent_form_read(struct request *request);

/* Checks that a value is an object, with no keys but those in a list. */
bool tencent_form_keys(struct request *request, const json_t *value, const char *what,
                       const char *known);

/* Whether an optional parameter is there. */
bool tencent_form_has(const json_t *object, const char *key);

/* These are required. The results are borrowed. */
const char *tencent_form_text(struct request *request, const json_t *object, const char *key);
const json_t *tencent_form_array(struct request *request, const json_t *object, const char *key);
bool tencent_form_namespace(struct request *request, const json_t *object);
bool tencent_form_metric(struct request *request, const json_t *object,
                         struct traintask_metric *metric);

/* These leave the result alone if the parameter is missing. */
bool tencent_form_int(struct request *request, const json_t *object, const char *key,
                      int64_t *value);
bool tencent_form_time(struct request *request, const json_t *object, const char *key,
                       struct zoned_time *time);
