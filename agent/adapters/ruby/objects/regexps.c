#include "regexps.h"

#include "agent/probe/kit/patterns.h"
#include "agent/probe/kit/text.h"
#include "values.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_PATTERN = 100, LARGEST_SOURCE = 512 << 10, NEAREST_FRAMES = 8 };

struct regexp {
    uint64_t program;
    bool may_be_literal;  /* Every literal is frozen. */
    const char *searched; /* the file of the last sample that did not have it */
    const struct function *function;
    char start[LONGEST_PATTERN]; /* of its source */
    bool is_cut;
};

static uint64_t stamp_regexp(void *data, uint64_t regexp)
{
    const struct ruby *ruby = data;
    if (ruby_type_of(ruby, regexp) != TYPE_REGEXP)
        return 0;
    return hash_number(target_u64(ruby->target, regexp + REGEXP_PROGRAM),
                       target_u64(ruby->target, regexp + REGEXP_SOURCE));
}

static bool fill_regexp(void *data, uint64_t address, void *value)
{
    enum { FROZEN = 1 << 11 };
    static const char ellipsis[] = "…";
    const struct ruby *ruby = data;
    struct regexp *regexp = value;
    struct span bytes = ruby_string_bytes(ruby, target_u64(ruby->target, address + REGEXP_SOURCE));
    size_t length = target_text(ruby->target, bytes.start, bytes.end - bytes.start, ENCODING_UTF8,
                                regexp->start, sizeof regexp->start);
    regexp->is_cut = length >= strlen(ellipsis) && length != bytes.end - bytes.start;
    regexp->start[length - (regexp->is_cut ? strlen(ellipsis) : 0)] = '\0';
    regexp->program = target_u64(ruby->target, address + REGEXP_PROGRAM);
    regexp->may_be_literal = target_u32(ruby->target, address) & FROZEN;
    return *regexp->start;
}

static bool fill_source(void *data, uint64_t path, void *value)
{
    const struct ruby *ruby = data;
    size_t size;
    char *text = target_read_file(ruby->target, (const char *)path, LARGEST_SOURCE, &size);
    *(const char **)value = store_text(ruby->store, text);
    free(text);
    return true;
}

void ruby_regexps_open(struct regexps *regexps, const struct ruby *ruby)
{
    static const struct cache_type object = {sizeof(struct regexp), stamp_regexp, fill_regexp},
                                   source = {sizeof(char *), .fill = fill_source};
    *regexps = (struct regexps){ruby, cache_open(ruby->store, &object, (void *)ruby),
                                cache_open(ruby->store, &source, (void *)ruby)};
}

/* ---- Its name ------------------------------------------------------------------------------ */

/* Ruby drops the backslash before a slash. */
static bool is_written_at(const char *text, const struct regexp *regexp)
{
    for (const char *wanted = regexp->start; *wanted; wanted++) {
        text += text[0] == '\\' && text[1] == '/' && *wanted == '/';
        if (*text++ != *wanted)
            return false;
    }
    return regexp->is_cut || ispunct((unsigned char)*text);
}

static bool has_literal(const char *source, const struct regexp *regexp)
{
    for (const char *next = source; next && (next = strpbrk(next, "/%")); next++) {
        if (*next == '/' ? is_written_at(next + 1, regexp)
                         : next[1] == 'r' && next[2] && is_written_at(next + 3, regexp))
            return true;
    }
    return false;
}

/* A pattern that is written over many lines is shown on one. */
static const struct function *name_literal(const struct ruby *ruby, const struct regexp *regexp)
{
    char line[LONGEST_PATTERN], *end = line;
    for (const char *next = regexp->start; *next; next++) {
        if (*next == '\n')
            next += strspn(next, "\n \t") - 1;
        else
            *end++ = *next;
    }
    return ruby_builtin(ruby, store_format(ruby->store, "/%.*s%s/", (int)(end - line), line,
                                           regexp->is_cut ? "…" : ""));
}

static const struct function *name_of(struct regexps *regexps, struct regexp *regexp,
                                      const struct stack *stack)
{
    const struct stack_frame *place = stack_place(stack);
    if (!regexp->may_be_literal)
        return ruby_builtin(regexps->ruby, "(pattern built at run time)");
    if (place && !regexp->function && regexp->searched != place->function->file) {
        const char *last = NULL;
        for (size_t i = 0; i < smaller(stack->count, NEAREST_FRAMES) && !regexp->function; i++) {
            const char *file = stack->frames[i].function->file;
            const char **source =
                file && file != last ? cache_get(regexps->sources, (uintptr_t)file) : NULL;
            if (source && has_literal(*source, regexp))
                regexp->function = name_literal(regexps->ruby, regexp);
            last = file ? file : last;
        }
        regexp->searched = place->function->file;
    }
    return regexp->function
               ? regexp->function
               : ruby_builtin(regexps->ruby, "(pattern built at run time, or in another file)");
}

/* ---- Which one is running ------------------------------------------------------------------ */

static bool is_matching(const struct native_stack *native)
{
    for (size_t i = 0; i < native->count; i++) {
        if (name_fits("onig_search*|onig_match*|match_at*", native->calls[i].symbol))
            return true;
    }
    return false;
}

/* An operand may be left over from an earlier call, but the matcher holds the program that it runs.
 */
static bool is_held(const struct sample *sample, const struct native_stack *native,
                    uint64_t program)
{
    uint64_t size =
        smaller(native->frame.registers[SP] - sample->registers[SP], sample->stack_size);
    return memmem(sample->registers, sizeof sample->registers, &program, sizeof program) ||
           memmem(sample->stack, size, &program, sizeof program);
}

/* A C method's arguments precede its environment, and an operator's may have been popped. ZJIT
 * passes them only in registers, which the outermost native calls then save. */
static struct regexp *running_regexp(struct regexps *regexps, const struct sample *sample,
                                     const struct frame *frame, const struct native_stack *native)
{
    enum { OPERANDS = 4, SAVED = 40, NEARBY = 1 << 20 };
    uint64_t values[1 + OPERANDS + SAVED] = {frame->self};
    uint64_t end = frame->iseq ? frame->sp + 16 : frame->env + (uint64_t)ENV_METHOD;
    sample_read(sample, end - 8 * (uint64_t)OPERANDS, &values[1], 8 * (size_t)OPERANDS);
    sample_read(sample, native->frame.registers[SP] - 8 * (uint64_t)SAVED, &values[1 + OPERANDS],
                8 * (size_t)SAVED);
    for (int is_new = false; is_new <= true; is_new++) { /* Trying a new value costs a read. */
        for (const uint64_t *value = values; value < values + COUNT_OF(values); value++) {
            bool is_regexp = is_new ? *value >= LOWEST_OBJECT && *value >> 47 == 0 &&
                                          *value - sample->registers[SP] > NEARBY &&
                                          ruby_type_of(regexps->ruby, *value) == TYPE_REGEXP
                                    : cache_peek(regexps->objects, *value) != NULL;
            struct regexp *regexp = is_regexp ? cache_get(regexps->objects, *value) : NULL;
            if (regexp && is_held(sample, native, regexp->program))
                return regexp;
        }
    }
    return NULL;
}

void ruby_add_regexp(struct regexps *regexps, const struct sample *sample,
                     const struct frame *frame, struct stack *stack)
{
    struct regexp *regexp = stack->count && is_matching(&stack->native)
                                ? running_regexp(regexps, sample, frame, &stack->native)
                                : NULL;
    struct stack_frame first = {.function = regexp ? name_of(regexps, regexp, stack) : NULL};
    if (stack_push(stack, first)) {
        memmove(&stack->frames[1], stack->frames, (stack->count - 1) * sizeof first);
        stack->frames[0] = first;
    }
}
