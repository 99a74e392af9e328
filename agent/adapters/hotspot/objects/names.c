#include "names.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static const char *const primitives[UCHAR_MAX + 1] = {
    ['B'] = "byte", ['C'] = "char", ['D'] = "double", ['F'] = "float",
    ['I'] = "int",  ['J'] = "long", ['S'] = "short",  ['Z'] = "boolean",
};

static const char *const jdk_packages[] = {"java/", "javax/", "jdk/", "sun/"};

struct text {
    char bytes[3 * NAME_SIZE];
    size_t length;
};

static void add_part(struct text *text, const char *part, size_t length)
{
    if (length < sizeof text->bytes - text->length) {
        memcpy(text->bytes + text->length, part, length);
        text->length += length;
    }
}

static void add(struct text *text, const char *part)
{
    add_part(text, part, strlen(part));
}

static const char *finish(struct store *store, struct text *text)
{
    text->bytes[text->length] = '\0';
    return store_text(store, text->bytes);
}

static size_t package_length(const char *class, size_t length)
{
    while (length && class[length - 1] != '/')
        length--;
    return length;
}

static size_t length_without_address(const char *class)
{
    const char *address = strstr(class, "+0x");
    return address ? (size_t)(address - class) : strlen(class);
}

size_t hotspot_package_length(const char *class)
{
    return package_length(class, length_without_address(class));
}

/* Adds one type of a descriptor, such as "[Ljava/lang/String;", and returns what follows it. */
static const char *add_type(struct text *text, const char *type)
{
    size_t dimensions = strspn(type, "["), length = 0;
    type += dimensions;
    if (*type == 'L') {
        length = strcspn(++type, ";");
        size_t package = package_length(type, length);
        add_part(text, type + package, length - package);
    } else if (primitives[(unsigned char)*type]) {
        add(text, primitives[(unsigned char)*type]);
    }
    while (dimensions--)
        add(text, "[]");
    return type + length + (type[length] != '\0');
}

const char *hotspot_function_name(struct store *store, const char *class, const char *name,
                                  const char *descriptor)
{
    struct text text;
    text.length = 0;
    add_part(&text, class, length_without_address(class));
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] == '/')
            text.bytes[i] = '.';
    add(&text, ".");
    add(&text, name);
    add(&text, "(");
    for (const char *type = descriptor + 1; *type && *type != ')'; type = add_type(&text, type))
        if (type != descriptor + 1)
            add(&text, ", ");
    add(&text, ")");
    return finish(store, &text);
}

static bool ends_in_path(const char *path, const struct text *tail)
{
    size_t length = strlen(path);
    return length > tail->length && path[length - tail->length - 1] == '/' &&
           memcmp(path + length - tail->length, tail->bytes, tail->length) == 0;
}

const char *hotspot_file_name(struct store *store, const char *class, const char *source,
                              const char *known_path)
{
    struct text text;
    text.length = 0;
    if (!strchr(source, '/')) /* Some compilers of other languages record a path. */
        add_part(&text, class, hotspot_package_length(class));
    add(&text, source);
    if (ends_in_path(known_path, &text)) {
        text.length = 0;
        add(&text, known_path);
    }
    return finish(store, &text);
}

const char *hotspot_simple_name(struct store *store, const char *class)
{
    struct text text;
    text.length = 0;
    size_t package = hotspot_package_length(class);
    if (class[0] == '[')
        add_type(&text, class);
    else
        add_part(&text, class + package, length_without_address(class) - package);
    return finish(store, &text);
}

bool hotspot_is_of_jdk(const char *class)
{
    for (size_t i = 0; i < COUNT_OF(jdk_packages); i++)
        if (strncmp(class, jdk_packages[i], strlen(jdk_packages[i])) == 0)
            return true;
    return false;
}

bool hotspot_is_glue(const char *class)
{
    return strstr(class, "$$Lambda") ||
           fnmatch("java/lang/invoke/LambdaForm$[A-Z]*H*", class, 0) == 0 ||
           fnmatch("java/lang/invoke/*$Holder", class, 0) == 0;
}
