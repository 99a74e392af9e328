#include "agent/adapters/node/embedder.h"

#include "agent/adapters/common/declare.h"

#include <stdio.h>
#include <string.h>

/* The name of a package follows the last of these. So it does under pnpm and in Yarn's archives. */
static const char *const package_folders[] = {"/node_modules/", "/usr/share/nodejs/",
                                              "/usr/lib/nodejs/"};

void node_name_vm(char *name, size_t size, const struct heap *heap, uint64_t versions)
{
    uint64_t characters;
    char version[16] = "";
    if (heap->read(heap->data, versions, &characters, sizeof characters))
        heap->read(heap->data, characters, version, sizeof version - 1);
    int length = (int)strspn(version, "0123456789.");
    snprintf(name, size, "Node%s%.*s", length ? " " : "", length, version);
}

bool node_package_of(const char *file, char package[PACKAGE_SIZE])
{
    const char *name = strncmp(file, "node:", strlen("node:")) == 0 ? NODE_PACKAGE : NULL;
    for (size_t i = 0; i < LENGTH(package_folders) && !name; i++)
        for (const char *at = file; (at = strstr(at, package_folders[i])); at++)
            name = at + strlen(package_folders[i]);
    if (!name)
        return false;
    size_t length = strcspn(name, "/");
    if (*name == '@' && name[length])
        length += 1 + strcspn(name + length + 1, "/");
    snprintf(package, PACKAGE_SIZE, "%.*s", (int)length, name);
    return true;
}
