/* A stream that stands in for JavaScriptCore's log. It takes the messages of the options logJIT
 * and printEachOSRExit, and passes on every other. */
#ifndef JITTOP_JAVASCRIPTCORE_LOG_H
#define JITTOP_JAVASCRIPTCORE_LOG_H

#include "parse.h"
#include "stream.h"

/* How the two kinds of message begin, and how the first one's heading ends. */
#define CODE_MESSAGE "Generated JIT code for "
#define CODE_RANGE_FORMAT ": [%p, %p) %zu bytes%s\n"
#define EXIT_MESSAGE "Speculation failure in "
#define EXIT_ID_PREFIX " @ exit #"

/* Called on the thread that logged, from several at once. */
struct log_listener {
    void (*code_made)(void *data, size_t message_size);
    void (*compiled)(void *data, const struct compilation *compilation);
    /* Comes before a site's first exit. `site` is NULL if its description is unreadable. */
    void (*site_made)(void *data, const struct exit *exit, const struct site *site);
    void (*exited)(void *data, const struct exit *exit);
    void *data;
};

struct log {
    struct stream stream;
    struct stream *original;
    struct stream_methods methods;          /* the original's */
    bool user_wants_code, user_wants_exits; /* The user turned that option on, and gets its text. */
    struct log_listener listener;
};

extern const struct stream_methods log_methods;

#endif
