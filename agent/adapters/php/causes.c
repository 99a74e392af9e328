#include "agent/adapters/php/causes.h"

#include "agent/adapters/php/tables.h"

#define OFF(why, cure)                                                                             \
    {                                                                                              \
        CAUSE_JIT_OFF, .message = "the JIT is off: " why, .advice = (cure)                         \
    }
#define AND_THE_JIT                                                                                \
    " The JIT also needs opcache.jit=tracing and an opcache.jit_buffer_size such as 64M."

static const struct cause off_causes[JIT_MODES] = {
    [JIT_WITHOUT_OPCACHE] =
        OFF("OPcache is not loaded", "Add zend_extension=opcache to php.ini." AND_THE_JIT),
    [JIT_OPCACHE_DISABLED] = OFF("opcache.enable is 0", "Set opcache.enable=1." AND_THE_JIT),
    [JIT_DISABLED_IN_CLI] =
        OFF("opcache.enable_cli is 0", "Run php with -d opcache.enable_cli=1." AND_THE_JIT),
    [JIT_SETTING_OFF] = OFF("opcache.jit turns it off",
                            "Set opcache.jit=tracing, and an opcache.jit_buffer_size such as 64M. "
                            "Debian turns the JIT off in its own opcache.ini."),
    [JIT_WITHOUT_BUFFER] =
        OFF("opcache.jit_buffer_size is 0", "Set opcache.jit_buffer_size=64M, and restart PHP."),
    [JIT_EXECUTOR_REPLACED] = OFF("an extension has replaced the executor",
                                  "Remove that extension from php.ini in production. For Xdebug, "
                                  "xdebug.mode=off is enough.")};

static const struct cause collecting = {
    CAUSE_COLLECTING, .message = "the collector of cycles is busy, started at {place}",
    .advice = "Make fewer objects that refer to each other, or call gc_disable() while building a "
              "large structure that stays."};

static const struct cause throwing = {
    CAUSE_THROWING, .message = "{place} makes many exceptions or backtraces",
    .advice = "Each one copies the whole stack. Return a value for an outcome that is expected."};

static const struct cause buffer_full = {
    .id = "code-cache-full",
    .message = "the JIT's buffer is full, so {place} stays in the interpreter",
    .advice = "Raise opcache.jit_buffer_size, and restart PHP."};

static const struct cause blacklisted = {
    .id = "blacklisted-loop",
    .limit = 0.25,
    .message = "the JIT has given up on the loop around {place}",
    .advice = "Move what it cannot trace, such as a finally block or a yield, out of the loop. "
              "opcache.jit_debug=0x40000 prints why each trace failed."};

static const struct cause recompiling = {
    .id = "scripts-not-cached",
    .warm_up = 10,
    .message = "PHP compiles scripts again and again, most at {place}",
    .advice = "Set opcache.enable=1. If it is set, raise opcache.memory_consumption and "
              "opcache.max_accelerated_files, and avoid eval."};

enum { MOST_INSTRUCTIONS = 16384, MOST_LOOPS = 256 };

struct loop {
    struct span body;
    uint64_t head; /* the instruction at which a trace of it starts */
};

struct loops {
    struct loop *items; /* by their ends, so an inner one comes before its outer one */
    size_t count;
};

static uint64_t stamp_loops(void *data, uint64_t instructions)
{
    (void)instructions;
    return ((const struct php *)data)->innermost.function->function->hash;
}

/* A loop ends with a jump backwards. A "for" or "while" is entered by a jump to its condition. */
static bool fill_loops(void *data, uint64_t instructions, void *value)
{
    const struct php *php = data;
    struct target *target = php->layout.target;
    struct loop found[MOST_LOOPS];
    struct loops *loops = value;
    uint64_t end = smaller(php->innermost.function->instructions.end,
                           instructions + MOST_INSTRUCTIONS * sizeof(struct instruction));
    for (uint64_t at = instructions; at < end && loops->count < MOST_LOOPS;
         at += sizeof(struct instruction)) {
        struct span body = {jump_destination(&php->layout, at), at + sizeof(struct instruction)};
        if (body.start < instructions || body.start > at)
            continue;
        uint64_t entry = jump_destination(&php->layout, body.start - sizeof(struct instruction));
        found[loops->count++] = (struct loop){body, span_has(body, entry) ? entry : body.start};
    }
    loops->items = store_allocate(target_store(target), loops->count, sizeof *found);
    return loops->items && memcpy(loops->items, found, loops->count * sizeof *found);
}

void php_open_causes(struct php *php)
{
    static const struct cache_type type = {sizeof(struct loops), stamp_loops, fill_loops};
    php->loops = cache_open(target_store(php->layout.target), &type, php);
}

/* Gives the innermost loop around the last walk's instruction, if the JIT has given up on that. */
static const struct loop *blacklisted_loop(struct php *php)
{
    const struct php_function *function = php->innermost.function;
    const struct loops *loops =
        php->jit.mode == JIT_TRACING ? cache_get(php->loops, function->instructions.start) : NULL;
    for (size_t i = 0; loops && i < loops->count; i++)
        if (span_has(loops->items[i].body, php->innermost.instruction))
            return php_jit_has_blacklisted(&php->jit, function, loops->items[i].head)
                       ? &loops->items[i]
                       : NULL;
    return NULL;
}

static bool has_call(const struct stack *stack, const char *symbol)
{
    for (size_t i = 0; i < stack->native.count; i++)
        if (stack->native.calls[i].symbol && strcmp(stack->native.calls[i].symbol, symbol) == 0)
            return true;
    return false;
}

const struct cause *php_classify(void *state, const struct sample *sample,
                                 const struct stack *stack)
{
    struct php *php = state;
    (void)sample;
    if (stack->state == CPU_GC)
        return &collecting;
    if (stack->state == CPU_COMPILER)
        return has_call(stack, "compile_file") || has_call(stack, "compile_string") ? &recompiling
                                                                                    : NULL;
    if (has_call(stack, "zend_fetch_debug_backtrace") ||
        has_call(stack, "zend_throw_exception_internal"))
        return &throwing;
    if (stack->state != CPU_INTERPRETED || !php->innermost.function)
        return NULL;
    if (jit_is_off(&php->jit))
        return &off_causes[php->jit.mode];
    if (php_jit_is_full(&php->jit))
        return &buffer_full;
    const struct loop *loop = blacklisted_loop(php);
    if (loop)
        php_list_blacklisted(php->innermost.function->function,
                             php_instruction_at(&php->layout, loop->head).line);
    return loop ? &blacklisted : NULL;
}

const char *php_why_off(const struct php *php)
{
    return off_causes[php->jit.mode].message;
}

static void explain_loop(const struct php *php, const struct loop *loop, struct evidence *evidence)
{
    static const char *const untraced[][2] = {{"FAST_CALL", "a finally block"},
                                              {"YIELD", "a yield"},
                                              {"YIELD_FROM", "a yield from"},
                                              {"INCLUDE_OR_EVAL", "an include or eval"},
                                              {"CATCH", "a catch block"}};
    evidence_add(evidence, "The loop at line %u is on the JIT's blacklist.",
                 php_instruction_at(&php->layout, loop->head).line);
    for (size_t i = 0; i < COUNT_OF(untraced); i++)
        for (uint64_t at = loop->body.start; at < loop->body.end;
             at += sizeof(struct instruction)) {
            struct instruction instruction = php_instruction_at(&php->layout, at);
            const char *name = php_layout_opcode_name(&php->layout, instruction.opcode);
            if (name && strcmp(name, untraced[i][0]) == 0) {
                evidence_add(evidence, "It has %s at line %u, which a trace cannot pass through.",
                             untraced[i][1], instruction.line);
                break;
            }
        }
}

void php_explain(void *state, const struct sample *sample, const struct stack *stack,
                 const struct cause *cause, struct evidence *evidence)
{
    struct php *php = state;
    const struct jit *jit = &php->jit;
    (void)sample, (void)stack;
    const struct loop *loop = cause == &blacklisted ? blacklisted_loop(php) : NULL;
    const char *setting =
        cause == &off_causes[JIT_SETTING_OFF] ? php_jit_setting(jit, "opcache.jit") : NULL;
    if (loop)
        explain_loop(php, loop, evidence);
    else if (setting)
        evidence_add(evidence, "opcache.jit is \"%s\".", setting);
    else if (cause == &off_causes[JIT_EXECUTOR_REPLACED])
        evidence_add(evidence, "The executor is that of %s.", jit->replacer);
    else if (cause == &buffer_full)
        evidence_add(evidence, "All of its %zu KB are in use.",
                     (size_t)(jit->buffer.end - jit->buffer.start + 1023) / 1024);
}
