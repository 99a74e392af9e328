/* The few functions of V8's public API that the adapter calls, found by their mangled names. A
 * method takes its object as the first argument. */
#ifndef NODE_API_H
#define NODE_API_H

#include "agent/adapters/node/inside/memory.h"
#include "agent/adapters/node/objects/heap.h"

struct isolate;

/* This is the start of v8::JitCodeEvent. */
struct code_event {
    enum { CODE_ADDED } type;
    enum { BYTECODE, MACHINE_CODE, WASM_CODE } code_type;
    const void *start;
    size_t size;
    const void *script, *user_data, *wasm_source;
    const char *name; /* has no NUL */
    size_t name_length;
};

struct api {
    void (*set_flags)(int *count, char **words, bool removes_known_ones);
    struct isolate *(*current_isolate)(void);
    void (*before_each_call)(struct isolate *, void (*)(struct isolate *));
    void (*request_interrupt)(struct isolate *, void (*)(struct isolate *, void *), void *data);
    void (*set_code_handler)(struct isolate *, int lists_existing,
                             void (*)(const struct code_event *));
    void (*set_event_logger)(struct isolate *, void (*)(const char *name, int status));
    void (*set_histogram_maker)(struct isolate *, void *(*)(const char *name, int, int, size_t));
    void (*set_histogram_adder)(struct isolate *, void (*)(void *histogram, int sample));
};

/* Returns false if any function is missing. */
bool api_find(struct api *api);

/* Returns false if the layout is not known. */
bool api_open_heap(struct heap *heap, struct own_memory *memory);

#endif
