/* Single sign-on: a site's proxy, known by its address and a shared secret, names the user. */
#pragma once

#include "hub/request.h"
#include "hub/secret.h"
#include "model/settings.h"

struct sso {
    const char *header;
    struct strings proxies; /* as net_address_text writes them; none if it is off */
    struct hex secret_hash;
};

/* Borrows the settings. Start sso zeroed, and free it even on failure. */
int sso_load(struct sso *sso, const struct web_settings *settings, struct error *err);
void sso_free(struct sso *sso);

/* The user for whom a proxy vouches, or NULL. err is left alone if the request claims no such
 * thing, and else says why it is not believed. */
const char *sso_user(const struct sso *sso, const struct request *request, struct error *err);
