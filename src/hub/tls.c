#include "hub/tls.h"

#include <fcntl.h>
#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/x509.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#define PEM_MAX_BYTES ((size_t)1 << 20)
#define LIFETIME_S ((time_t)20 * 365 * 86400)

/* Runs a GnuTLS call unless an earlier one has failed. */
#define THEN(status, call) ((status) = (status) < 0 ? (status) : (call))

static gnutls_datum_t datum_of(const struct buf *text)
{
    return (gnutls_datum_t){ (unsigned char *)text->data, (unsigned)text->length };
}

static int describe_self(gnutls_x509_crt_t certificate, gnutls_x509_privkey_t key)
{
    const time_t now = clock_now_ms() / SECOND_MS;
    /* Positive and of full length, whichever byte comes first. */
    const uint64_t serial =
        (number_random() & UINT64_C(0x7fffffffffffff7f)) | UINT64_C(0x0100000000000001);
    char host[256] = "";
    const char *const names[] = { host, "localhost" };
    int status = gnutls_x509_crt_set_version(certificate, 3);

    gethostname(host, sizeof(host) - 1);
    THEN(status, gnutls_x509_crt_set_serial(certificate, &serial, sizeof(serial)));
    THEN(status, gnutls_x509_crt_set_activation_time(certificate, now - 86400));
    THEN(status, gnutls_x509_crt_set_expiration_time(certificate, now + LIFETIME_S));
    THEN(status, gnutls_x509_crt_set_dn(certificate, "CN=sweat-hub", NULL));
    THEN(status, gnutls_x509_crt_set_key(certificate, key));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        THEN(status, gnutls_x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, names[i],
                                                          strlen(names[i]), GNUTLS_FSAN_APPEND));
    return status;
}

static int make_pair(const char *key_path, const char *certificate_path, struct error *err)
{
    gnutls_x509_privkey_t key = NULL;
    gnutls_x509_crt_t certificate = NULL;
    gnutls_datum_t key_text = { 0 };
    gnutls_datum_t certificate_text = { 0 };
    int status = gnutls_x509_privkey_init(&key);

    THEN(status, gnutls_x509_privkey_generate(key, GNUTLS_PK_ECDSA,
                                              GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));
    THEN(status, gnutls_x509_crt_init(&certificate));
    THEN(status, describe_self(certificate, key));
    THEN(status, gnutls_x509_crt_sign2(certificate, certificate, key, GNUTLS_DIG_SHA256, 0));
    THEN(status, gnutls_x509_privkey_export2(key, GNUTLS_X509_FMT_PEM, &key_text));
    THEN(status, gnutls_x509_crt_export2(certificate, GNUTLS_X509_FMT_PEM, &certificate_text));
    if (status < 0)
        error_format(err, "cannot make a TLS key: %s", gnutls_strerror(status));
    /* The key goes last: it is what the next start looks for. */
    THEN(status,
         file_write_private(certificate_path, certificate_text.data, certificate_text.size, err));
    THEN(status, file_write_private(key_path, key_text.data, key_text.size, err));
    gnutls_free(key_text.data);
    gnutls_free(certificate_text.data);
    gnutls_x509_crt_deinit(certificate);
    gnutls_x509_privkey_deinit(key);
    return status < 0 ? -1 : 0;
}

/* Returns a GnuTLS status. */
static int check_and_fingerprint(struct tls *tls)
{
    const gnutls_datum_t key = datum_of(&tls->key);
    const gnutls_datum_t certificate = datum_of(&tls->certificate);
    gnutls_certificate_credentials_t pair = NULL;
    gnutls_pubkey_t public_key = NULL;
    gnutls_datum_t leaf = { 0 };
    gnutls_datum_t encoded = { 0 };
    gnutls_datum_t digits = { 0 };
    unsigned char hash[32];
    int status = gnutls_certificate_allocate_credentials(&pair);

    THEN(status,
         gnutls_certificate_set_x509_key_mem(pair, &certificate, &key, GNUTLS_X509_FMT_PEM));
    THEN(status, gnutls_certificate_get_crt_raw(pair, 0, 0, &leaf));
    THEN(status, gnutls_pubkey_init(&public_key));
    THEN(status, gnutls_pubkey_import_x509_raw(public_key, &leaf, GNUTLS_X509_FMT_DER, 0));
    THEN(status, gnutls_pubkey_export2(public_key, GNUTLS_X509_FMT_DER, &encoded));
    THEN(status, gnutls_hash_fast(GNUTLS_DIG_SHA256, encoded.data, encoded.size, hash));
    THEN(status, gnutls_base64_encode2(&(gnutls_datum_t){ hash, sizeof(hash) }, &digits));
    if (status >= 0)
        tls->fingerprint = xasprintf("sha256//%.*s", (int)digits.size, (const char *)digits.data);
    THEN(status, gnutls_hash_fast(GNUTLS_DIG_SHA256, leaf.data, leaf.size, hash));
    if (status >= 0)
        tls->certificate_hash = secret_hex(hash, sizeof(hash));
    gnutls_free(digits.data);
    gnutls_free(encoded.data);
    gnutls_pubkey_deinit(public_key);
    if (pair)
        gnutls_certificate_free_credentials(pair);
    return status;
}

int tls_load(struct tls *tls, const struct hub_settings *settings, struct error *err)
{
    const bool given = *settings->tls_key;
    char *key_path = given ? xstrdup(settings->tls_key) : xasprintf("%s/tls.key", settings->data);
    char *certificate_path =
        given ? xstrdup(settings->tls_cert) : xasprintf("%s/tls.crt", settings->data);
    int result = 0;

    if (given != (*settings->tls_cert != '\0'))
        result = error_set(err, "[hub] tls_cert and tls_key must be set together");
    else if (!given && access(key_path, F_OK) < 0)
        result = make_pair(key_path, certificate_path, err);
    THEN(result, file_read(AT_FDCWD, key_path, PEM_MAX_BYTES, &tls->key, err));
    THEN(result, file_read(AT_FDCWD, certificate_path, PEM_MAX_BYTES, &tls->certificate, err));
    if (result == 0) {
        const int status = check_and_fingerprint(tls);

        if (status < 0)
            result = error_set(err, "cannot use %s with %s: %s", certificate_path, key_path,
                               gnutls_strerror(status));
    }
    free(key_path);
    free(certificate_path);
    return result;
}

void tls_free(struct tls *tls)
{
    buf_free(&tls->key);
    buf_free(&tls->certificate);
    free(tls->fingerprint);
}
