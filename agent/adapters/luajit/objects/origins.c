#include "origins.h"

#include <stdio.h>
#include <string.h>

#include "agent/adapters/common/declare.h"

/* ---- Packages ----------------------------------------------------------------------------- */

/* A package is the folder or the module that comes `skipped` folders after a marker. */
static const struct {
    const char *marker;
    unsigned skipped;
    const char *package; /* that all such files have */
} homes[] = {
    {"/share/lua/", 1, NULL},      {"/lib/lua/", 1, NULL},   {"/share/luajit-", 1, NULL},
    {"/lualib/", 0, NULL},         {"/vendor/", 0, NULL},    {"/nvim/lazy/", 0, NULL},
    {"/plugged/", 0, NULL},        {"/site/pack/", 2, NULL}, {"/nvim/pack/", 2, NULL},
    {"/nvim/runtime/", 0, "nvim"},
};

bool luajit_package_of(const char *file, char package[ORIGIN_NAME_SIZE])
{
    /* Neovim has some of its modules built in, under relative names. */
    if (strncmp(file, "vim/", 4) == 0 || strncmp(file, "vim.", 4) == 0)
        return snprintf(package, ORIGIN_NAME_SIZE, "nvim") > 0;
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        const char *name = strstr(file, homes[i].marker);
        name = name ? name + strlen(homes[i].marker) : NULL;
        for (unsigned skipped = 0; name && skipped < homes[i].skipped; skipped++)
            name = strchr(name, '/') ? strchr(name, '/') + 1 : NULL;
        if (!name)
            continue;
        /* The rock lua-resty-NAME holds the module resty.NAME. */
        bool is_resty = strncmp(name, "resty/", 6) == 0;
        name = homes[i].package ? homes[i].package : is_resty ? name + 6 : name;
        int length = (int)strcspn(name, strchr(name, '/') ? "/" : ".");
        return snprintf(package, ORIGIN_NAME_SIZE, "%s%.*s", is_resty ? "resty." : "", length,
                        name) > 0;
    }
    return false;
}

/* ---- Names -------------------------------------------------------------------------------- */

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define KEYWORD "function"
#define BLANKS " \t"

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* LuaJIT takes LF, CR and both pairs of them for one line break. */
static const char *skip_lines(const char *text, unsigned count)
{
    for (; count && *(text += strcspn(text, "\r\n")); count--)
        text += is_one_of(text[1], "\r\n") && text[1] != text[0] ? 2 : 1;
    return text;
}

/* Gives the first place from `at` on, before the line's end or its comment, that has this word. */
static const char *find_word(const char *at, const char *word)
{
    while (*at && !is_one_of(*at, "\r\n") && strncmp(at, "--", 2) != 0) {
        size_t length = strspn(at, WORD);
        if (length == strlen(word) && memcmp(at, word, length) == 0)
            return at;
        if (is_one_of(*at, "\"'")) {
            length = 1 + strcspn(at + 1, (char[]){*at, '\r', '\n', '\0'});
            length += at[length] == *at;
        }
        at += length ? length : 1;
    }
    return NULL;
}

/* `list` follows the opening bracket. */
static bool has_parameters(const char *list, const char *expected, bool is_method)
{
    if (is_method && strncmp(expected, "self", 4) != 0)
        return false;
    expected += is_method ? 4 : 0;
    for (size_t length;; list += length, expected += length) {
        list += strspn(list, BLANKS ",\r\n");
        expected += strspn(expected, ",");
        length = strspn(list, WORD);
        if (length != strspn(expected, WORD) || memcmp(list, expected, length) != 0)
            return false;
        if (!length)
            return is_one_of(*list, ").");
    }
}

static const char *skip_back(const char *line, const char *at, const char *set)
{
    while (at > line && is_one_of(at[-1], set))
        at--;
    return at;
}

/* Finds the name in "name = function". In "a, b = function" and "t[i].b = function" it has none. */
static size_t assigned_name(const char *line, const char *keyword, const char **name)
{
    const char *sign = skip_back(line, keyword, BLANKS);
    if (sign == line || sign[-1] != '=')
        return 0;
    const char *end = skip_back(line, sign - 1, BLANKS);
    *name = skip_back(line, end, WORD ".");
    const char *before = skip_back(line, *name, BLANKS);
    bool is_in_list = before > line && before[-1] == ',' && line + strcspn(line, "={") >= before;
    return is_in_list || **name == '.' ? 0 : (size_t)(end - *name);
}

/* Gives the length of the name that follows the keyword, or -1 if other parameters follow that. */
static int declared_name(const char *keyword, const char *parameters, const char **name)
{
    *name = keyword + strlen(KEYWORD) + strspn(keyword + strlen(KEYWORD), BLANKS);
    size_t length = strspn(*name, WORD ".:");
    const char *bracket = *name + length + strspn(*name + length, BLANKS);
    bool agrees =
        *bracket == '(' && has_parameters(bracket + 1, parameters, memchr(*name, ':', length));
    return agrees ? (int)length : -1;
}

/* Of several functions on one line, only their parameters tell which is meant. */
bool luajit_name_in_source(const char *source, struct definition definition,
                           char name[ORIGIN_NAME_SIZE])
{
    enum { LONGEST_LINE = 1024 };
    const char *line = skip_lines(source, definition.first_line - 1), *found = NULL, *start;
    if (strcspn(line, "\r\n") > LONGEST_LINE ||
        !find_word(skip_lines(line, definition.last_line - definition.first_line), "end"))
        return false;
    for (const char *at = line; (at = find_word(at, KEYWORD)); at += strlen(KEYWORD)) {
        if (declared_name(at, definition.parameters, &start) < 0)
            continue;
        if (found)
            return false;
        found = at;
    }
    if (!found)
        return false;
    size_t length = (size_t)declared_name(found, definition.parameters, &start);
    length = length ? length : assigned_name(line, found, &start);
    return length && length < ORIGIN_NAME_SIZE &&
           snprintf(name, ORIGIN_NAME_SIZE, "%.*s", (int)length, start) > 0;
}
