#include "tui/model/parts/code_store.h"

#include <stdlib.h>
#include <string.h>

uint64_t instruction_size(const struct instruction *instruction)
{
    return strlen(instruction->bytes) / 2;
}

struct compiled_code *code_store_find(const struct code_store *store, uint32_t id)
{
    uint32_t index = map_get(&store->by_id, id, 0);
    return index == NONE ? NULL : &store->pieces.items[index];
}

struct compiled_code *code_store_add(struct code_store *store, struct compiled_code code)
{
    map_put(&store->by_id, code.id, 0, (uint32_t)store->pieces.count);
    PUSH(store->pieces) = code;
    return &store->pieces.items[store->pieces.count - 1];
}

void code_store_free(struct code_store *store)
{
    for (size_t i = 0; i < store->pieces.count; i++) {
        free(store->pieces.items[i].instructions.items);
        free(store->pieces.items[i].bytecodes.items);
        free(store->pieces.items[i].exits.items);
    }
    free(store->pieces.items);
    map_free(&store->by_id);
}
