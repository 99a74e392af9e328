/* What the decoders of all frames share. */
#ifndef TUI_DECODING_H
#define TUI_DECODING_H

#include "proto/reader.h"
#include "tui/model/process.h"

/* The stream that a frame came on. */
struct decoding {
    struct process *process;
    struct source *source;
    enum source_kind kind;
};

/* A decoder takes one kind of frame, and returns NULL or what is wrong with it. */
typedef const char *decoder(const struct decoding *in, const msgpack_object *frame);

/* Returns an allocated copy of a text field, or NULL. */
char *copy_text(const msgpack_object *map, const char *key);

/* These keep a text in the process. They give 0 or NULL for what is no text. */
uint32_t intern(struct process *process, const msgpack_object *object);
const char *intern_field(struct process *process, const msgpack_object *map, const char *key);

enum unit unit_in(const msgpack_object *map, enum unit otherwise);

/* These read an item of a list. One that is missing or of another type is nil, 0 or NULL, and a
 * flag is a number. */
const msgpack_object *item_at(const msgpack_object *list, size_t index);
uint64_t number_at(const msgpack_object *list, size_t index);
const char *text_at(struct process *process, const msgpack_object *list, size_t index);

#endif
