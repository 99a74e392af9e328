#include "agent/probe/native/demangle.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This is libstdc++'s, whose header is for C++ alone. NOLINTNEXTLINE(bugprone-reserved-*) */
char *__cxa_demangle(const char *symbol, char *room, size_t *size, int *status);

enum { LONGEST_SYMBOL = 1024, MOST_REFERENCES = 24 };

/* Gives the length of an operator's name at the start of a text, whose brackets are no brackets. */
static size_t operator_length(const char *text)
{
    size_t word = strlen("operator");
    if (strncmp(text, "operator", word) != 0)
        return 0;
    if (strncmp(text + word, "()", 2) == 0)
        return word + 2;
    return word + (text[word] == ' ' ? 1 : strspn(text + word, "<>=-!+*/%&|^~[],"));
}

/* Drops all that is in brackets, and all before the last space that a name follows. */
static void simplify(char *text)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *out = text;
    bool is_after_parameters = false;
    for (const char *in = text; *in;) {
        size_t length = operator_length(in);
        if (length) {
            out = (char *)memmove(out, in, length) + length;
            in += length + (in[length] == ' ');
        } else if (strncmp(in, anonymous, strlen(anonymous)) == 0) {
            in += strlen(anonymous);
        } else if (strchr("(<[", *in)) {
            is_after_parameters |= *in == '(';
            int depth = 0;
            do
                depth += (strchr("(<[", *in) != NULL) - (strchr(")>]", *in) != NULL);
            while (*++in && depth > 0);
        } else if (*in == ' ') {
            out = is_after_parameters ? out : text;
            in += is_after_parameters ? strcspn(in, ":") : 1;
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

/* Rust ends a name with "::h" and 16 hexadecimal digits. */
static void remove_rust_hash(char *name)
{
    enum { DIGITS = 16, SUFFIX = DIGITS + 3 };
    size_t length = strlen(name);
    if (length > SUFFIX && strncmp(name + length - SUFFIX, "::h", 3) == 0 &&
        strspn(name + length - DIGITS, "0123456789abcdef") == DIGITS)
        name[length - SUFFIX] = '\0';
}

/* A reference such as "S0_" repeats an earlier part, so a few dozen can make gigabytes. */
static size_t count_references(const char *symbol)
{
    size_t count = 0;
    for (; (symbol = strpbrk(symbol, "ST")); symbol++)
        count += symbol[1 + strspn(symbol + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
    return count;
}

void demangle(const char *symbol, char *name, size_t size)
{
    char mangled[LONGEST_SYMBOL];
    snprintf(mangled, sizeof mangled, "%s", symbol);
    bool is_mangled = strncmp(mangled, "_Z", 2) == 0;
    if (!is_mangled)
        mangled[1 + strcspn(mangled + (*mangled != '\0'), ".@")] = '\0';
    char *text = is_mangled && count_references(mangled) <= MOST_REFERENCES
                     ? __cxa_demangle(mangled, NULL, NULL, NULL)
                     : NULL;
    if (text) {
        simplify(text);
        remove_rust_hash(text);
    }
    snprintf(name, size, "%s", text && *text ? text : mangled);
    free(text);
}
