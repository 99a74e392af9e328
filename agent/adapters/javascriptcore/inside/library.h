/* The JavaScriptCore library in this process: the functions that we call, and facts about it. */
#ifndef JITTOP_JAVASCRIPTCORE_LIBRARY_H
#define JITTOP_JAVASCRIPTCORE_LIBRARY_H

#include "stream.h"

#include <stdbool.h>
#include <stddef.h>

/* std::optional<PrintStream *> */
struct optional_stream {
    struct stream *stream;
    bool present;
};

/* Most of these are private to WebKit, and any may be NULL. A C++ reference is a pointer here. */
struct library {
    void *initialize;
    void *config; /* g_config, which holds the options */

    unsigned (*major_version)(void);
    unsigned (*minor_version)(void);
    unsigned (*micro_version)(void);

    void (*stream_create)(struct stream *stream);
    void (*stream_flush)(void), (*stream_begin)(void), (*stream_end)(void);
    struct stream_table plain_stream; /* the virtual functions of a PrintStream */
    size_t begin_slot;                /* or 0 if they are not as we know them */

    void (*dump_sizes)(struct optional_stream out);

    int (*get_option)(const char *name, int *value);
    int (*set_option)(const char *name, int value);
    struct stream *(*get_log)(void);
    void (*set_log)(struct stream **owner);

    void *(*vm_for_frame)(void *frame);
    void (*database_create)(void *database, void *vm);
    void (*database_log)(void *database, void *code_block, const char *summary, void *detail);
    bool (*database_save)(void *database, const char *path);
    void (*database_destroy)(void *database);
};

enum feature { FEATURE_VERSION, FEATURE_STREAMS, FEATURE_SIZES, FEATURE_EXITS, FEATURE_OPCODES };

/* Looks up everything in the library that defines `initialize`, and keeps that loaded. */
void library_open(struct library *library, void *initialize);

/* The name of a function that the feature needs and the library lacks, or NULL. */
const char *library_lacks(const struct library *library, enum feature feature);

/* These need a `begin_slot`. The first gives the table for a stream of ours, which is never freed.
 */
struct stream_table library_stream_table(const struct library *library,
                                         const struct stream_methods *methods);
struct stream_methods library_stream_methods(const struct library *library,
                                             const struct stream *stream);

bool library_has_address(const struct library *library, const void *address);
bool library_has_text(const struct library *library, const char *text);

/* Whether any loaded object leaves it to the dynamic linker to find this symbol. */
bool symbol_is_imported(const char *name);

#endif
