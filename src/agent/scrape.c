#include "agent/scrape.h"

#include "base/text.h"
#include "model/exposition.h"

static void answer(const struct buf *request, struct buf *out, const char *status, const char *body)
{
    const char *method = buf_text(request);

    buf_printf(out,
               "HTTP/1.1 %s\r\nContent-Type: " EXPOSITION_TYPE "\r\nContent-Length: %zu\r\n"
               "Allow: GET, HEAD\r\nConnection: close\r\n\r\n",
               status, strlen(body));
    if (!text_skip(&method, "HEAD "))
        buf_puts(out, body);
}

void scrape_answer(const struct buf *request, scrape_page_fn *page, void *context, struct buf *out)
{
    const char *at = buf_text(request);

    if (*at < 'A' || *at > 'Z')
        answer(request, out, "400 Bad Request", "this port speaks plain HTTP\n");
    else if (request->length > SCRAPE_REQUEST_MAX_BYTES)
        answer(request, out, "431 Request Header Fields Too Large", "the request is over 8 KiB\n");
    else if (!memmem(at, request->length, "\n\r\n", 3) && !memmem(at, request->length, "\n\n", 2))
        return;
    else if (!text_skip(&at, "GET ") && !text_skip(&at, "HEAD "))
        answer(request, out, "405 Method Not Allowed", "sweat-agent takes only GET and HEAD\n");
    else if (!text_skip(&at, "/metrics ") && !text_skip(&at, "/metrics?"))
        answer(request, out, "404 Not Found", "sweat-agent serves only /metrics\n");
    else
        answer(request, out, "200 OK", buf_text(page(context)));
}
