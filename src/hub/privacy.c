#include "hub/privacy.h"

#include "base/text.h"
#include "hub/auth.h"
#include "hub/poller.h"
#include "outlook/scene.h"

static const char *private_kinds(const struct hub *hub)
{
    return snapshot_parameter(&hub->briefing.lists, "PrivateData");
}

bool privacy_is_moot(const struct hub *hub)
{
    return !private_kinds(hub) && !poller_may_be_source(hub);
}

bool privacy_hides(const struct hub *hub, const struct caller *caller, const char *kind)
{
    if (auth_sees_all(hub, caller) || privacy_is_moot(hub))
        return false;
    return !private_kinds(hub) || text_list_has(private_kinds(hub), kind);
}

bool privacy_admits(const struct hub *hub, struct request *request, const char *kind)
{
    struct question question;

    if (!privacy_hides(hub, &request->caller, kind))
        return true;
    question_refuse_private(&question, &hub->briefing, kind);
    request_refuse(request, question.refusal,
                   question.refusal == REFUSAL_FORBIDDEN ? "forbidden" : "no_data", "%s",
                   question.cause.message);
    return false;
}
