/* Shared by the files of this folder, and their tests. */
#pragma once

#include <curl/curl.h>

#include "notify/notify.h"

/* One exchange with a server. */
struct transfer {
    CURL *curl;
    int stop_flag;
    int64_t deadline_ms; /* by the steady clock */
    char detail[CURL_ERROR_SIZE];
    char reply[256];    /* how an HTTP reply's body starts, or an SMTP server's last refusal */
    size_t reply_bytes; /* of all that it has said */
};

/* ca_file may be empty. */
void transfer_open(struct transfer *transfer, const struct attempt *attempt, const char *url,
                   const char *ca_file);
void transfer_close(struct transfer *transfer);

/* Describes a failure in the attempt. */
CURLcode transfer_run(struct transfer *transfer, struct attempt *attempt);

/* Counts what a server says. False once it is too much. */
bool transfer_admit(struct transfer *transfer, size_t length);

/* An empty path passes. */
int transfer_check_ca_file(const char *path, struct error *err);

int web_check_url(const char *url, struct error *err);
int web_check_settings(const struct alert_settings *settings, struct error *err);

/* Takes over body. */
void web_post(struct attempt *attempt, const char *url, json_t *body);

/* The caller owns what these return. */
json_t *slack_body(const json_t *message);
json_t *alertmanager_body(const struct delivery *delivery, int64_t now_ms, int64_t resend_ms);
char *alertmanager_url(const char *address);

int mail_check_settings(const struct mail_settings *settings, struct error *err);
void mail_send(struct attempt *attempt, const char *address);

/* The whole mail, in ASCII, with short lines that end in CRLF. The addresses are valid. */
void mail_text(struct buf *out, const struct delivery *delivery, const char *from,
               const struct strings *to);

/* Whether it is NAME@DOMAIN, and safe in a header and in a command to a server. */
bool address_is_valid(const char *text);
bool address_is_domain(const char *text);

/* Appends the addresses of the owner of the letter's jobs, or fails and says why in the attempt. */
int address_find_owner(struct attempt *attempt, struct strings *addresses);

/* A message for people to read, as paragraphs with no control characters but line ends. In an
 * alert's, only the labels and lines that are ours start a line. */
void passages_write(const json_t *message, struct strings *passages);

/* The summary, on one line, after the severity of what fires. The caller frees it. */
char *passages_title(const json_t *message);

/* Shortens UTF-8 to at most that many bytes, with "..." at its end if it had more. */
void passages_cut(struct buf *text, size_t most_bytes);
