#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"
#include "hub/signing.h"

static json_t *token_json(const struct token *token)
{
    json_t *item = json_object();

    json_put_text(item, "name", token->name);
    json_put_text(item, "role", role_name(token->role));
    json_put_text(item, "user", token->user);
    json_put_int(item, "created", token->created_s);
    json_put_text(item, "secret_id", token->secret_id);
    return item;
}

void api_tokens(struct hub *hub, struct request *request)
{
    struct tokens tokens = { 0 };
    struct page page;

    if (!request_page(request, &page))
        return;
    store_list_tokens(hub->store, page.cursor, (int64_t)page.limit + 1, &tokens);
    for (size_t i = 0; i < tokens.count && i < page.limit; i++)
        json_array_append_new(page.items, token_json(&tokens.items[i]));
    if (tokens.count > page.limit)
        json_put_text(page.answer, "next", tokens.items[page.limit - 1].name);
    vec_free(&tokens);
}

static int read_token(const json_t *body, struct token *token, struct error *err)
{
    const char *name = json_text_at(body, "name");
    const char *user = json_text_at(body, "user");

    token->role = role_named(json_text_at(body, "role"));
    if (!json_is_object(body))
        return error_set(err, "the body must be a JSON object with a name and a role");
    if (!name_is_valid(name) || *name == '.')
        return error_set(err, "'%.80s' is not a name for a token: use letters, digits and . _ - @",
                         name);
    if (!token->role)
        return error_set(err, "'%.80s' is not a role: choose user, admin, agent or scheduler",
                         json_text_at(body, "role"));
    if (*user && token->role != ROLE_USER)
        return error_set(err, "only a token of the user role stands for a user");
    if (json_at(body, "signing") && !json_is_boolean(json_at(body, "signing")))
        return error_set(err, "signing must be true or false");
    if (strlen(user) >= sizeof(token->user))
        return error_set(err, "the user's name is too long");
    text_copy(token->name, sizeof(token->name), name);
    if (token->role == ROLE_USER)
        text_copy(token->user, sizeof(token->user), *user ? user : name);
    return 0;
}

/* secret is NULL if the name was taken. */
static void answer_added(struct request *request, const struct token *token, const char *secret)
{
    if (!secret) {
        request_refuse(request, 409, "exists", "there is a token named %s already", token->name);
        return;
    }
    request_reply(request, 201, token_json(token));
    json_put_text(request->answer, *token->secret_id ? "secret_key" : "token", secret);
    log_line("added the %s %s %s", role_name(token->role),
             *token->secret_id ? "signing key" : "token", token->name);
}

static void add_signing_key(struct hub *hub, struct request *request, struct token *token)
{
    struct error err;
    struct hex secret;

    if (signing_create(hub, token, &secret, &err) < 0)
        request_refuse(request, 503, "store_failed", "%s", err.message);
    else if (store_add_token(hub->store, token, secret_hash(secret.text).text))
        answer_added(request, token, secret.text);
    else
        answer_added(request, token, NULL);
}

void api_add_token(struct hub *hub, struct request *request)
{
    json_t *body = json_loadb(buf_text(&request->body), request->body.length, 0, NULL);
    struct token token = { .created_s = request->now_ms / SECOND_MS };
    struct error err;

    if (read_token(body, &token, &err) < 0) {
        request_refuse(request, 400, "bad_request", "%s", err.message);
    } else if (json_is_true(json_at(body, "signing"))) {
        add_signing_key(hub, request, &token);
    } else {
        char *secret = auth_add_token(hub, &token);

        answer_added(request, &token, secret);
        free(secret);
    }
    json_decref(body);
}

void api_remove_token(struct hub *hub, struct request *request)
{
    if (!store_remove_token(hub->store, request->operand)) {
        request_refuse(request, 404, "not_found", "there is no token named %.128s",
                       request->operand);
        return;
    }
    request_reply(request, 200, json_object());
    json_put_text(request->answer, "removed", request->operand);
    log_line("removed the token %s", request->operand);
}
