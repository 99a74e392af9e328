#include "agent/adapters/common/javascript/names.h"

#include "agent/adapters/common/declare.h"
#include "base/utf8.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_METHODS = 1 << 17, LARGE_SCRIPT = 2 << 20, LONGEST_CLASS = 80, LONGEST_PATTERN = 120 };

struct js_method {
    uint32_t offset;
    struct js_word owner;
};

static void add_method(void *data, struct js_mark mark)
{
    struct js_methods *methods = data;
    if (mark.kind != JS_METHOD || methods->count == MOST_METHODS)
        return;
    if (!(methods->count & (methods->count - 1))) {
        void *items = reallocarray(methods->items, 2 * methods->count + 1, sizeof *methods->items);
        if (!items)
            return;
        methods->items = items;
    }
    methods->items[methods->count++] = (struct js_method){mark.offset, mark.owner};
}

static int compare_methods(const void *a, const void *b)
{
    const struct js_method *left = a, *right = b;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

/* An engine gives a constructor the name of its class, and may have inferred one with a dot. */
static void put_class_first(struct js_text text, struct js_word word, char *name, size_t size)
{
    uint16_t units[LONGEST_CLASS];
    char owner[3 * LONGEST_CLASS + 1];
    if (word.length > LONGEST_CLASS || strchr(name, '.') ||
        !text.read(text.engine, text.string, word.start, units, word.length))
        return;
    size_t length = utf16_to_utf8(units, word.length, owner, sizeof owner);
    bool is_constructor = !strncmp(name, owner, length) && (!name[length] || name[length] == '#');
    if (is_constructor || length + 1 + strlen(name) >= size)
        return;
    bool is_accessor = !strncmp(name, "get ", 4) || !strncmp(name, "set ", 4);
    char *member = name + (is_accessor ? 4 : 0);
    memmove(member + length + 1, member, strlen(member) + 1);
    *(char *)mempcpy(member, owner, length) = '.';
}

/* Says whether the parameters at this offset follow a name, and no keyword "function". */
static bool is_written_as_method(struct js_text text, uint32_t offset)
{
    uint16_t units[128];
    char before[COUNT_OF(units) + 1] = "";
    uint32_t count = MIN(offset, (uint32_t)COUNT_OF(units));
    if (offset > text.length || !text.read(text.engine, text.string, offset - count, units, count))
        return false;
    for (size_t i = 0; i < count; i++)
        before[i] = (char)(units[i] <= ' ' ? ' ' : units[i] < 128 ? units[i] : '_');
    char *end = before + count, *name = end;
    while (name > before && (isalnum(name[-1]) || name[-1] == '_' || name[-1] == '$'))
        name--;
    if (name == end || strcmp(name, "function") == 0)
        return false;
    *name = '\0';
    return !js_name_matches("*function |*function[*]|*function[*] ", before);
}

/* A scan costs a program a sixth of what parsing did. So in a large bundle it is spent only on a
 * function that is written as a method, and not on one that may have been put on a prototype. */
size_t js_add_class(struct js_methods *methods, struct js_text text, uint32_t offset, char *name,
                    size_t size)
{
    size_t before = methods->count;
    if (!*name || (text.length > LARGE_SCRIPT && !is_written_as_method(text, offset)))
        return 0;
    if (!methods->is_read) {
        methods->is_read = true;
        if (!js_scan(text, add_method, methods))
            methods->count = 0;
        if (methods->count)
            qsort(methods->items, methods->count, sizeof *methods->items, compare_methods);
    }
    const struct js_method *method =
        methods->count ? bsearch(&(struct js_method){.offset = offset}, methods->items,
                                 methods->count, sizeof *method, compare_methods)
                       : NULL;
    if (method)
        put_class_first(text, method->owner, name, size);
    return (methods->count - before) * sizeof *method;
}

bool js_name_matches(const char *patterns, const char *name)
{
    for (size_t length; *patterns; patterns += length + (patterns[length] == '|')) {
        char pattern[128];
        length = strcspn(patterns, "|");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

bool js_is_plain_name(const char *name)
{
    enum { LONGEST = 32, MOST_DIGITS = 2 };
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$#0123456789");
    size_t digits = 0;
    for (size_t i = 0; i < length; i++)
        digits += isdigit((unsigned char)name[i]) != 0;
    return length > digits && length <= LONGEST && digits <= MOST_DIGITS && !name[length];
}

const char *js_shown_name(const char *name)
{
    return !*name || js_is_plain_name(name) ? name : "?";
}

/* The name of a package follows the last of these. So it does under pnpm and in Yarn's archives. */
bool js_package_of(const char *file, char package[PACKAGE_SIZE])
{
    static const char *const folders[] = {"/node_modules/",   "/bower_components/",
                                          "/vendor/",         "/usr/share/nodejs/",
                                          "/usr/lib/nodejs/", "/usr/share/javascript/"};
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        for (const char *at = file; (at = strstr(at, folders[i])); at++)
            if (!name || at + strlen(folders[i]) > name)
                name = at + strlen(folders[i]);
    if (strncmp(file, "node:", strlen("node:")) == 0)
        name = NODE_PACKAGE;
    if (!name)
        return false;
    size_t length = strcspn(name, "/");
    if (*name == '@' && name[length])
        length += 1 + strcspn(name + length + 1, "/");
    snprintf(package, PACKAGE_SIZE, "%.*s", (int)length, name);
    return true;
}

bool js_write_pattern(struct js_text pattern, unsigned flags, const char *letters,
                      char name[PATTERN_SIZE])
{
    uint16_t units[LONGEST_PATTERN];
    uint32_t count = MIN(pattern.length, LONGEST_PATTERN);
    if (!pattern.read(pattern.engine, pattern.string, 0, units, count))
        return false;
    *name = '/';
    name += 1 + utf16_to_utf8(units, count, name + 1, 3 * LONGEST_PATTERN + 1);
    name = stpcpy(name, count < pattern.length ? "…/" : "/");
    for (size_t i = 0; letters[i]; i++)
        if (flags >> i & 1)
            *name++ = letters[i];
    *name = '\0';
    return true;
}
