/* WTF::PrintStream, through which JavaScriptCore prints everything, as C sees it. */
#ifndef JITTOP_JAVASCRIPTCORE_STREAM_H
#define JITTOP_JAVASCRIPTCORE_STREAM_H

#include <stdarg.h>

struct stream {
    const struct stream_methods *methods;
};

/* A message is printed value by value, to the stream that `begin` returns, up to `end`. */
struct stream_methods {
    void (*destroy)(struct stream *stream);
    void (*destroy_and_free)(struct stream *stream);
    void (*print)(struct stream *stream, const char *format, va_list arguments);
    void (*flush)(struct stream *stream);
    struct stream *(*begin)(struct stream *stream);
    void (*end)(struct stream *stream);
};

static inline void stream_do_nothing(struct stream *stream)
{
    (void)stream;
}

static inline struct stream *stream_itself(struct stream *stream)
{
    return stream;
}

#endif
