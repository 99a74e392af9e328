#include "listing.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/explain.h"

#include <stdio.h>

enum { MOST_ROWS = 20000, NAMES_AT_ONCE = 5000, NAMES_A_SECOND = 400 };

void hotspot_listing_open(struct listing *listing, struct code_index *index)
{
    *listing = (struct listing){.index = index, .rows = ADDRESS_MAP(bool)};
}

void hotspot_listing_close(struct listing *listing)
{
    address_map_clear(&listing->rows);
}

static void list_block(struct listing *listing, struct heap *heap, struct block *block)
{
    struct blob blob;
    if (!hotspot_cache_read(&listing->index->cache, heap, block, &blob))
        return;
    const struct method *method = hotspot_method(&listing->index->methods, blob.method);
    block->is_listed = method || !hotspot_jvm_is_unloading(&listing->index->jvm);
    if (!method)
        return;
    char line[LINE_LABEL_SIZE];
    const char *labels[] = {method->function, hotspot_profile_name(blob.profile), method->file,
                            hotspot_line_label(line, hotspot_method_line(method, NO_BCI))};
    block->listed_bytes = jittop_cell(TABLE_METHODS, "bytes", labels, LENGTH(labels));
    block->listed_count = jittop_cell(TABLE_METHODS, "versions", labels, LENGTH(labels));
    jittop_add(block->listed_bytes, block->code_size);
    jittop_add(block->listed_count, 1);
    address_map_add(&listing->rows, (uintptr_t)block->listed_bytes);
}

void hotspot_listing_remove(const struct block *block)
{
    if (block->listed_bytes) {
        jittop_subtract(block->listed_bytes, block->code_size);
        jittop_subtract(block->listed_count, 1);
    }
}

static void note_unlisted(const struct listing *listing, size_t count)
{
    char text[128];
    if (listing->rows.count >= MOST_ROWS)
        snprintf(text, sizeof text, "The list stops at %d rows, and leaves out the other methods.",
                 MOST_ROWS);
    else
        snprintf(text, sizeof text, "The list is still growing, by %d methods a second.",
                 NAMES_A_SECOND);
    jittop_note(TABLE_METHODS, count ? text : NULL);
}

void hotspot_listing_refresh(struct listing *listing)
{
    struct code_cache *cache = &listing->index->cache;
    uint64_t now = listing->index->jvm.now, unlisted = 0;
    uint64_t budget = (now - listing->refreshed_at) / (NANOSECONDS_PER_SECOND / NAMES_A_SECOND);
    if (listing->rows.count < NAMES_AT_ONCE)
        budget += NAMES_AT_ONCE - listing->rows.count;
    budget = budget < NAMES_AT_ONCE ? budget : NAMES_AT_ONCE;
    listing->refreshed_at = now;

    for (struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        for (size_t i = 0; i < heap->blocks.count; i++) {
            struct block *block = &heap->blocks.items[i];
            if (block->profile > PROFILE_NATIVE || block->is_listed)
                continue;
            if (budget && listing->rows.count < MOST_ROWS) {
                budget--;
                list_block(listing, heap, block);
                hotspot_methods_trim(&listing->index->methods);
            } else {
                unlisted++;
            }
        }
    }
    note_unlisted(listing, unlisted);
}
