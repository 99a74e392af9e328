#include "interpreter.h"

#include <stdlib.h>

#include "agent/adapters/common/declare.h"

/* JLOOP may also stand for ITERN or a return, so it keeps its own name. */
static const char *const opcode_names[] = {
    "ISLT",   "ISGE",   "ISLE",   "ISGT",  "ISEQV", "ISNEV", "ISEQS",  "ISNES",  "ISEQN", "ISNEN",
    "ISEQP",  "ISNEP",  "ISTC",   "ISFC",  "IST",   "ISF",   "ISTYPE", "ISNUM",  "MOV",   "NOT",
    "UNM",    "LEN",    "ADDVN",  "SUBVN", "MULVN", "DIVVN", "MODVN",  "ADDNV",  "SUBNV", "MULNV",
    "DIVNV",  "MODNV",  "ADDVV",  "SUBVV", "MULVV", "DIVVV", "MODVV",  "POW",    "CAT",   "KSTR",
    "KCDATA", "KSHORT", "KNUM",   "KPRI",  "KNIL",  "UGET",  "USETV",  "USETS",  "USETN", "USETP",
    "UCLO",   "FNEW",   "TNEW",   "TDUP",  "GGET",  "GSET",  "TGETV",  "TGETS",  "TGETB", "TGETR",
    "TSETV",  "TSETS",  "TSETB",  "TSETM", "TSETR", "CALLM", "CALL",   "CALLMT", "CALLT", "ITERC",
    "ITERN",  "VARG",   "ISNEXT", "RETM",  "RET",   "RET0",  "RET1",   "FORI",   "FORI",  "FORL",
    "FORL",   "FORL",   "ITERL",  "ITERL", "ITERL", "LOOP",  "LOOP",   "JLOOP",  "JMP",   "BNOT",
    "BAND",   "BOR",    "BXOR",   "BSHL",  "BSHR",  "BSAR"};

static const char *const header_names[HEADERS] = {"FUNCF", "FUNCF", "FUNCF", "FUNCV",
                                                  "FUNCV", "FUNCV", "FUNCC", "FUNCC"};

/* These are machine code, by which the parts of the interpreter are found. */
#define DISPATCH "\x41\xff\x24\xee"                     /* jmp [r14 + rbp * 8] */
#define UNPACK "\xc1\xe8\x10" DISPATCH                  /* shr eax, 16 */
#define SAVE_TRACE "\x41\x55\x41\x54\x41\x53\x41\x52"   /* push r13, r12, r11, r10 */
#define LEAVE_TRACE "\x48\x8d\x4c\x24\x10"              /* lea rcx, [rsp + 16] */
#define ENTER_VM "\x53\x41\x57\x41\x56\x48\x83\xec\x28" /* push rbx, r15, r14; sub rsp, 40 */
#define ADVANCE "\x48\x83\xc3\x04"                      /* add rbx, 4 */
#define FETCH_HEADER "\x8b\x0b\x0f\xb6\xe9\x0f\xb6\xcd" /* mov ecx, [rbx]; movzx; movzx */
#define PROTECTED_CALL "\xff\xd1"                       /* call rcx */

enum { LONGEST_FUNCTION = 1 << 16, MOST_NATIVES = 1 << 14 };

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
    self->handlers[OP_JMP + 1] = find(self, self->handlers[OP_JMP], DISPATCH) + strlen(DISPATCH);
    self->exit_handler.start = find(self, self->span.start, SAVE_TRACE);
    self->exit_handler.end = find(self, self->exit_handler.start, LEAVE_TRACE);
    self->trace_end =
        (struct span){self->exit_handler.end, find(self, self->exit_handler.end, ADVANCE) + 1};
    self->callbacks = (struct span){find(self, self->trace_end.end, ENTER_VM), self->span.end};
}

void luajit_interpreter_learn(struct interpreter *self, const struct states *states)
{
    if (self->code || !states->count)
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
    self->layout = *layout;
    self->natives = ADDRESS_MAP(enum cpu_state);
    self->code = allocate(span.end - span.start, 1);
    target_read(states->target, span.start, self->code, span.end - span.start);
    find_parts(self);
}

void luajit_interpreter_free(struct interpreter *self)
{
    free(self->code);
    address_map_clear(&self->natives);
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
    return has_code(self, address, UNPACK) || has_code(self, address, DISPATCH);
}

bool luajit_is_fetching(const struct interpreter *self, uint64_t address)
{
    for (size_t done = 0; done <= strlen(FETCH_HEADER); done++)
        if (has_code(self, address - done, FETCH_HEADER ADVANCE))
            return true;
    return span_has(self->trace_end, address);
}

bool luajit_handler_calls(const struct interpreter *self, enum opcode opcode, uint64_t address)
{
    enum { CALL = 0xe8, CALL_BYTES = 5 };
    struct span helper;
    if (!module_function_at(self->module, address, &helper))
        return false;
    uint64_t end = self->handlers[opcode + 1] < self->span.end ? self->handlers[opcode + 1] : 0;
    for (uint64_t at = self->handlers[opcode]; span_has(self->span, at) && at + CALL_BYTES <= end;
         at++) {
        const uint8_t *code = self->code + (at - self->span.start);
        int32_t distance;
        memcpy(&distance, code + 1, sizeof distance);
        if (*code == CALL && at + CALL_BYTES + (uint64_t)distance == helper.start)
            return true;
    }
    return false;
}

bool luajit_is_protected_call(const struct interpreter *self, uint64_t return_address)
{
    return has_code(self, return_address - strlen(PROTECTED_CALL), PROTECTED_CALL);
}

/* Such a store ends in the offset of the field and the value. */
static bool stores(const uint8_t *code, size_t size, int64_t offset, int32_t activity)
{
    const int32_t operands[] = {(int32_t)offset, activity};
    return memmem(code, size, operands, sizeof operands);
}

/* The collector and the compiler each have one main function, which notes in the global state what
 * the VM is doing. The compiler may reach that field from its own part of the block. */
static enum cpu_state state_of_code(const struct interpreter *self, struct target *target,
                                    struct span function)
{
    size_t size = function.end - function.start;
    if (size > LONGEST_FUNCTION)
        return CPU_RUNTIME;
    uint8_t *code = allocate(size + 1, 1);
    target_read(target, function.start, code, size);
    int64_t field = offsetof(struct global_state, activity);
    bool compiles = stores(code, size, field, VM_RECORDING) ||
                    stores(code, size, field - self->layout.compiler, VM_RECORDING);
    bool collects = stores(code, size, field, VM_COLLECTING);
    free(code);
    return compiles ? CPU_COMPILER : collects ? CPU_GC : CPU_RUNTIME;
}

enum cpu_state luajit_native_state(struct interpreter *self, struct target *target,
                                   const struct native_function *call)
{
    struct span function;
    if (!self->module || call->module != self->module ||
        !module_function_at(self->module, call->address, &function))
        return CPU_RUNTIME;
    enum cpu_state *state = address_map_find(&self->natives, function.start);
    if (!state) {
        if (self->natives.count == MOST_NATIVES)
            address_map_clear(&self->natives);
        state = address_map_add(&self->natives, function.start);
        *state = state_of_code(self, target, function);
    }
    return *state;
}

const char *luajit_opcode_name(const struct interpreter *self, unsigned opcode)
{
    unsigned first_header = self->layout.first_header;
    if (opcode >= first_header)
        return opcode - first_header < HEADERS ? header_names[opcode - first_header] : NULL;
    bool is_known = opcode <= OP_JMP || first_header == LENGTH(opcode_names);
    return is_known ? opcode_names[opcode] : NULL;
}
