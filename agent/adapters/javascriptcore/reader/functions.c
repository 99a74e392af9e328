#include "functions.h"

#include "../objects/lines.h"
#include "../objects/name.h"
#include "../objects/text.h"

#include <sha1.h>
#include <stdio.h>

enum { MOST_FUNCTIONS = 16384, MOST_LINES = 65536, MOST_TEXT = TEXTS_LIMIT / 4 };
enum { LABEL_ROOM = NAME_SIZE };

/* A longer source is a bundle or its wrapper, whose hash would cost more than all the samples. */
enum { MOST_SOURCE = 512 * 1024 };

void jsc_functions_open(struct jsc_functions *functions, const struct jsc_memory *memory,
                        struct target *target)
{
    *functions = (struct jsc_functions){.memory = memory,
                                        .by_block = ADDRESS_MAP(struct jsc_known_function),
                                        .lines = ADDRESS_MAP(uint64_t)};
    snprintf(functions->folder, sizeof functions->folder, "%s", target_working_folder(target));
}

void jsc_functions_clear(struct jsc_functions *functions)
{
    address_map_clear(&functions->by_block);
    address_map_clear(&functions->lines);
    texts_clear(&functions->texts);
}

void jsc_functions_trim(struct jsc_functions *functions)
{
    if (functions->by_block.count > MOST_FUNCTIONS || functions->texts.bytes > MOST_TEXT)
        jsc_functions_clear(functions);
    if (functions->lines.count > MOST_LINES)
        address_map_clear(&functions->lines);
}

static void add_to_digest(void *digest, const uint8_t *bytes, size_t size)
{
    SHA1Update(digest, bytes, size);
}

/* The VM works a hash out only to print it. It is the start of the SHA-1 of the function's source,
 * with the lowest bit flipped for a constructor. Returns 0 if the source is too long or
 * cannot be read. */
static uint32_t hash_of(const struct jsc_memory *memory, const struct jsc_function *function)
{
    if (function->block.hash)
        return function->block.hash;
    uint32_t start = jsc_u32(memory, function->block.executable + EXECUTABLE_START);
    uint32_t end = jsc_u32(memory, function->block.executable + EXECUTABLE_END);
    SHA1_CTX context;
    SHA1Init(&context);
    if (end - start > MOST_SOURCE ||
        !jsc_text_stream(memory, jsc_u64(memory, function->provider + PROVIDER_TEXT), start, end,
                         add_to_digest, &context))
        return 0;

    uint8_t digest[SHA1_DIGEST_LENGTH];
    uint32_t hash;
    SHA1Final(digest, &context);
    memcpy(&hash, digest, sizeof hash);
    return hash ^ function->is_constructor;
}

static void append_hash(char label[LABEL_ROOM], uint32_t hash)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    char text[HASH_LENGTH + 1] = "";
    for (size_t i = HASH_LENGTH; i-- > 0; hash /= sizeof digits - 1)
        text[i] = digits[hash % (sizeof digits - 1)];
    size_t length = strlen(label);
    snprintf(label + length, LABEL_ROOM - length, "#%s", text);
}

static bool learn(struct jsc_functions *functions, const struct jsc_block *block,
                  struct jsc_known_function *known)
{
    const struct jsc_memory *memory = functions->memory;
    char label[LABEL_ROOM], file[PATH_MAX];
    if (!jsc_function_read(memory, block, &known->function) ||
        !jsc_function_name(memory, &known->function, label, sizeof label))
        return false;
    if (!known->function.is_builtin) {
        uint32_t hash = hash_of(memory, &known->function);
        if (hash)
            append_hash(label, hash);
        if (jsc_function_file(memory, &known->function, functions->folder, file, sizeof file))
            known->file = texts_intern(&functions->texts, file);
    }
    known->label = texts_intern(&functions->texts, label);
    known->serial = ++functions->serials;
    return known->label;
}

static bool is_same_block(const struct jsc_block *a, const struct jsc_block *b)
{
    return a->created == b->created && a->executable == b->executable && a->unlinked == b->unlinked;
}

struct jsc_known_function *jsc_functions_find(struct jsc_functions *functions, uint64_t baseline,
                                              uint64_t time)
{
    struct jsc_block block;
    if (!jsc_block_read(functions->memory, baseline, &block) || block.baseline != baseline ||
        !jsc_block_existed(&block, time))
        return NULL;
    struct jsc_known_function *known = address_map_find(&functions->by_block, baseline);
    if (!known || !is_same_block(&known->function.block, &block)) {
        struct jsc_known_function fresh = {0};
        if (!learn(functions, &block, &fresh))
            return NULL;
        known = address_map_add(&functions->by_block, baseline);
        *known = fresh;
    }
    known->function.block = block; /* Its flags and its count of discards change. */
    return known;
}

uint64_t jsc_functions_line(struct jsc_functions *functions, const struct jsc_known_function *known,
                            uint64_t bytecode)
{
    if (bytecode >= known->function.bytecode_size)
        return known->function.first_line;
    uint64_t *line = address_map_add(&functions->lines, (uint64_t)known->serial << 32 | bytecode);
    if (!*line)
        *line = jsc_line_at(functions->memory, &known->function, bytecode);
    if (!*line)
        *line = known->function.first_line;
    return *line;
}
