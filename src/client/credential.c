#include "client/credential.h"

#include <munge.h>
#include <stdlib.h>
#include <unistd.h>

#define LIFETIME_S 60

static munge_ctx_t create_context(const char *socket)
{
    munge_ctx_t context = munge_ctx_create();

    if (!context)
        abort();
    if (*socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    return context;
}

static void explain(munge_ctx_t context, munge_err_t status, struct error *err)
{
    const char *detail = munge_ctx_strerror(context);

    error_format(err, "MUNGE: %s", detail ? detail : munge_strerror(status));
}

char *credential_seal(const char *socket, const json_t *payload, int64_t reader_uid,
                      struct error *err)
{
    munge_ctx_t context = create_context(socket);
    struct buf text = { 0 };
    char *credential = NULL;
    munge_err_t status;

    json_write(&text, payload, JSON_COMPACT);
    status = munge_ctx_set(context, MUNGE_OPT_UID_RESTRICTION, (uid_t)reader_uid);
    if (status == EMUNGE_SUCCESS)
        status = munge_ctx_set(context, MUNGE_OPT_TTL, LIFETIME_S);
    if (status == EMUNGE_SUCCESS)
        status = munge_encode(&credential, context, text.data, (int)text.length);
    if (status != EMUNGE_SUCCESS)
        explain(context, status, err);
    buf_free(&text);
    munge_ctx_destroy(context);
    return credential;
}

json_t *credential_open(const char *socket, const char *credential, int64_t *author_uid,
                        struct error *err)
{
    munge_ctx_t context = create_context(socket);
    json_t *payload = NULL;
    void *text = NULL;
    int length = 0;
    uid_t author;
    uid_t reader = MUNGE_UID_ANY;
    const munge_err_t status = munge_decode(credential, context, &text, &length, &author, NULL);

    munge_ctx_get(context, MUNGE_OPT_UID_RESTRICTION, &reader);
    if (status != EMUNGE_SUCCESS) {
        explain(context, status, err);
    } else if (reader != geteuid()) {
        error_format(err, "the MUNGE credential must be restricted to uid %u", geteuid());
    } else {
        *author_uid = author;
        payload = text ? json_loadb(text, length, 0, NULL) : NULL;
        if (!payload)
            error_format(err, "the MUNGE credential was not made for sweat");
    }
    free(text);
    munge_ctx_destroy(context);
    return payload;
}
