#include "vm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>

#include "../objects/bytecode.h"
#include "../tables/tables.h"

#define AT(type, address) ((const type *)(uintptr_t)(address))

/* ---- The public interface -------------------------------------------------------------------- */

/* The text of a string that something else keeps alive, such as the table on top of the stack. */
static const char *string_field(lua_State *lua, const char *name)
{
    lua_getfield(lua, -1, name);
    const char *text = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    lua_pop(lua, 1);
    return text;
}

static int integer_field(lua_State *lua, const char *name)
{
    lua_getfield(lua, -1, name);
    int value = (int)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return value;
}

static int keep_field(lua_State *lua, const char *name)
{
    lua_getfield(lua, -1, name);
    return luaL_ref(lua, LUA_REGISTRYINDEX);
}

static void copy_list(lua_State *lua, const char *name, char *copies[UINT8_MAX + 1])
{
    lua_getfield(lua, -1, name);
    for (int i = 0; i <= UINT8_MAX && lua_istable(lua, -1); i++) {
        lua_rawgeti(lua, -1, i);
        copies[i] = lua_type(lua, -1) == LUA_TSTRING ? strdup(lua_tostring(lua, -1)) : NULL;
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void ask_about_function(lua_State *lua, int question, int function, unsigned position)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, question);
    lua_pushvalue(lua, function);
    lua_pushinteger(lua, position);
    lua_call(lua, 2, 1);
}

static void ask_about_trace(lua_State *lua, int question, int trace, unsigned exit, int answers)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, question);
    lua_pushinteger(lua, trace);
    lua_pushinteger(lua, exit);
    lua_call(lua, 2, answers);
}

/* Pushes the module, or an empty table. It stays loaded only if the program had loaded it. */
static bool try_require(lua_State *lua, const char *module)
{
    int loaded = lua_gettop(lua) + 1;
    lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
    lua_getfield(lua, loaded, module);
    lua_getglobal(lua, "require");
    lua_pushstring(lua, module);
    bool is_found = lua_pcall(lua, 1, 1, 0) == 0 && lua_istable(lua, -1);
    lua_insert(lua, -2);
    lua_setfield(lua, loaded, module);
    if (!is_found)
        lua_newtable(lua);
    lua_replace(lua, loaded);
    lua_settop(lua, loaded);
    return is_found;
}

/* Opcodes are renumbered between versions, but a chunk always begins with FUNCV. */
static unsigned find_first_header(const vm *self, lua_State *lua)
{
    if (luaL_loadstring(lua, "") != 0)
        lua_error(lua);
    instruction header = vm_bytecode(self, lua, lua_gettop(lua), 0);
    lua_pop(lua, 1);
    return opcode_of(header) - FUNCV;
}

/* It follows no pointer that it has not checked. */
static void find_compiler(vm *self, lua_State *lua)
{
    const struct thread *thread = (const struct thread *)lua;
    size_t heap_bytes =
        (size_t)lua_gc(lua, LUA_GCCOUNT, 0) * 1024 + (size_t)lua_gc(lua, LUA_GCCOUNTB, 0);
    if (sizeof(void *) != SLOT || thread->tag != THREAD_TAG || thread->global % SLOT ||
        AT(struct global_state, thread->global)->heap_bytes != heap_bytes)
        return;
    self->global = (struct global_state *)(uintptr_t)thread->global;
    size_t offset = luajit_find_compiler(self->global);
    self->compiler = offset ? AT(struct compiler, thread->global + offset) : NULL;
}

void vm_open(vm *self, lua_State *lua)
{
    try_require(lua, "jit.util");
    self->funcbc = keep_field(lua, "funcbc");
    self->funcinfo = keep_field(lua, "funcinfo");
    self->traceinfo = keep_field(lua, "traceinfo");
    self->tracemc = keep_field(lua, "tracemc");
    self->tracesnap = keep_field(lua, "tracesnap");
    if (self->traceinfo == LUA_REFNIL)
        luaL_error(lua, "this LuaJIT has no JIT compiler, or hides jit.util");

    self->has_names = try_require(lua, "jit.vmdef");
    copy_list(lua, "traceerr", self->abort_reasons);
    copy_list(lua, "ffnames", self->builtin_names);
    self->first_header = find_first_header(self, lua);
    lua_pop(lua, 2);

    find_compiler(self, lua);
    places_open(&self->places);
}

void vm_close(vm *self)
{
    places_close(&self->places);
    for (size_t i = 0; i <= UINT8_MAX; i++) {
        free(self->abort_reasons[i]);
        free(self->builtin_names[i]);
    }
}

bool vm_has_trace(const vm *self, lua_State *lua, int trace)
{
    ask_about_trace(lua, self->traceinfo, trace, 0, 1);
    bool exists = lua_istable(lua, -1);
    lua_pop(lua, 1);
    return exists;
}

/* Fills in those fields that the public interface tells. */
static struct trace ask_for_trace(const vm *self, lua_State *lua, int number)
{
    ask_about_trace(lua, self->tracemc, number, 0, 2);
    struct trace trace = {.bytes = (uint32_t)lua_objlen(lua, -2),
                          .machine_code = (uint64_t)lua_tointeger(lua, -1)};
    ask_about_trace(lua, self->traceinfo, number, 0, 1);
    trace.snapshot_count = (uint16_t)integer_field(lua, "nexit");
    trace.instructions_end = (uint32_t)(IR_BIAS + 1 + integer_field(lua, "nins"));
    trace.link = (uint16_t)integer_field(lua, "link");
    const char *link_type = string_field(lua, "linktype");
    trace.link_type = link_type && strcmp(link_type, "interpreter") == 0 ? LINKS_TO_INTERPRETER : 0;
    lua_pop(lua, 3);
    return trace;
}

/* ---- The private structures ------------------------------------------------------------------ */

static struct place place_before(const instruction *header, unsigned position)
{
    const struct prototype *function = (const struct prototype *)header - 1;
    bool has_line = function->line_offsets && position < function->bytecode_count;
    size_t width = line_offset_bytes(function);
    int32_t offset = 0;
    if (has_line && position)
        memcpy(&offset, AT(char, function->line_offsets) + (position - 1) * width, width);
    return (struct place){.chunk = AT(char, function->chunk + sizeof(struct string)),
                          .chunk_id = AT(struct string, function->chunk)->id,
                          .first_line = function->first_line,
                          .line = has_line ? function->first_line + offset : 0,
                          .position = position};
}

static const instruction *target_of(const struct trace *trace, unsigned exit)
{
    const struct snapshot *snapshot = AT(struct snapshot, trace->snapshots) + exit;
    uint64_t packed;
    memcpy(&packed, AT(uint32_t, trace->entries) + snapshot->first_entry + snapshot->entries,
           sizeof packed);
    return AT(instruction, packed >> 8);
}

/* The slot of the trace that is being recorded leads into the compiler. */
const struct trace *vm_trace(const vm *self, unsigned number)
{
    const struct compiler *compiler = self->compiler;
    uint64_t address = number < compiler->trace_slots ? AT(uint64_t, compiler->traces)[number] : 0;
    return AT(struct trace, address) == &compiler->newest ? NULL : AT(struct trace, address);
}

struct place vm_exit_place(const vm *self, const struct trace *trace, unsigned exit,
                           const char **opcode)
{
    const instruction *target = target_of(trace, exit), *header = target;
    const struct trace *entered =
        opcode_of(*target) == OP_JLOOP ? vm_trace(self, operand_d(*target)) : NULL;
    const char *name = luajit_opcode_name(self->first_header,
                                          opcode_of(entered ? entered->start_bytecode : *target));
    while (opcode_of(*header) < self->first_header)
        header--;
    bool is_lua = opcode_of(*header) < self->first_header + FUNCC;
    *opcode = !is_lua ? "FUNCC" : name ? name : UNRESOLVED;
    return is_lua ? place_before(header, (unsigned)(target - header)) : (struct place){0};
}

/* Each test vouches for the pointer that the next one follows. */
static bool agrees(const vm *self, lua_State *lua, int number, int function, unsigned position)
{
    const struct trace *trace = &self->compiler->newest, told = ask_for_trace(self, lua, number);
    const struct closure *closure = lua_topointer(lua, function);
    if (trace->machine_code != told.machine_code || trace->bytes != told.bytes ||
        trace->snapshot_count != told.snapshot_count || trace->link != told.link ||
        trace->instructions_end != told.instructions_end || closure->builtin ||
        closure->bytecode != trace->start_prototype + sizeof(struct prototype) ||
        trace->start != closure->bytecode + position * sizeof(instruction))
        return false;

    const instruction *header = AT(instruction, closure->bytecode);
    struct place start = place_before(header, position),
                 said = vm_place(self, lua, function, position);

    /* A snapshot lists its number of slots, its entries and an end mark. */
    ask_about_trace(lua, self->tracesnap, number, told.snapshot_count - 1U, 1);
    size_t entries = lua_objlen(lua, -1) - 2;
    lua_pop(lua, 1);

    /* The first exit of a trace leads back into the function in which it starts. */
    return start.chunk == said.chunk && start.first_line == said.first_line &&
           start.line == said.line &&
           AT(struct snapshot, trace->snapshots)[told.snapshot_count - 1].entries == entries &&
           (uintptr_t)target_of(trace, 0) - closure->bytecode <
               AT(struct prototype, trace->start_prototype)->bytecode_count * sizeof(instruction);
}

/* ---- Whichever serves ------------------------------------------------------------------------ */

struct trace vm_newest_trace(vm *self, lua_State *lua, int number, int function, unsigned position)
{
    if (!self->layout_checked)
        self->layout_known = self->compiler && agrees(self, lua, number, function, position);
    self->layout_checked = true;
    return self->layout_known ? self->compiler->newest : ask_for_trace(self, lua, number);
}

struct place vm_place(const vm *self, lua_State *lua, int function, unsigned position)
{
    const struct closure *closure = lua_topointer(lua, function);
    if (self->layout_known)
        return closure->builtin ? (struct place){0}
                                : place_before(AT(instruction, closure->bytecode), position);

    ask_about_function(lua, self->funcinfo, function, position);
    struct place found = {.chunk = string_field(lua, "source"),
                          .first_line = integer_field(lua, "linedefined"),
                          .line = integer_field(lua, "currentline"),
                          .position = position};
    lua_pop(lua, 1);
    return found;
}

instruction vm_bytecode(const vm *self, lua_State *lua, int function, unsigned position)
{
    if (self->layout_known)
        return AT(instruction,
                  AT(struct closure, lua_topointer(lua, function))->bytecode)[position];

    ask_about_function(lua, self->funcbc, function, position);
    instruction bytecode = (instruction)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return bytecode;
}

/* ---- Aborts ---------------------------------------------------------------------------------- */

static uint8_t builtin_number(const vm *self, lua_State *lua, int function)
{
    if (self->layout_known)
        return ((const struct closure *)lua_topointer(lua, function))->builtin;
    ask_about_function(lua, self->funcinfo, function, 0);
    int builtin = integer_field(lua, "ffid");
    lua_pop(lua, 1);
    return (uint8_t)builtin;
}

static const char *pattern_of(const vm *self, lua_State *lua, int reason)
{
    return self->abort_reasons[(uint8_t)lua_tointeger(lua, reason)];
}

/* Only a reason with a blank sets the detail, which is otherwise left from an earlier abort. */
uint64_t vm_abort_key(const vm *self, lua_State *lua, int reason, int detail)
{
    if (lua_type(lua, reason) != LUA_TNUMBER)
        return UINT64_MAX;
    const char *pattern = pattern_of(self, lua, reason);
    uint64_t key = (uint64_t)lua_tointeger(lua, reason) << 32;
    if (!pattern || !strchr(pattern, '%'))
        return key;
    return key | (lua_isfunction(lua, detail) ? builtin_number(self, lua, detail)
                                              : (uint32_t)lua_tointeger(lua, detail));
}

/* Fills in the one blank of a reason: with an opcode, a number or a built-in function. */
static void fill_in(const vm *self, lua_State *lua, const char *pattern, int detail, char *text)
{
    const char *blank = strchr(pattern, '%'), *name = NULL;
    char digits[sizeof "4294967295"];
    if (lua_type(lua, detail) == LUA_TNUMBER) {
        unsigned number = (unsigned)lua_tointeger(lua, detail);
        snprintf(digits, sizeof digits, "%u", number);
        name =
            strstr(pattern, "bytecode %") ? luajit_opcode_name(self->first_header, number) : NULL;
        name = name ? name : digits;
    } else if (lua_isfunction(lua, detail)) {
        name = self->builtin_names[builtin_number(self, lua, detail)];
    }
    snprintf(text, LABEL_SIZE, "%.*s%s%s", (int)(blank - pattern), pattern, name ? name : "?",
             blank[1] ? blank + 2 : "");
}

void vm_word_abort(const vm *self, lua_State *lua, int reason, int detail, char text[LABEL_SIZE])
{
    /* An ordinary error inside the compiler comes as its message, which may quote the source. */
    if (lua_type(lua, reason) != LUA_TNUMBER) {
        snprintf(text, LABEL_SIZE, "error in the compiler, such as a lack of memory or stack");
        return;
    }
    int number = (int)lua_tointeger(lua, reason);
    const char *pattern = pattern_of(self, lua, reason);
    if (!pattern)
        snprintf(text, LABEL_SIZE, "trace error %d", number);
    else if (strchr(pattern, '%'))
        fill_in(self, lua, pattern, detail, text);
    else
        snprintf(text, LABEL_SIZE, "%s", pattern);
}
