#include "base/text.h"
#include "hub/api.h"
#include "hub/auth.h"

static json_t *token_json(const struct token *token)
{
    json_t *item = json_object();

    json_put_text(item, "name", token->name);
    json_put_text(item, "role", role_name(token->role));
    json_put_text(item, "user", token->user);
    json_put_int(item, "created", token->created_s);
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
    if (strlen(user) >= sizeof(token->user))
        return error_set(err, "the user's name is too long");
    text_copy(token->name, sizeof(token->name), name);
    if (token->role == ROLE_USER)
        text_copy(token->user, sizeof(token->user), *user ? user : name);
    return 0;
}

void api_add_token(struct hub *hub, struct request *request)
{
    json_t *body = json_loadb(buf_text(&request->body), request->body.length, 0, NULL);
    struct token token = { .created_s = request->now_ms / SECOND_MS };
    struct error err;
    const int result = read_token(body, &token, &err);
    char *secret = result == 0 ? auth_add_token(hub, &token) : NULL;

    if (result < 0) {
        request_refuse(request, 400, "bad_request", "%s", err.message);
    } else if (!secret) {
        request_refuse(request, 409, "exists", "there is a token named %s already", token.name);
    } else {
        request_reply(request, 201, token_json(&token));
        json_put_text(request->answer, "token", secret);
        log_line("added the %s token %s", role_name(token.role), token.name);
    }
    json_decref(body);
    free(secret);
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
