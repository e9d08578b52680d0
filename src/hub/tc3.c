/* The makers' clients disagree on what they sign, and a proxy changes it on the way. So a signature
 * is tried against each form that the request may have had when it left. */
#include "hub/tc3.h"

#include <ctype.h>
#include <gnutls/gnutls.h>
#include <inttypes.h>
#include <time.h>

#include "base/number.h"
#include "base/text.h"
#include "hub/auth.h"
#include "hub/signing.h"
#include "hub/site.h"

#define ALGORITHM "TC3-HMAC-SHA256"
#define TERMINATOR "tc3_request"
#define SKEW_MAX_S 300
#define BAD_SIGNATURE "AuthFailure.SignatureFailure"

/* What a request says of itself. */
struct claim {
    char *text; /* the Authorization header, cut into the next five */
    char *id, *date, *service, *signed_headers, *signature;
    const char *timestamp;
    struct token token;
    struct hex secret;
};

/* One way in which a request may have been signed. */
struct form {
    const char *host, *path;
    bool lowers_values; /* as the specification says, and the Node client does not */
};

/* Ends text at the first mark, and returns what follows that. NULL without one, or without text. */
static char *cut(char *text, const char *mark)
{
    char *found = text ? strstr(text, mark) : NULL;

    if (!found)
        return NULL;
    *found = '\0';
    return found + strlen(mark);
}

/* The Node client takes its service from the endpoint, slashes and all. */
static bool split_header(struct claim *claim)
{
    claim->id = cut(claim->text, ALGORITHM " Credential=");
    claim->date = cut(claim->id, "/");
    claim->service = cut(claim->date, "/");
    claim->signed_headers = cut(cut(claim->service, "/" TERMINATOR ","), "SignedHeaders=");
    claim->signature = cut(cut(claim->signed_headers, ","), "Signature=");
    return claim->signature && !*claim->text;
}

static bool read_header(struct request *request, struct claim *claim)
{
    const char *header = request_header(request, "Authorization");
    const char *token = request_header(request, "X-TC-Token");

    claim->text = xstrdup(header ? header : "");
    if (!split_header(claim)) {
        request_refuse(request, 401, BAD_SIGNATURE,
                       "%s: sign the request with " ALGORITHM
                       ", and a key from `sweat token add NAME --signing`",
                       header ? "the Authorization header is not understood"
                              : "there is no Authorization header");
        return false;
    }
    if (!name_is_valid(claim->id))
        request_refuse(request, 401, "AuthFailure.InvalidSecretId", "the SecretId is malformed");
    else if (token && *token)
        request_refuse(request, 401, "AuthFailure.TokenFailure",
                       "the hub has no temporary credentials: send no X-TC-Token");
    return !request->status;
}

static bool check_time(struct request *request, struct claim *claim)
{
    const int64_t now_s = request->now_ms / SECOND_MS;
    char date[16] = "";
    struct tm parts;
    int64_t time_s;

    claim->timestamp = request_header(request, "X-TC-Timestamp");
    if (!claim->timestamp)
        request_refuse(request, 400, "MissingParameter", "the header X-TC-Timestamp is missing");
    else if (!number_parse(claim->timestamp, 0, INT64_MAX, &time_s))
        request_refuse(request, 400, "InvalidParameter", "X-TC-Timestamp is not in Unix seconds");
    else if (imaxabs(time_s - now_s) > SKEW_MAX_S)
        request_refuse(request, 401, "AuthFailure.SignatureExpire",
                       "X-TC-Timestamp is %" PRId64 " and the hub's clock says %" PRId64
                       "; they may differ by %d s",
                       time_s, now_s, SKEW_MAX_S);
    else if (!strftime(date, sizeof(date), "%F", gmtime_r(&(time_t){ time_s }, &parts)) ||
             !text_equal(date, claim->date))
        request_refuse(request, 401, BAD_SIGNATURE,
                       "the credential's date must be that of X-TC-Timestamp in UTC, %s", date);
    return !request->status;
}

static bool find_key(struct hub *hub, struct request *request, struct claim *claim)
{
    struct error err;
    const int found = signing_find(hub, claim->id, &claim->token, &claim->secret, &err);

    if (found < 0)
        request_refuse(request, 500, "InternalError", "%s", err.message);
    else if (!found)
        request_refuse(request, 401, "AuthFailure.SecretIdNotFound",
                       "the hub does not know this SecretId: it is wrong, has been removed, or was "
                       "made with another signing.key; an admin makes a key with "
                       "`sweat token add NAME --signing`");
    return found > 0;
}

static bool read_claim(struct hub *hub, struct request *request, struct claim *claim)
{
    return read_header(request, claim) && check_time(request, claim) &&
           find_key(hub, request, claim);
}

static bool check_signed_headers(struct request *request, const struct strings *names)
{
    bool has_host = false;
    bool has_type = false;

    vec_each (name, names) {
        has_host |= text_equal(*name, "host");
        has_type |= text_equal(*name, "content-type");
        if (!request_header(request, *name))
            request_refuse(request, 401, BAD_SIGNATURE, "the signed header %.80s was not sent",
                           *name);
    }
    if (!has_host || !has_type)
        request_refuse(request, 401, BAD_SIGNATURE,
                       "SignedHeaders must have content-type and host");
    return !request->status;
}

static void put_header(struct buf *out, const char *name, const char *value, bool lowers)
{
    size_t length = strlen(value);

    while (length && isblank((unsigned char)value[length - 1]))
        length--;
    buf_printf(out, "%s:", name);
    for (size_t i = 0; i < length; i++)
        buf_putc(out, (char)(lowers ? tolower((unsigned char)value[i]) : value[i]));
    buf_putc(out, '\n');
}

static struct mac chain(struct mac key, const char *text)
{
    return secret_mac(key.bytes, MAC_BYTES, text, strlen(text));
}

static struct hex sign(const struct claim *claim, const char *canonical_request)
{
    char *first_key = xasprintf("TC3%s", claim->secret.text);
    char *text = xasprintf(ALGORITHM "\n%s\n%s/%s/" TERMINATOR "\n%s", claim->timestamp,
                           claim->date, claim->service, secret_hash(canonical_request).text);
    struct mac mac = secret_mac(first_key, strlen(first_key), claim->date, strlen(claim->date));

    mac = chain(chain(chain(mac, claim->service), TERMINATOR), text);
    free(first_key);
    free(text);
    return secret_hex(mac.bytes, MAC_BYTES);
}

static bool is_signed_as(const struct request *request, const struct claim *claim,
                         const struct strings *names, const struct hex *body_hash, struct form form)
{
    struct buf text = { 0 };
    struct hex expected;

    buf_printf(&text, "%s\n%s\n%s\n", request->method, form.path, request->query);
    vec_each (name, names)
        put_header(&text, *name,
                   text_equal(*name, "host") ? form.host : request_header(request, *name),
                   form.lowers_values);
    buf_printf(&text, "\n%s\n%s", claim->signed_headers, body_hash->text);
    expected = sign(claim, text.data);
    buf_free(&text);
    return strlen(claim->signature) == strlen(expected.text) &&
           gnutls_memcmp(claim->signature, expected.text, strlen(expected.text)) == 0;
}

/* The Node client sends the port and signs without it. */
static void add_host(struct strings *hosts, const char *host)
{
    char *colon;

    strings_add(hosts, host);
    strings_add(hosts, host);
    colon = strrchr(*vec_last(hosts), ':');
    if (colon && !strchr(colon, ']'))
        *colon = '\0';
}

static bool is_signed(const struct hub *hub, const struct request *request,
                      const struct claim *claim, const struct strings *names)
{
    const struct hex body_hash = secret_hash_bytes(buf_text(&request->body), request->body.length);
    char *public_host = site_host(hub->url);
    char *public_path = xasprintf("%s/", site_prefix(hub->url));
    const char *const paths[] = { "/", public_path };
    struct strings hosts = { 0 };
    bool is_good = false;

    add_host(&hosts, request_header(request, "Host"));
    add_host(&hosts, public_host);
    vec_each (host, &hosts) {
        for (size_t i = 0; i < 2 * COUNT_OF(paths); i++)
            is_good |= is_signed_as(request, claim, names, &body_hash,
                                    (struct form){ *host, paths[i / 2], i % 2 });
    }
    strings_free(&hosts);
    free(public_host);
    free(public_path);
    return is_good;
}

bool tc3_admit(struct hub *hub, struct request *request)
{
    struct claim claim = { 0 };
    const bool is_good = read_claim(hub, request, &claim);

    free(claim.text);
    return is_good;
}

bool tc3_identify(struct hub *hub, struct request *request)
{
    struct claim claim = { 0 };
    struct strings names = { 0 };

    if (!read_claim(hub, request, &claim))
        goto out;
    strings_split(&names, claim.signed_headers, ";");
    if (!check_signed_headers(request, &names))
        goto out;
    if (is_signed(hub, request, &claim, &names))
        request->caller = auth_caller_of(&claim.token);
    else
        request_refuse(request, 401, BAD_SIGNATURE,
                       "the signature does not match: check the SecretKey, and behind a proxy, "
                       "that the endpoint is the hub's url under [web]");
out:
    strings_free(&names);
    free(claim.text);
    return !request->status;
}
