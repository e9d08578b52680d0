#include "hub/signing.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"

/* As Tencent's own ids start. */
#define ID_PREFIX "AKID"
#define ROOT_MIN_BYTES 32
#define ROOT_MAX_BYTES 4096

static char *root_path(const struct hub *hub)
{
    return xasprintf("%s/signing.key", hub->settings->hub.data);
}

/* Returns 1, or 0 if there is no such file. */
static int derive(const char *path, const char *id, struct hex *secret, struct error *err)
{
    struct buf root = { 0 };
    int result = 1;

    if (file_read(AT_FDCWD, path, ROOT_MAX_BYTES, &root, err) < 0)
        result = errno == ENOENT ? 0 : -1;
    else if (root.length < ROOT_MIN_BYTES)
        result =
            error_set(err, "%s is cut short; restore it, or delete it and make new keys", path);
    else
        *secret = secret_hex(secret_mac(root.data, root.length, id, strlen(id)).bytes, MAC_BYTES);
    buf_free(&root);
    return result;
}

static int make_root(const char *path, struct error *err)
{
    char *root = secret_create("");
    const int result = file_write_private(path, root, strlen(root), err);

    free(root);
    return result;
}

int signing_create(const struct hub *hub, struct token *token, struct hex *secret,
                   struct error *err)
{
    char *path = root_path(hub);
    char *id = secret_create(ID_PREFIX);
    int result = derive(path, id, secret, err);

    if (result == 0 && make_root(path, err) == 0)
        result = derive(path, id, secret, err);
    text_copy(token->secret_id, sizeof(token->secret_id), id);
    free(id);
    free(path);
    return result > 0 ? 0 : -1;
}

int signing_find(struct hub *hub, const char *id, struct token *token, struct hex *secret,
                 struct error *err)
{
    char *path = root_path(hub);
    const int result = derive(path, id, secret, err);

    free(path);
    if (result <= 0)
        return result;
    return store_find_token(hub->store, secret_hash(secret->text).text, token) &&
           text_equal(token->secret_id, id);
}
