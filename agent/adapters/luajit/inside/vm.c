#include "vm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>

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

/* `names` gives each opcode six characters, padded with spaces. */
static void name_opcodes(vm *self, const char *names)
{
    enum { WIDTH = 6 };
    size_t named = names ? strlen(names) / WIDTH : 0;
    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        char *name = self->opcode_names[opcode];
        if (opcode < named) {
            memcpy(name, names + opcode * WIDTH, WIDTH);
            name[strcspn(name, " ")] = '\0';
        } else {
            snprintf(name, OPCODE_NAME_SIZE, "opcode %u", opcode);
        }
    }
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

static size_t heap_bytes(lua_State *lua)
{
    return (size_t)lua_gc(lua, LUA_GCCOUNT, 0) * 1024 + (size_t)lua_gc(lua, LUA_GCCOUNTB, 0);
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
    name_opcodes(self, string_field(lua, "bcnames"));
    self->first_header = find_first_header(self, lua);
    lua_pop(lua, 2);

    self->global = layout_find_global(lua, heap_bytes(lua));
    self->compiler = layout_find_compiler(self->global);
    places_open(&self->places);
}

void vm_close(vm *self)
{
    for (size_t i = 0; i <= UINT8_MAX; i++) {
        free(self->abort_reasons[i]);
        free(self->builtin_names[i]);
    }
}

static evidence describe_trace(const vm *self, lua_State *lua, int trace)
{
    evidence facts = {0};
    ask_about_trace(lua, self->tracemc, trace, 0, 2);
    facts.summary.bytes = lua_objlen(lua, -2);
    facts.machine_code = (uintptr_t)lua_tointeger(lua, -1);

    ask_about_trace(lua, self->traceinfo, trace, 0, 1);
    facts.summary.exit_count = (unsigned)integer_field(lua, "nexit");
    facts.instructions = (unsigned)integer_field(lua, "nins");
    facts.constants = (unsigned)integer_field(lua, "nk");
    facts.link = (unsigned)integer_field(lua, "link");
    const char *link_type = string_field(lua, "linktype");
    facts.summary.falls_back = link_type && strcmp(link_type, "interpreter") == 0;
    lua_pop(lua, 3);
    return facts;
}

void vm_check_layout(vm *self, lua_State *lua, int trace, int function, unsigned position)
{
    self->layout_checked = true;
    evidence facts = describe_trace(self, lua, trace);
    facts.function = lua_topointer(lua, function);
    facts.start = vm_place(self, lua, function, position);
    facts.start_bytecode = vm_bytecode(self, lua, function, position);

    /* A snapshot lists its number of slots, its entries and an end mark. */
    ask_about_trace(lua, self->tracesnap, trace, facts.summary.exit_count - 1, 1);
    facts.last_snapshot_entries = (unsigned)lua_objlen(lua, -1) - 2;
    lua_rawgeti(lua, -1, 1);
    facts.last_snapshot_slots = (unsigned)lua_tointeger(lua, -1);
    lua_pop(lua, 2);

    self->layout_known = self->compiler && layout_agrees(self->compiler, &facts);
}

bool vm_has_trace(const vm *self, lua_State *lua, int trace)
{
    ask_about_trace(lua, self->traceinfo, trace, 0, 1);
    bool exists = lua_istable(lua, -1);
    lua_pop(lua, 1);
    return exists;
}

trace_summary vm_newest_trace(const vm *self, lua_State *lua, int trace)
{
    if (self->layout_known)
        return layout_summary(&self->compiler->newest);
    return describe_trace(self, lua, trace).summary;
}

struct place vm_place(const vm *self, lua_State *lua, int function, unsigned position)
{
    if (self->layout_known)
        return layout_place_in(lua_topointer(lua, function), position);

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
        return layout_bytecode_in(lua_topointer(lua, function), position);

    ask_about_function(lua, self->funcbc, function, position);
    instruction bytecode = (instruction)lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return bytecode;
}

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
        name = strstr(pattern, "bytecode %") ? self->opcode_names[opcode_of(number)] : digits;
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
