#include "compiled_methods.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "declarations.h"

#include <stdio.h>

enum { MOST_ROWS = 20000, NAMES_AT_ONCE = 5000, NAMES_A_SECOND = 400 };

void hotspot_compiled_methods_open(struct compiled_methods *table, struct code_index *index)
{
    *table = (struct compiled_methods){.index = index, .rows = ADDRESS_MAP(bool)};
}

void hotspot_compiled_methods_close(struct compiled_methods *table)
{
    address_map_clear(&table->rows);
}

static void list_block(struct compiled_methods *table, struct heap *heap, struct block *block)
{
    struct blob blob;
    if (!hotspot_cache_read(&table->index->cache, heap, block, &blob))
        return;
    const struct method *method = hotspot_method(&table->index->methods, blob.method);
    block->is_listed = method || !hotspot_jvm_is_unloading(&table->index->jvm);
    if (!method)
        return;
    char line[LINE_LABEL_SIZE];
    const char *labels[] = {method->function->name, hotspot_profile_name(blob.profile),
                            method->function->file,
                            hotspot_line_label(line, method->function->line)};
    block->listed_bytes = jittop_cell(TABLE_METHODS, "bytes", labels, COUNT_OF(labels));
    block->listed_count = jittop_cell(TABLE_METHODS, "versions", labels, COUNT_OF(labels));
    jittop_add(block->listed_bytes, block->code_size);
    jittop_add(block->listed_count, 1);
    address_map_add(&table->rows, (uintptr_t)block->listed_bytes);
}

void hotspot_compiled_methods_remove(const struct block *block)
{
    if (block->listed_bytes) {
        jittop_subtract(block->listed_bytes, block->code_size);
        jittop_subtract(block->listed_count, 1);
    }
}

static void note_unlisted(const struct compiled_methods *table, size_t count)
{
    char text[128];
    if (table->rows.count >= MOST_ROWS)
        snprintf(text, sizeof text, "The list stops at %d rows, and leaves out the other methods.",
                 MOST_ROWS);
    else
        snprintf(text, sizeof text, "The list is still growing, by %d methods a second.",
                 NAMES_A_SECOND);
    jittop_note(TABLE_METHODS, count ? text : NULL);
}

void hotspot_compiled_methods_refresh(struct compiled_methods *table)
{
    struct code_cache *cache = &table->index->cache;
    uint64_t now = table->index->jvm.now, unlisted = 0;
    uint64_t budget = (now - table->refreshed_at) / (NANOSECONDS_PER_SECOND / NAMES_A_SECOND);
    if (table->rows.count < NAMES_AT_ONCE)
        budget += NAMES_AT_ONCE - table->rows.count;
    budget = smaller(budget, NAMES_AT_ONCE);
    table->refreshed_at = now;

    for (struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        for (size_t i = 0; i < heap->blocks.count; i++) {
            struct block *block = &heap->blocks.items[i];
            if (block->profile > PROFILE_NATIVE || block->is_listed)
                continue;
            if (budget && table->rows.count < MOST_ROWS) {
                budget--;
                list_block(table, heap, block);
            } else {
                unlisted++;
            }
        }
    }
    note_unlisted(table, unlisted);
}
