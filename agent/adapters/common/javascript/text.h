/* Reads the strings of a JavaScript engine, which are Latin-1 or UTF-16. */
#ifndef JAVASCRIPT_TEXT_H
#define JAVASCRIPT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A string of an engine, which is read a piece at a time. Without `read` there is none. */
struct js_text {
    bool (*read)(const void *engine, uint64_t string, uint32_t start, uint16_t *units,
                 uint32_t count);
    const void *engine;
    uint64_t string;
    uint32_t length;
};

/* Turns the Latin-1 that was read into the start of `units` into UTF-16. */
void js_widen(uint16_t *units, size_t count);

/* Passes the characters from `start` up to `end` to `take` in UTF-8, a piece at a time. Returns
 * false if the text is shorter or cannot be read. */
bool js_stream_text(struct js_text text, uint32_t start, uint32_t end,
                    void (*take)(void *data, const uint8_t *bytes, size_t size), void *data);

/* Writes the whole characters that fit, in UTF-8. Gives "" and false if it cannot read them. */
bool js_write_text(struct js_text text, char *bytes, size_t size);

#endif
