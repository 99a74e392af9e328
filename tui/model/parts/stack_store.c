#include "tui/model/parts/stack_store.h"

#include <stdlib.h>

void stack_store_init(struct stack_store *store)
{
    *store =
        (struct stack_store){.function_keys.length = 5, .frame_keys.length = 5, .sites.length = 3};
    PUSH(store->functions) = (struct function){.name = "", .short_name = "", .kind = FUNCTION_GAP};
    PUSH(store->frames) = (struct stack_frame){0};
    PUSH(store->stacks) = (struct stack){0};
    PUSH(store->parents) = 0;
}

void stack_store_free(struct stack_store *store)
{
    free(store->functions.items);
    free(store->frames.items);
    free(store->stacks.items);
    free(store->parents.items);
    tuples_free(&store->function_keys);
    tuples_free(&store->frame_keys);
    tuples_free(&store->sites);
    map_free(&store->stack_keys);
}
