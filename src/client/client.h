/* Talking to a hub: deciding that it is the hub, proving who is asking, and asking. */
#pragma once

#include "client/http.h"
#include "model/role.h"
#include "model/settings.h"

struct client;

struct client_config {
    const struct settings *settings; /* borrowed */
    const char *token;               /* "" for none */
    const char *token_file;          /* "" for none; with neither, MUNGE is used */
    enum role role;                  /* ROLE_AGENT, or ROLE_USER for whatever the user is due */
    int64_t timeout_ms;
    int stop_flag;
};

/* Checks the settings and reads the token. It does not connect yet. */
struct client *client_open(const struct client_config *config, struct error *err);

/* Accepts NULL. */
void client_close(struct client *client);

/* Sends a request with the client's credential, logging in first if need be. Fails, with the hub's
 * message, on any status but 2xx. The caller frees response->body either way. */
int client_send(struct client *client, struct http_request request, struct http_response *response,
                struct error *err);

/* The status of the last answer; 0 if there was none. */
long client_last_status(const struct client *client);

/* A request with an optional JSON body. The caller owns the result. */
json_t *client_call(struct client *client, const char *method, const char *path, const json_t *body,
                    struct error *err);

/* Follows a list's pages, up to limit items (0 for all). Returns the first page with all of the
 * items in it; its "next" is null unless the limit cut the list. */
json_t *client_list(struct client *client, const char *path, size_t limit, struct error *err);
