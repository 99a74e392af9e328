#include "interpreter.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_OPCODES = 150, LONGEST_INSTRUCTION = 6, SHORTEST_HANDLER = 64 };

/* This is from the warning that --yjit gets in such a Ruby. */
static const char WITHOUT_YJIT[] = "built without YJIT";

/* No other table has so many addresses within one function. */
static void find_handlers(struct interpreter *interpreter, const struct ruby *ruby)
{
    size_t size;
    uint64_t *words = ruby_read_section(ruby, ".data.rel.ro", &size);
    size_t count = size / 8;
    for (size_t first = 0; first + FEWEST_OPCODES <= count; first++) {
        struct span function;
        if (!span_has(ruby->module->text, words[first]) ||
            !span_has(ruby->module->text, words[first + FEWEST_OPCODES - 1]) ||
            !module_function_at(ruby->module, words[first], &function))
            continue;

        size_t run = 0;
        while (run < MOST_OPCODES && first + run < count && span_has(function, words[first + run]))
            run++;
        if (run >= FEWEST_OPCODES && run > interpreter->opcode_count) {
            interpreter->code = function;
            interpreter->opcode_count = run;
            memcpy(interpreter->handlers, &words[first], run * sizeof *words);
        }
    }
    free(words);
}

/* The names stand one after another, in the order of the handlers. */
static void find_names(struct interpreter *interpreter, const struct ruby *ruby)
{
    static const char first_names[] = "nop\0getlocal\0setlocal";
    size_t size;
    char *bytes = ruby_read_section(ruby, ".rodata", &size);
    const char *name = memmem(bytes, size, first_names, sizeof first_names);
    for (size_t i = 0; name && name < bytes + size && i < interpreter->opcode_count; i++) {
        size_t length = strlen(name);
        if (length < LONGEST_OPCODE)
            memcpy(interpreter->names[i], name, length);
        name += length + 1;
    }
    interpreter->lacks_yjit = memmem(bytes, size, WITHOUT_YJIT, strlen(WITHOUT_YJIT)) != NULL;
    free(bytes);
}

void ruby_interpreter_find(struct interpreter *interpreter, const struct ruby *ruby)
{
    find_handlers(interpreter, ruby);
    find_names(interpreter, ruby);
}

static const char *exact_opcode(const struct interpreter *interpreter, uint64_t handler)
{
    for (size_t i = 0; i < interpreter->opcode_count; i++) {
        if (interpreter->handlers[i] == handler)
            return interpreter->names[i][0] ? interpreter->names[i] : NULL;
    }
    return NULL;
}

const char *ruby_opcode_of(const struct interpreter *interpreter, uint64_t word)
{
    const char *name = span_has(interpreter->code, word) ? exact_opcode(interpreter, word) : NULL;
    bool is_variant = name && (strncmp(name, "trace_", 6) == 0 || strncmp(name, "zjit_", 5) == 0);
    return is_variant ? strchr(name, '_') + 1 : name;
}

bool ruby_is_opcode(const void *data, const char *name)
{
    const struct interpreter *interpreter = data;
    for (size_t i = 0; i < interpreter->opcode_count; i++) {
        if (strcmp(interpreter->names[i], name) == 0)
            return true;
    }
    return false;
}

/* Gives the handler of the instruction that `*pc` lies in, or 0, and moves `*pc` to its start. */
static uint64_t handler_at(const struct interpreter *interpreter, const struct ruby *ruby,
                           struct span code, uint64_t *pc)
{
    for (int i = 0; i < LONGEST_INSTRUCTION && span_has(code, *pc); i++, *pc -= 8) {
        uint64_t word = target_u64(ruby->target, *pc);
        if (span_has(interpreter->code, word))
            return word;
    }
    return 0;
}

struct instruction ruby_instruction_at(const struct interpreter *interpreter,
                                       const struct ruby *ruby, struct span code, uint64_t pc)
{
    const char *opcode = ruby_opcode_of(interpreter, handler_at(interpreter, ruby, code, &pc));
    return (struct instruction){pc, opcode};
}

static uint64_t handler_before(const struct interpreter *interpreter, uint64_t address)
{
    uint64_t nearest = 0;
    for (size_t i = 0; i < interpreter->opcode_count; i++) {
        if (interpreter->handlers[i] <= address && interpreter->handlers[i] > nearest)
            nearest = interpreter->handlers[i];
    }
    return nearest;
}

/* A handler soon moves the program counter on, so that is mostly past the instruction. Where the
 * CPU is can correct this, but only near a handler's start, since a compiler scatters the rest. */
const char *ruby_interpreter_opcode(const struct interpreter *interpreter, const struct ruby *ruby,
                                    struct span code, uint64_t address, uint64_t *pc)
{
    uint64_t running = handler_before(interpreter, address);
    uint64_t next = handler_at(interpreter, ruby, code, &(uint64_t){*pc});
    uint64_t last = handler_at(interpreter, ruby, code, &(uint64_t){*pc - 8});
    bool is_near = address - running < SHORTEST_HANDLER;
    if (last && (running == last || running != next)) {
        *pc -= 8;
        return exact_opcode(interpreter, is_near ? running : last);
    }
    return is_near || running == next ? exact_opcode(interpreter, running) : NULL;
}

struct instruction ruby_find_opcode(const struct interpreter *interpreter, const struct ruby *ruby,
                                    struct span code, const char *const *opcodes)
{
    enum { MOST_WORDS = 512 };
    uint64_t words[MOST_WORDS], count = smaller((code.end - code.start) / 8, MOST_WORDS);
    target_read(ruby->target, code.start, words, 8 * count);
    for (uint64_t i = 0; i < count; i++) {
        const char *found = ruby_opcode_of(interpreter, words[i]);
        for (const char *const *wanted = opcodes; found && *wanted; wanted++) {
            if (strcmp(*wanted, found) == 0)
                return (struct instruction){code.start + 8 * i, *wanted};
        }
    }
    return (struct instruction){0};
}
