#include "interpreter.h"

#include <stdlib.h>

enum { LONGEST_FUNCTION = 1 << 16 };

/* Returns the first address from `from` on that has this code, or the interpreter's end. */
static uint64_t find(const struct interpreter *self, uint64_t from, const char *code)
{
    if (!span_has(self->span, from))
        return self->span.end;
    const uint8_t *found =
        memmem(self->code + (from - self->span.start), self->span.end - from, code, strlen(code));
    return found ? self->span.start + (uint64_t)(found - self->code) : self->span.end;
}

static bool has_code(const struct interpreter *self, uint64_t address, const char *code)
{
    return span_has(self->span, address) && strlen(code) <= self->span.end - address &&
           memcmp(self->code + (address - self->span.start), code, strlen(code)) == 0;
}

static void find_parts(struct interpreter *self)
{
    self->handlers[OP_JMP + 1] =
        find(self, self->handlers[OP_JMP], GO_TO_HANDLER) + strlen(GO_TO_HANDLER);
    self->exit_handler.start = find(self, self->span.start, SAVE_TRACE);
    self->exit_handler.end = find(self, self->exit_handler.start, LEAVE_TRACE);
    self->trace_end =
        (struct span){self->exit_handler.end, find(self, self->exit_handler.end, ADVANCE) + 1};
    self->callbacks = (struct span){find(self, self->trace_end.end, ENTER_VM), self->span.end};
}

/* Such a store ends in the offset of the field and the value. */
static bool stores(const uint8_t *code, size_t size, int64_t offset, int32_t activity)
{
    const int32_t operands[] = {(int32_t)offset, activity};
    return memmem(code, size, operands, sizeof operands);
}

/* The collector and the compiler each have one main function, which notes in the global state what
 * the VM is doing. The compiler may reach that field from its own part of the block. */
static bool fill_state(void *data, uint64_t address, void *value)
{
    const struct interpreter *self = data;
    struct span function;
    module_function_at(self->module, address, &function);
    size_t size = function.end - function.start > LONGEST_FUNCTION ? 0 : function.end - address;
    uint8_t *code = xcalloc(size + 1, 1);
    target_read(self->states->target, address, code, size);
    int64_t field = offsetof(struct global_state, activity);
    bool compiles = stores(code, size, field, VM_RECORDING) ||
                    stores(code, size, field - self->states->layout.compiler, VM_RECORDING);
    bool collects = stores(code, size, field, VM_COLLECTING);
    free(code);
    *(enum cpu_state *)value = compiles ? CPU_COMPILER : collects ? CPU_GC : CPU_RUNTIME;
    return true;
}

void luajit_interpreter_learn(struct interpreter *self, const struct states *states)
{
    static const struct cache_type natives = {sizeof(enum cpu_state), NULL, fill_state};
    if (self->is_known || !states->count)
        return;
    /* The second table of handlers is the one that hooks and the recorder leave alone. */
    const struct block_layout *layout = &states->layout;
    uint64_t table = states->globals[0] + layout->dispatch +
                     (layout->first_header + HEADERS + ASSEMBLY_BUILTINS) * sizeof(uint64_t);
    target_read(states->target, table, self->handlers, sizeof self->handlers);

    struct span span;
    struct module *module = target_module_at(states->target, self->handlers[0]);
    if (!module_function_at(module, self->handlers[0], &span) ||
        span.end - span.start > LONGEST_FUNCTION)
        return;
    self->span = span;
    self->module = module;
    self->states = states;
    self->natives = cache_open(target_store(states->target), &natives, self);
    self->code = xcalloc(span.end - span.start, 1);
    target_read(states->target, span.start, self->code, span.end - span.start);
    find_parts(self);
    __atomic_store_n(&self->is_known, true, __ATOMIC_RELEASE);
}

void luajit_interpreter_free(struct interpreter *self)
{
    free(self->code);
}

/* Handlers lie in the order of their opcodes. */
int luajit_handler_at(const struct interpreter *self, uint64_t address)
{
    int opcode = OP_JMP + 1;
    while (opcode >= 0 && self->handlers[opcode] > address)
        opcode--;
    return opcode > OP_JMP ? -1 : opcode;
}

bool luajit_is_dispatching(const struct interpreter *self, uint64_t address)
{
    return has_code(self, address, UNPACK) || has_code(self, address, GO_TO_HANDLER);
}

bool luajit_is_fetching(const struct interpreter *self, uint64_t address)
{
    for (size_t done = 0; done <= strlen(FETCH_HEADER); done++)
        if (has_code(self, address - done, FETCH_HEADER ADVANCE))
            return true;
    return span_has(self->trace_end, address);
}

/* A return pops the frame and goes on, and the code after that fills up its results before then. */
bool luajit_is_between_frames(const struct interpreter *self, uint64_t address)
{
    int handler = luajit_handler_at(self, address);
    if (has_code(self, address, STORE_LINK) || has_code(self, address, LOAD_CALLEE))
        return true;
    if (handler < OP_RETM || handler > OP_RET1)
        return handler == OP_CALLMT || handler == OP_CALLT;
    uint64_t pop = find(self, self->handlers[handler], POP_FRAME);
    return address <= pop || address > find(self, pop, GO_TO_HANDLER);
}

bool luajit_handler_calls(const struct interpreter *self, enum opcode opcode, uint64_t function)
{
    enum { CALL_BYTES = 5 };
    uint64_t end = self->handlers[opcode + 1] < self->span.end ? self->handlers[opcode + 1] : 0;
    for (uint64_t at = self->handlers[opcode]; span_has(self->span, at) && at + CALL_BYTES <= end;
         at++) {
        const uint8_t *code = self->code + (at - self->span.start);
        int32_t distance;
        memcpy(&distance, code + 1, sizeof distance);
        if (*code == CALL_CODE && at + CALL_BYTES + (uint64_t)distance == function)
            return true;
    }
    return false;
}

bool luajit_is_protected_call(const struct interpreter *self, uint64_t return_address)
{
    return has_code(self, return_address - strlen(PROTECTED_CALL), PROTECTED_CALL);
}

enum cpu_state luajit_native_state(const struct interpreter *self,
                                   const struct native_function *call)
{
    struct span function;
    const enum cpu_state *state = self->is_known && call->module == self->module &&
                                          module_function_at(self->module, call->address, &function)
                                      ? cache_get(self->natives, function.start)
                                      : NULL;
    return state ? *state : CPU_RUNTIME;
}
