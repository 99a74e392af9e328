#include "tui/model/parts/transport.h"

#include <stdlib.h>

void source_free(struct source *source)
{
    void *vectors[] = {source->tables.items,    source->cells.items,  source->incoming.items,
                       source->functions.items, source->frames.items, source->stacks.items};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        free(vectors[i]);
    *source = (struct source){0};
}

void transport_free(struct transport *transport)
{
    for (enum source_kind kind = 0; kind < SOURCES; kind++)
        source_free(&transport->sources[kind]);
    map_free(&transport->completed);
    map_free(&transport->undercounted);
}
