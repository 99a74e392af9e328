#include "labels.h"

#include <string.h>

label *label_clear(label *self)
{
    self->length = 0;
    self->text[0] = '\0';
    return self;
}

static const char *add_bytes(label *self, const char *bytes, size_t count)
{
    size_t room = LABEL_SIZE - 1 - self->length;
    if (count > room)
        count = room;
    memcpy(self->text + self->length, bytes, count);
    self->length += count;
    self->text[self->length] = '\0';
    return self->text;
}

const char *label_add(label *self, const char *text)
{
    return add_bytes(self, text, strlen(text));
}

static const char *add_number(label *self, unsigned number)
{
    char digits[sizeof "4294967295"];
    char *end = digits + sizeof digits;
    char *first = end;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return add_bytes(self, first, (size_t)(end - first));
}

/* A file and its folder: short enough for a column, yet it tells one init.lua from another. */
static const char *end_of_path(const char *path)
{
    const char *file = strrchr(path, '/');
    if (!file)
        return path;
    const char *slash = memrchr(path, '/', (size_t)(file - path));
    const char *folder = slash ? slash + 1 : path;
    return strncmp(folder, "./", 2) == 0 ? file + 1 : folder;
}

/* Code that was loaded from a string has no name but its own beginning. */
static const char *add_excerpt(label *self, const char *source)
{
    enum { LONGEST = 32 };
    size_t length = 0;
    while (length < LONGEST && (unsigned char)source[length] >= ' ')
        length++;
    while (length > 0 && (source[length] & 0xc0) == 0x80)
        length--; /* to the start of a UTF-8 character */
    label_add(self, "[string \"");
    add_bytes(self, source, length);
    return label_add(self, source[length] ? "...\"]" : "\"]");
}

static const char *add_chunk(label *self, place where)
{
    if (!where.chunk)
        return label_add(self, "[C]");
    if (where.first_line < 0) {
        label_add(self, "builtin:");
        return label_add(self, where.chunk);
    }
    if (where.chunk[0] == '@')
        return label_add(self, end_of_path(where.chunk + 1));
    if (where.chunk[0] == '=')
        return label_add(self, where.chunk + 1);
    return add_excerpt(self, where.chunk);
}

const char *label_add_line(label *self, place where)
{
    add_chunk(self, where);
    if (where.line <= 0)
        return self->text;
    label_add(self, ":");
    return add_number(self, (unsigned)where.line);
}

const char *label_add_function(label *self, place where)
{
    where.line = where.first_line;
    return label_add_line(self, where);
}

static void add_detail(label *self, const vm *machine, lua_State *lua, int detail, bool is_opcode)
{
    const char *name = NULL;
    if (lua_type(lua, detail) == LUA_TNUMBER) {
        unsigned number = (unsigned)lua_tointeger(lua, detail);
        if (!is_opcode) {
            add_number(self, number);
            return;
        }
        name = machine->opcode_names[opcode_of(number)];
    } else if (lua_isfunction(lua, detail)) {
        name = vm_builtin_name(machine, lua, detail);
    }
    label_add(self, name ? name : "?");
}

const char *label_add_abort(label *self, const vm *machine, lua_State *lua, int reason, int detail)
{
    /* An ordinary error inside the compiler, such as a lack of memory, comes as itself. */
    if (lua_type(lua, reason) != LUA_TNUMBER)
        return label_add(self, lua_isstring(lua, reason) ? lua_tostring(lua, reason) : "error");

    int number = (int)lua_tointeger(lua, reason);
    const char *pattern = vm_abort_reason(machine, lua, number);
    if (!pattern) {
        label_add(self, "trace error ");
        return add_number(self, (unsigned)number);
    }
    const char *blank = strchr(pattern, '%');
    if (!blank || !blank[1])
        return label_add(self, pattern);
    add_bytes(self, pattern, (size_t)(blank - pattern));
    add_detail(self, machine, lua, detail, strstr(pattern, "bytecode %") != NULL);
    return label_add(self, blank + 2);
}
