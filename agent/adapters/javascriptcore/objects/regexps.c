/* The VM does not record what it is matching. But the native code that began the match keeps the
 * RegExp in a register or on the stack, so we try each of those words. */
#include "regexps.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/javascript/names.h"
#include "agent/probe/kit/clock.h"
#include "block.h"
#include "code.h"
#include "heaps.h"
#include "text.h"
#include <stdlib.h>

enum { SEARCHED_WORDS = 384, KINDS_OF_MATCH = 4, LONGEST_PATTERN = 65536 };

/* The VM's own numbers for these differ in every release, so the pattern has to tell. */
static void find_refusal(void *result, const uint8_t *pattern, size_t size)
{
    static const struct {
        const char *text;
        enum jsc_refusal refusal;
    } signs[] = {{"(?<=", JSC_LOOKBEHIND}, {"(?<!", JSC_LOOKBEHIND}, {"){", JSC_COUNTED_GROUP},
                 {"\\1", JSC_REFERENCE},   {"\\2", JSC_REFERENCE},   {"\\k<", JSC_REFERENCE}};
    enum jsc_refusal *refusal = result;
    for (size_t i = 0; i < COUNT_OF(signs) && *refusal == JSC_UNKNOWN_REFUSAL; i++)
        if (memmem(pattern, size, signs[i].text, strlen(signs[i].text)))
            *refusal = signs[i].refusal;
}

static uint64_t stamp_regexp(void *data, uint64_t key)
{
    const struct jsc_memory *memory = &((struct jsc_vm *)data)->memory;
    return hash_number(jsc_u64(memory, key + REGEXP_PATTERN), jsc_u8(memory, key + REGEXP_FLAGS));
}

static bool fill_regexp(void *data, uint64_t key, void *value)
{
    struct jsc_vm *vm = data;
    struct jsc_regexp *regexp = value;
    uint64_t string = jsc_u64(&vm->memory, key + REGEXP_PATTERN);
    struct js_text text = jsc_text(&vm->memory, string);
    char name[PATTERN_SIZE];
    if (!js_stream_text(text, 0, (uint32_t)smaller(text.length, LONGEST_PATTERN), find_refusal,
                        &regexp->refusal) ||
        !js_write_pattern(text, jsc_u8(&vm->memory, key + REGEXP_FLAGS), "dgimsuvy", name))
        return false;
    regexp->pattern = store_text(vm->store, name);
    regexp->hash = js_hash(text);
    regexp->may_be_literal = jsc_u8(&vm->memory, string + STRING_FLAGS) & STRING_IS_ATOM;
    return regexp->pattern;
}

const struct cache_type jsc_regexp_cache = {sizeof(struct jsc_regexp), stamp_regexp, fill_regexp};

static bool has_code_at(const struct jsc_memory *memory, uint64_t regexp, uint64_t address)
{
    uint64_t code = jsc_u64(memory, regexp + REGEXP_CODE) + memory->release.yarr;
    if (jsc_u64(memory, code + YARR_REGEXP) != regexp)
        return false;
    for (uint64_t i = 0; i < KINDS_OF_MATCH; i++) {
        uint64_t handle = jsc_u64(memory, code + YARR_MEMORIES + 16 * i);
        if (handle && span_has(jsc_memory_span(memory, handle), address))
            return true;
    }
    return false;
}

/* A RegExp is a cell of the type 0, as few others are. */
static bool may_be_regexp(const struct jsc_vm *vm, const struct sample *sample, uint64_t word)
{
    if (word % 8 || word >> 47 || sample_bytes(sample, word, 1))
        return false;
    const struct mapping *mapping = target_mapping_at(vm->target, word);
    if (word >> 32 == 0 || (mapping && (mapping->module || mapping->is_executable)))
        return false;
    uint64_t header = jsc_u64(&vm->memory, word);
    return (uint32_t)header && (uint32_t)header % 16 == 0 && !(uint16_t)(header >> 32) &&
           header >> 56 <= 2;
}

struct jsc_regexp *jsc_regexp_running(struct jsc_vm *vm, const struct sample *sample, uint64_t end,
                                      bool is_compiled)
{
    uint64_t words[REGISTERS + SEARCHED_WORDS];
    size_t count = smaller((end - sample->registers[SP]) / sizeof end, SEARCHED_WORDS);
    memcpy(words, sample->registers, sizeof sample->registers);
    sample_read(sample, end - count * sizeof end, words + REGISTERS, count * sizeof end);
    count += REGISTERS;
    for (size_t i = 0; i < count; i++) {
        if (!may_be_regexp(vm, sample, words[i]))
            continue;
        uint64_t bytecode = jsc_u64(&vm->memory, words[i] + REGEXP_BYTECODE);
        bool is_running = is_compiled ? has_code_at(&vm->memory, words[i], sample->registers[PC])
                                      : bytecode >> 32 && memmem(words, count * sizeof end,
                                                                 &bytecode, sizeof end);
        struct jsc_regexp *regexp =
            is_running ? cache_get_at(vm->regexps, words[i], sample->time) : NULL;
        if (regexp)
            return regexp;
    }
    return NULL;
}

/* ---- Literals ------------------------------------------------------------------------------ */

struct jsc_literals jsc_literals_open(struct jsc_vm *vm)
{
    static const struct cache_type flags = {.size = sizeof(bool)};
    return (struct jsc_literals){cache_open(vm->store, &flags, NULL),
                                 cache_open(vm->store, &flags, NULL), 0};
}

static void take_mark(void *patterns, struct js_mark mark)
{
    if (mark.kind == JS_PATTERN)
        cache_get(patterns, mark.hash);
}

/* Evaluated code is left out, since its text may be made of the program's data. */
static void read_script(struct jsc_vm *vm, const struct jsc_function *function)
{
    char name[2];
    struct js_text text = jsc_function_script(&vm->memory, function);
    bool *is_read = cache_get(vm->literals.scripts, hash_number(text.string, text.length));
    jsc_text_read(&vm->memory, jsc_u64(&vm->memory, function->provider + PROVIDER_URL), name,
                  sizeof name);
    if (!is_read || *is_read || *name == '[')
        return;
    *is_read = true;
    js_scan(text, take_mark, vm->literals.patterns);
}

/* The VM has no list of its scripts, but its code blocks lead to all that have code left. */
static void read_all_scripts(struct jsc_vm *vm)
{
    enum { GAP_FOR_A_BLOCK = 5000000 };
    if (probe_now() < vm->literals.next_search)
        return;
    jsc_addresses blocks = jsc_all_blocks(vm);
    struct jsc_block block;
    struct jsc_function function;
    for (size_t i = 0; i < blocks.count; i++)
        if (jsc_block_read(&vm->memory, blocks.items[i], &block) &&
            jsc_function_read(&vm->memory, &block, &function))
            read_script(vm, &function);
    vm->literals.next_search = probe_now() + GAP_FOR_A_BLOCK * (blocks.count + 1);
    free(blocks.items);
}

/* A literal's string is an atom, so most patterns that a program builds cost no search. */
const char *jsc_regexp_name(struct jsc_vm *vm, struct jsc_regexp *regexp,
                            const struct jsc_function *caller)
{
    if (regexp->may_be_literal && caller && !cache_peek(vm->literals.patterns, regexp->hash))
        read_script(vm, caller);
    if (regexp->may_be_literal && !regexp->was_sought &&
        !cache_peek(vm->literals.patterns, regexp->hash))
        read_all_scripts(vm);
    regexp->was_sought = true;
    if (regexp->hash && cache_peek(vm->literals.patterns, regexp->hash))
        return regexp->pattern;
    return regexp->may_be_literal ? JS_UNKNOWN_PATTERN : JS_BUILT_PATTERN;
}
