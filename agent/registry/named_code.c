#include "agent/registry/named_code.h"

#include "agent/registry/registry.h"

#include <errno.h>
#include <jittop.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The registry's lock guards this. It stands apart because the note needs its symbol. */
__attribute__((used)) struct named_code jittop_named_code_;

__asm__(".pushsection .note.jittop, \"a\", %note\n"
        ".balign 4\n"
        ".long 2f - 1f, 4, 1\n" /* the sizes of the owner and the content, and the type */
        "1: .asciz \"" NAMED_CODE_NOTE "\"\n"
        "2: .balign 4\n"
        ".long jittop_named_code_ - .\n"
        ".popsection");

static struct named_range *new_range(const jittop_code_range *given)
{
    const char *texts[NAMED_TEXTS] = {given->tier, given->function, given->file, given->opcode};
    size_t lengths[NAMED_TEXTS], size = 0;
    for (size_t i = 0; i < NAMED_TEXTS; i++)
        size += 1 + (lengths[i] = texts[i] ? strnlen(texts[i], TEXT_LIMIT) : 0);
    struct named_range *range = calloc(1, sizeof *range + size);
    if (!range)
        return NULL;
    range->start = (uintptr_t)given->start;
    range->end = range->start + given->size;
    range->named = clock_now();
    range->line = given->line;
    range->state = (uint32_t)given->state;
    for (size_t i = 0; i < NAMED_TEXTS; range->texts_size += (uint32_t)lengths[i++] + 1)
        if (texts[i])
            memcpy(range->texts + range->texts_size, texts[i], lengths[i]);
    return range;
}

static void free_first_forgotten(struct named_code *code)
{
    struct named_range *range = code->first_forgotten;
    code->first_forgotten = range->next_forgotten;
    code->forgotten_count--;
    __atomic_store_n(range->newer ? &range->newer->older : &code->newest, range->older,
                     __ATOMIC_RELEASE);
    if (range->older)
        range->older->newer = range->newer;
    __atomic_store_n(&range->serial, 0, __ATOMIC_RELEASE);
    free(range);
}

static void forget_overlapping(struct named_code *code, const jittop_code_range *given)
{
    const uint64_t span[] = {(uintptr_t)given->start, (uintptr_t)given->start + given->size};
    for (struct named_range **found; (found = tfind(span, &code->tree, compare_ranges));) {
        struct named_range *range = *found;
        tdelete(range, &code->tree, compare_ranges);
        range->forgotten = clock_now();
        code->count--;
        *(code->first_forgotten ? &code->last_forgotten->next_forgotten : &code->first_forgotten) =
            range;
        code->last_forgotten = range;
        if (++code->forgotten_count > KEPT_FORGOTTEN)
            free_first_forgotten(code);
    }
}

static int add(struct named_code *code, const jittop_code_range *given)
{
    if (code->count == MOST_NAMED_RANGES)
        return -ENOSPC;
    struct named_range *range = new_range(given);
    if (!range || !tsearch(range, &code->tree, compare_ranges)) {
        free(range);
        return -ENOMEM;
    }
    range->serial = ++code->last_serial;
    range->older = code->newest;
    if (range->older)
        range->older->newer = range;
    code->count++;
    __atomic_store_n(&code->newest, range, __ATOMIC_RELEASE);
    return 0;
}

int jittop_name_code_sized(const jittop_code_range *given, size_t size)
{
    jittop_code_range range;
    copy_sized(&range, sizeof range, given, size);
    if (!range.start || !range.size || range.size > UINTPTR_MAX - (uintptr_t)range.start ||
        range.state > JITTOP_GC)
        return -EINVAL;
    bool is_named =
        range.state || range.tier || range.function || range.file || range.line || range.opcode;

    struct registry *registry = registry_lock();
    forget_overlapping(&jittop_named_code_, &range);
    int result = is_named ? add(&jittop_named_code_, &range) : 0;
    registry_unlock(registry);
    return result;
}
