#include "agent/adapters/node/embedder.h"

#include "agent/adapters/common/declare.h"

#include <stdio.h>
#include <string.h>

void node_name_vm(char *name, size_t size, const struct heap *heap, uint64_t versions)
{
    uint64_t characters;
    char version[16] = "";
    if (heap->read(heap->data, versions, &characters, sizeof characters))
        heap->read(heap->data, characters, version, sizeof version - 1);
    int length = (int)strspn(version, "0123456789.");
    snprintf(name, size, "Node%s%.*s", length ? " " : "", length, version);
}
