/* The VM does not record what it is matching. But the native code that began the match keeps the
 * RegExp in a register or on the stack, so we try each of those words. */
#include "regexps.h"

#include "agent/adapters/common/declare.h"
#include "code.h"
#include "name.h"
#include "text.h"

enum { SEARCHED_WORDS = 384, KINDS_OF_MATCH = 4 };

/* This is in the order of the VM's JITFailureReason. */
static const enum jsc_refusal refusals[] = {
    JSC_UNKNOWN_REFUSAL, JSC_REFERENCE,     JSC_REFERENCE,       JSC_LOOKBEHIND, JSC_COUNTED_GROUP,
    JSC_UNKNOWN_REFUSAL, JSC_COUNTED_GROUP, JSC_UNKNOWN_REFUSAL, JSC_NO_ROOM};

static void find_lookbehind(void *is_found, const uint8_t *pattern, size_t size)
{
    *(bool *)is_found |= memmem(pattern, size, "(?<=", 4) || memmem(pattern, size, "(?<!", 4);
}

/* The JIT is not even asked about a pattern that has a lookbehind. */
static enum jsc_refusal refusal_of(const struct jsc_memory *memory, uint64_t regexp)
{
    uint64_t code = jsc_u64(memory, regexp + REGEXP_CODE);
    uint64_t pattern = jsc_u64(memory, regexp + REGEXP_PATTERN);
    bool has_lookbehind = false;
    if (!code) {
        jsc_text_stream(memory, pattern, 0,
                        (uint32_t)smaller(jsc_u32(memory, pattern + STRING_LENGTH), 1 << 16),
                        find_lookbehind, &has_lookbehind);
        return has_lookbehind ? JSC_LOOKBEHIND : JSC_UNKNOWN_REFUSAL;
    }
    uint8_t reason = jsc_u8(memory, code + YARR_REFUSAL);
    bool is_known = memory->release.is_known && jsc_u8(memory, code + YARR_IS_REFUSED) == 1;
    return is_known && reason < LENGTH(refusals) ? refusals[reason] : JSC_UNKNOWN_REFUSAL;
}

static uint64_t stamp_regexp(void *data, uint64_t key)
{
    const struct jsc_memory *memory = &((struct jsc_vm *)data)->memory;
    return hash_number(
        hash_number(jsc_u64(memory, key + REGEXP_PATTERN), jsc_u8(memory, key + REGEXP_FLAGS)),
        hash_number(jsc_u64(memory, key + REGEXP_CODE), jsc_u64(memory, key + REGEXP_BYTECODE)));
}

static bool fill_regexp(void *data, uint64_t key, void *value)
{
    static const char letters[] = "dgimsuvy";
    struct jsc_vm *vm = data;
    struct jsc_regexp *regexp = value;
    char pattern[NAME_SIZE], flags[sizeof letters] = "";
    if (!jsc_text_read(&vm->memory, jsc_u64(&vm->memory, key + REGEXP_PATTERN), pattern,
                       sizeof pattern))
        return false;
    jsc_name_shorten(pattern);
    for (size_t i = 0; letters[i]; i++)
        if (jsc_u8(&vm->memory, key + REGEXP_FLAGS) >> i & 1)
            flags[strlen(flags)] = letters[i];
    regexp->refusal = refusal_of(&vm->memory, key);
    regexp->function = store_function(
        vm->store, (struct function){.name = store_format(vm->store, "/%s/%s", pattern, flags),
                                     .is_builtin = true});
    return regexp->function;
}

const struct cache_type jsc_regexp_cache = {sizeof(struct jsc_regexp), stamp_regexp, fill_regexp};

static bool has_code_at(const struct jsc_memory *memory, uint64_t regexp, uint64_t address)
{
    uint64_t code = jsc_u64(memory, regexp + REGEXP_CODE);
    if (!code || jsc_u64(memory, code + YARR_REGEXP) != regexp)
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
