#include "callers.h"

#include "agent/adapters/common/declare.h"

enum { MOST_CALLERS = 12, LARGEST_FRAME = 0x40, MOST_TRIES = 2, SPILLED_WORDS = 24 };

bool ruby_is_library(const char *file)
{
    const char *within = strstr(file, "/lib/ruby/");
    return file[0] == '<' || strstr(file, "/ostruct.rb") || (within && !strstr(within, "/gems/"));
}

static uint64_t stack_end(const struct ruby *ruby, uint64_t context)
{
    return target_u64(ruby->target, context + CONTEXT_STACK) +
           8 * target_u64(ruby->target, context + CONTEXT_STACK_WORDS);
}

static bool owns_frame(const struct ruby *ruby, uint64_t context, uint64_t frame)
{
    struct span stack = {target_u64(ruby->target, context + CONTEXT_STACK),
                         stack_end(ruby, context)};
    return stack.start && span_has(stack, frame) &&
           span_has(stack, target_u64(ruby->target, context + CONTEXT_FRAME)) &&
           (stack.end - frame) % ruby->layout->frame_size == 0;
}

/* The interpreter keeps the context wherever its C compiler chose to. */
uint64_t ruby_context_of(const struct ruby *ruby, const struct sample *sample,
                         const struct native_frame *native, uint64_t frame, uint64_t known)
{
    const uint64_t *registers = native->registers;
    uint64_t likely[] = {known, registers[R12], registers[RBX], registers[RBP], registers[R13]};
    for (size_t i = 0; i < LENGTH(likely) + SPILLED_WORDS; i++) {
        uint64_t context = i < LENGTH(likely)
                               ? likely[i]
                               : sample_u64(sample, registers[RSP] + 8 * (i - LENGTH(likely)));
        if (context && owns_frame(ruby, context, frame))
            return context;
    }
    return 0;
}

/* Copies `size` bytes of frames if the callee is on the stack, both just before and just after. */
static bool copy_live_frames(const struct ruby *ruby, uint64_t context, uint64_t frame,
                             const struct iseq *callee, uint64_t *words, size_t size)
{
    for (int i = 0; i < MOST_TRIES; i++) {
        uint64_t before, after;
        struct target_piece pieces[] = {
            {.address = context + CONTEXT_FRAME, .bytes = &before, .size = sizeof before},
            {.address = frame, .bytes = words, .size = size},
            {.address = context + CONTEXT_FRAME, .bytes = &after, .size = sizeof after}};
        target_read_many(ruby->target, pieces, LENGTH(pieces));
        if (before <= frame && after <= frame && words[FRAME_ISEQ / 8] == callee->address)
            return true;
    }
    return false;
}

uint64_t ruby_application_caller(const struct ruby *ruby, uint64_t context, uint64_t frame,
                                 const struct iseq *callee, struct iseq_names *names)
{
    uint64_t words[MOST_CALLERS * LARGEST_FRAME / 8] = {0}, step = ruby->layout->frame_size;
    uint64_t count = (stack_end(ruby, context) - frame) / step;
    count = count < MOST_CALLERS ? count : MOST_CALLERS;
    if (!context || !copy_live_frames(ruby, context, frame, callee, words, count * step))
        return 0;

    for (uint64_t i = 1; i < count; i++) {
        const uint64_t *caller = &words[i * step / 8];
        uint64_t call = caller[FRAME_PC / 8] - 8;
        struct iseq iseq;
        if (!ruby_iseq_read(ruby, caller[FRAME_ISEQ / 8], &iseq))
            continue; /* It is a method written in C. */
        if (!span_has(iseq.code, call) || !ruby_iseq_names(ruby, &iseq, names))
            return 0;
        if (!ruby_is_library(names->file))
            return ruby_iseq_line(ruby, &iseq, call);
    }
    return 0;
}
