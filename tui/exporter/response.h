/* The answers of the HTTP server. */
#ifndef TUI_RESPONSE_H
#define TUI_RESPONSE_H

#include <microhttpd.h>

/* Both take over the body. */
enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, char *text);
enum MHD_Result respond_with_bytes(struct MHD_Connection *connection, char *bytes, size_t size);

#endif
