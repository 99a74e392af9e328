#include "path.h"

#include <stdbool.h>
#include <string.h>

struct builder {
    char *text;
    size_t size, length;
};

static bool is_part(const char *part, size_t length, const char *name)
{
    return length == strlen(name) && memcmp(part, name, length) == 0;
}

/* Returns false when out of room. A part of `path` may be a link, past which ".." must stay. */
static bool add_parts(struct builder *result, const char *path)
{
    bool may_climb = true;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (may_climb && is_part(path, length, "..")) {
            while (result->length && result->text[--result->length] != '/')
                continue;
        } else if (!is_part(path, length, ".")) {
            if (length + 1 >= result->size - result->length)
                return false;
            result->text[result->length++] = '/';
            memcpy(result->text + result->length, path, length);
            result->length += length;
            may_climb = false;
        }
    }
    return true;
}

const char *path_absolute(char *buffer, size_t size, const char *folder, const char *path)
{
    struct builder result = {.text = buffer, .size = size};
    bool has_root =
        *path == '/' || (*path && folder && *folder == '/' && add_parts(&result, folder));
    if (!has_root || !add_parts(&result, path) || !result.length)
        return path;
    buffer[result.length] = '\0';
    return buffer;
}

const char *path_tail(const char *path)
{
    const char *file = strrchr(path, '/');
    if (!file)
        return path;
    const char *slash = memrchr(path, '/', (size_t)(file - path));
    const char *folder = slash ? slash + 1 : path;
    return strncmp(folder, "./", 2) == 0 ? file + 1 : folder;
}
