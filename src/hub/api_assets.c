/* The dashboard's files. They hold no data, so they need no credential. */
#include <stdio.h>

#include "base/text.h"
#include "hub/api.h"
#include "hub/assets.h"

/* Nothing but its own files runs, nothing is sent elsewhere, and no text can become markup. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self' '%s'; style-src 'self'; img-src 'self'; connect-src "   \
    "'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                        \
    "require-trusted-types-for 'script'; trusted-types 'none'"

static bool header_has(const struct request *request, const char *name, const char *item)
{
    const char *list = request_header(request, name);

    return list && text_list_has(list, item);
}

void api_asset(struct hub *hub, struct request *request)
{
    const char *name = request->path[1] ? request->path + 1 : "index.html";
    const bool takes_gzip = header_has(request, "Accept-Encoding", "gzip");
    const struct asset *asset = assets;
    char policy[512];

    (void)hub;
    while (asset->name && !text_equal(asset->name, name))
        asset++;
    if (!asset->name) {
        request_refuse(request, 404, "not_found", "this hub was built without the dashboard");
        return;
    }
    request_reply(request, header_has(request, "If-None-Match", asset->tag) ? 304 : 200, NULL);
    request->file = takes_gzip ? asset->gzipped : asset->plain;
    request_add_header(request, "Content-Type", asset->type);
    if (takes_gzip)
        request_add_header(request, "Content-Encoding", "gzip");
    request_add_header(request, "Vary", "Accept-Encoding");
    request_add_header(request, "ETag", asset->tag);
    request_add_header(request, "Cache-Control", "no-cache");
    snprintf(policy, sizeof(policy), POLICY, asset_script_hash);
    request_add_header(request, "Content-Security-Policy", policy);
    request_add_header(request, "Referrer-Policy", "same-origin");
}
