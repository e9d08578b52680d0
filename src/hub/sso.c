#include "hub/sso.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/net.h"
#include "base/text.h"

#define SECRET_HEADER "Sweat-Proxy-Secret"
#define SECRET_MIN_BYTES 32
#define SECRET_MAX_BYTES 1024

static int load_proxies(struct sso *sso, const char *list, struct error *err)
{
    struct strings given = { 0 };
    int result = 0;

    strings_split(&given, list, ", ");
    vec_each (item, &given) {
        struct net_text address;

        if (net_parse_address(*item, &address))
            strings_add(&sso->proxies, address.text);
        else
            result = error_set(err, "[web] sso_proxies: '%s' is not an IP address", *item);
    }
    strings_free(&given);
    return result;
}

static int load_secret(struct sso *sso, const char *path, struct error *err)
{
    struct buf text = { 0 };
    struct stat file;
    int result = file_read(AT_FDCWD, path, SECRET_MAX_BYTES, &text, err);
    const size_t length = strcspn(buf_text(&text), " \t\r\n");
    const char *rest = buf_text(&text) + length;

    if (result == 0 && stat(path, &file) == 0 && (file.st_mode & (S_IROTH | S_IWOTH)))
        result = error_set(err, "%s is open to every user; run chmod o= on it", path);
    if (result == 0 && (length < SECRET_MIN_BYTES || rest[strspn(rest, " \t\r\n")]))
        result = error_set(err,
                           "%s must hold one word of at least %d characters, such as "
                           "`openssl rand -hex 32` prints",
                           path, SECRET_MIN_BYTES);
    if (result == 0) {
        text.data[length] = '\0';
        sso->secret_hash = secret_hash(text.data);
    }
    buf_free(&text);
    return result < 0 ? error_wrap(err, "[web] sso_secret_file") : 0;
}

int sso_load(struct sso *sso, const struct web_settings *settings, struct error *err)
{
    sso->header = settings->sso_header;
    if (!*settings->sso_proxies != !*settings->sso_secret_file)
        return error_set(err, "[web] sso_proxies and sso_secret_file must be set together");
    if (!name_is_valid(sso->header))
        return error_set(err, "[web] sso_header: '%s' is not a header's name", sso->header);
    if (!*settings->sso_proxies)
        return 0;
    if (load_proxies(sso, settings->sso_proxies, err) < 0)
        return -1;
    return load_secret(sso, settings->sso_secret_file, err);
}

void sso_free(struct sso *sso)
{
    strings_free(&sso->proxies);
}

static int check_claim(const struct sso *sso, const struct request *request, const char *user,
                       struct error *err)
{
    const char *secret = request_header(request, SECRET_HEADER);
    const struct net_text peer = net_address_text(request->peer);
    bool is_proxy = false;

    vec_each (proxy, &sso->proxies)
        is_proxy = is_proxy || text_equal(*proxy, peer.text);
    if (!is_proxy)
        return error_set(err, "%s is not among the hub's sso_proxies", peer.text);
    /* Hashes are compared, so the time that it takes says nothing of the secret. */
    if (!secret || !text_equal(secret_hash(secret).text, sso->secret_hash.text))
        return error_set(err, "the proxy's " SECRET_HEADER " is %s", secret ? "wrong" : "missing");
    vec_each (header, &request->headers) {
        if (!strcasecmp(header->name, sso->header) && header->value != user)
            return error_set(err, "%s came twice: the proxy must replace the browser's",
                             sso->header);
    }
    if (!user || !*user)
        return error_set(err, "the proxy names no user in %s", sso->header);
    if (!name_is_valid(user))
        return error_set(err, "'%.80s' is not a user's name", user);
    return 0;
}

const char *sso_user(const struct sso *sso, const struct request *request, struct error *err)
{
    const char *user = request_header(request, sso->header);

    if (!sso->proxies.count || (!user && !request_header(request, SECRET_HEADER)))
        return NULL;
    return check_claim(sso, request, user, err) == 0 ? user : NULL;
}
