/* The envelope of Tencent's API: who asks, for which action, and the shape of every answer. */
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/api.h"
#include "hub/tc3.h"
#include "hub/tencent.h"
#include "hub/tencent_form.h"

#define VERSION "2018-07-24"

static const struct action {
    const char *name;
    const char *parameters;
    tencent_action *handle;
} actions[] = {
    { "GetMonitorData",
      "Namespace, MetricName, Instances, Period, StartTime, EndTime, SpecifyStatistics",
      tencent_get_monitor_data },
    { "DescribeBaseMetrics", "Namespace, MetricName, Dimensions", tencent_describe_base_metrics },
};

/* The older way of signing has no headers. It is refused, but in words that its client can read. */
bool tencent_is_asked(const struct request *request)
{
    return request_header(request, "X-TC-Action") || request_parameter(request, "SecretId");
}

static bool check_role(struct request *request)
{
    if (request->caller.role != ROLE_USER && request->caller.role != ROLE_ADMIN)
        request_refuse(request, 403, "AuthFailure.UnauthorizedOperation",
                       "the %s role may only push; reading takes a user's or an admin's key",
                       role_name(request->caller.role));
    return !request->status;
}

static const struct action *find_action(struct request *request)
{
    const char *name = request_header(request, "X-TC-Action");
    const char *version = request_header(request, "X-TC-Version");

    if (!name || !version) {
        request_refuse(request, 400, TENCENT_MISSING, "the header %s is missing",
                       name ? "X-TC-Version" : "X-TC-Action");
        return NULL;
    }
    if (!text_equal(version, VERSION)) {
        request_refuse(request, 400, TENCENT_BAD_VALUE,
                       "X-TC-Version: there is no '%.80s', only " VERSION, version);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (text_equal(actions[i].name, name))
            return &actions[i];
    }
    request_refuse(request, 400, "InvalidAction",
                   "there is no action '%.80s', only GetMonitorData and DescribeBaseMetrics", name);
    return NULL;
}

void api_tencent(struct hub *hub, struct request *request)
{
    const struct action *action =
        tc3_identify(hub, request) && check_role(request) ? find_action(request) : NULL;
    json_t *parameters = action ? tencent_form_read(request) : NULL;

    if (parameters && tencent_form_keys(request, parameters, action->name, action->parameters) &&
        tencent_form_namespace(request, parameters))
        action->handle(hub, request, parameters);
    json_decref(parameters);
}

/* A random UUID. */
static json_t *new_request_id(void)
{
    const uint64_t high = number_random();
    const uint64_t low = number_random();

    return json_sprintf("%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                        high >> 32, high >> 16 & 0xffff, high & 0xfff, low >> 50 | 0x8000,
                        low & 0xffffffffffff);
}

/* The hub's own codes, which are in lower case, come from what all routes share. */
static const char *code_of(const struct request *request)
{
    const char *code = json_text_at(request->answer, "error.code");

    if (isupper((unsigned char)*code))
        return code;
    if (request->status == 429 || text_equal(code, "busy") ||
        text_equal(code, "too_many_connections"))
        return "RequestLimitExceeded";
    return request->status == 413  ? TENCENT_TOO_MUCH
           : request->status < 500 ? TENCENT_BAD_VALUE
                                   : "InternalError";
}

void tencent_wrap(struct request *request)
{
    json_t *whole = json_object();
    json_t *response = json_put_object(whole, "Response");

    if (request->status == 200) {
        json_object_update(response, request->answer);
    } else {
        json_t *error = json_put_object(response, "Error");

        json_put_text(error, "Code", code_of(request));
        json_put_text(error, "Message", json_text_at(request->answer, "error.message"));
    }
    json_object_set_new(response, "RequestId", new_request_id());
    request_reply(request, 200, whole);
}
