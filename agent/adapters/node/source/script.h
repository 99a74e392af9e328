/* Turns an offset in a script into a file and a line, those of the original if it has a map. */
#ifndef NODE_SCRIPT_H
#define NODE_SCRIPT_H

#include "agent/adapters/common/javascript/names.h"
#include "agent/adapters/node/source/source_map.h"

/* How source maps are read, and how much memory they may still take. */
struct map_loader {
    int (*open_file)(void *data, const char *path); /* opens only a regular file, or gives -1 */
    void *data;
    size_t room;
    char failure[512]; /* a note on the last map that could not be used, or "" */
};

struct script {
    char *file; /* NULL for code from eval or new Function */
    struct lines lines;
    struct js_methods methods;
    char *map_url;   /* of a map in a file, until that has been looked for */
    uint64_t digest; /* of the text, if there is such a map */
    bool has_bad_map;
    struct source_map map;
};

/* `name` is as V8 has it: a path, a URL or nothing. */
void v8_script_init(struct script *script, const char *name);
void v8_script_free(struct script *script);

/* Returns false when out of memory. */
bool v8_script_add_line(struct script *script, uint32_t offset);

/* Only ASCII counts, so that V8's UTF-16 and a file's UTF-8 have the same digest. */
static inline uint64_t v8_script_digest(uint64_t digest, unsigned character)
{
    return character < 0x80 ? digest * 33 + character : digest;
}

/* Takes the URL of the script's map, once its lines are known. A map within the URL is read at
 * once, if it fits in `room` bytes, and one in a file when the first place is asked for. */
void v8_script_set_map(struct script *script, struct text_stream *url, size_t room);

/* The file is valid for as long as the script is. */
struct place v8_script_place(struct script *script, struct map_loader *loader, uint32_t offset);

#endif
