/* Keeps one record of each script and function that was met, which outlives V8's own objects.
 *
 * Making a record reads the heap, and looking up a place reads a source map. One thread may look
 * up places while another makes records, so that a program never waits for a file. */
#ifndef NODE_CATALOG_H
#define NODE_CATALOG_H

#include "agent/adapters/node/objects/heap.h"
#include "agent/adapters/node/source/script.h"

/* Two isolates that run the same file have different records. */
struct js_function {
    struct script *script;
    const struct js_function *maker; /* the one that called eval or new Function for it, or NULL */

    /* The reader keeps here what the profile last knew it as. */
    struct {
        const struct function *function;
        const char *file;
        uint64_t era;
    } known;

    int32_t start; /* its offset in the script */
    char name[];   /* may be empty */
};

/* Each step down a tree misses the processor's cache, so records are spread over many trees. */
enum { TREES = 1021 };

struct catalog {
    const struct heap *heap;
    void *scripts[TREES], *functions[TREES]; /* of tsearch */
    size_t bytes, limit;                     /* of memory */

    /* Whose heap is being read, if that is known, or 0. Otherwise a script's address tells one
     * isolate from another, and a script that the collector has moved gets a second record. */
    uint64_t isolate;
};

enum { LABEL_SIZE = 256 };

/* Returns the record of a SharedFunctionInfo. It returns NULL if that is a builtin or cannot be
 * read, and for a new function once the catalog is full. */
const struct js_function *v8_catalog_function(struct catalog *catalog, uint64_t function);

/* Returns the record of a Script, or NULL for a new one once the catalog is full. */
struct script *v8_catalog_script(struct catalog *catalog, uint64_t object);

/* Gives the Script of a SharedFunctionInfo. */
uint64_t v8_script_of(const struct heap *heap, uint64_t function);

bool v8_catalog_is_full(const struct catalog *catalog);

/* Frees every record, and leaves the catalog fit for use. */
void v8_catalog_clear(struct catalog *catalog);

/* The text for the label `function` in every table. One that has no name is named by its place. */
const char *v8_function_label(const struct js_function *function, struct map_loader *loader,
                              char label[LABEL_SIZE]);

/* The place of an offset in the function's script, or with -1 of the function's start. */
struct place v8_function_place(const struct js_function *function, struct map_loader *loader,
                               int32_t offset);

#endif
