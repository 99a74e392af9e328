#include "tui/exporter/response.h"

#include "tui/base/program.h"

#include <string.h>

static enum MHD_Result queue(struct MHD_Connection *connection, unsigned status, const char *type,
                             char *body, size_t size)
{
    struct MHD_Response *response =
        must(MHD_create_response_from_buffer(size, body, MHD_RESPMEM_MUST_FREE));
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, char *text)
{
    return queue(connection, status, "text/plain; version=0.0.4; charset=utf-8", text,
                 strlen(text));
}

enum MHD_Result respond_with_bytes(struct MHD_Connection *connection, char *bytes, size_t size)
{
    return queue(connection, MHD_HTTP_OK, "application/octet-stream", bytes, size);
}
