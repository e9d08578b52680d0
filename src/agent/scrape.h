/* Answers a request to the agent's port. Only its first line is looked at. */
#pragma once

#include "base/buf.h"

#define SCRAPE_REQUEST_MAX_BYTES 8192

/* The page is borrowed until the next call. */
typedef const struct buf *scrape_page_fn(void *context);

/* Appends the whole answer to out, or nothing while more of the request is to come. */
void scrape_answer(const struct buf *request, scrape_page_fn *page, void *context, struct buf *out);
