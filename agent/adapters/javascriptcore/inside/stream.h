/* WTF::PrintStream, through which JavaScriptCore prints everything, as C sees it. */
#ifndef JITTOP_JAVASCRIPTCORE_STREAM_H
#define JITTOP_JAVASCRIPTCORE_STREAM_H

#include <stdarg.h>

/* A release may add virtual functions among those that we know, so the library tells their slots.
 */
enum { STREAM_SLOTS = 16 };

struct stream_table {
    void (*slots[STREAM_SLOTS])(void);
};

struct stream {
    const struct stream_table *table;
};

/* A message is printed value by value, to the stream that `begin` returns, up to `end`. */
struct stream_methods {
    void (*print)(struct stream *stream, const char *format, va_list arguments);
    void (*flush)(struct stream *stream);
    struct stream *(*begin)(struct stream *stream);
    void (*end)(struct stream *stream);
};

/* Two destructors come first. The library checks that `flush` is where it has always been. */
enum { PRINT_SLOT = 2, FLUSH_SLOT = 3 };

static inline void stream_print(struct stream *stream, const char *format, va_list arguments)
{
    ((void (*)(struct stream *, const char *, va_list))stream->table->slots[PRINT_SLOT])(
        stream, format, arguments);
}

static inline void stream_do_nothing(struct stream *stream)
{
    (void)stream;
}

static inline struct stream *stream_itself(struct stream *stream)
{
    return stream;
}

#endif
