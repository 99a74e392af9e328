/* The VM does not record what it is matching. But the native code that began the match keeps the
 * RegExp in a register or on the stack, so we try each of those words. */
#include "regexps.h"

#include "agent/adapters/common/declare.h"
#include "code.h"
#include "name.h"
#include "text.h"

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
    for (size_t i = 0; i < LENGTH(signs) && *refusal == JSC_UNKNOWN_REFUSAL; i++)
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
    static const char letters[] = "dgimsuvy";
    struct jsc_vm *vm = data;
    struct jsc_regexp *regexp = value;
    char pattern[NAME_SIZE], flags[sizeof letters] = "";
    uint64_t string = jsc_u64(&vm->memory, key + REGEXP_PATTERN);
    if (!jsc_text_read(&vm->memory, string, pattern, sizeof pattern))
        return false;
    jsc_name_shorten(pattern);
    for (size_t i = 0; letters[i]; i++)
        if (jsc_u8(&vm->memory, key + REGEXP_FLAGS) >> i & 1)
            flags[strlen(flags)] = letters[i];
    jsc_text_stream(
        &vm->memory, string, 0,
        (uint32_t)smaller(jsc_u32(&vm->memory, string + STRING_LENGTH), LONGEST_PATTERN),
        find_refusal, &regexp->refusal);
    regexp->function = store_function(
        vm->store, (struct function){.name = store_format(vm->store, "/%s/%s", pattern, flags),
                                     .is_builtin = true});
    return regexp->function;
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

const struct jsc_regexp *jsc_regexp_running(struct jsc_vm *vm, const struct sample *sample,
                                            uint64_t end, bool is_compiled)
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
        const struct jsc_regexp *regexp =
            is_running ? cache_get_at(vm->regexps, words[i], sample->time) : NULL;
        if (regexp)
            return regexp;
    }
    return NULL;
}
