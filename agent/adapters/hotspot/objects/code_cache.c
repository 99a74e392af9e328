#include "code_cache.h"

#include "agent/probe/kit/clock.h"

#include <stdlib.h>

enum {
    MOST_SEGMENTS = 1 << 25, /* The JVM allows 2 GB of code, in segments of at least 64 bytes. */
    MOST_BLOCKS = 1 << 20,
    UNUSED_SEGMENT = 0xFF,
    BATCH = 128,
    MOST_HOPS = 1 << 12,
    /* These nanoseconds of rest are some hundreds of times what the work takes. */
    REST_PER_HEADER = 500000,
    REST_PER_BLOCK = 50000,
};

static void open_heap(struct code_cache *cache, uint64_t address)
{
    const struct layout *at = &cache->jvm->at;
    struct target *target = cache->jvm->target;
    struct heap heap = {
        .address = address,
        .memory = {target_u64(target, address + at->heap_memory + at->space_start),
                   target_u64(target, address + at->heap_memory + at->space_limit)},
        .segment_map = target_u64(target, address + at->heap_segment_map + at->space_start),
        .segment_bits = target_u32(target, address + at->heap_segment_bits),
    };
    if (heap.segment_bits < 4 || heap.segment_bits > 16 || heap.memory.start >= heap.memory.end)
        return;
    for (size_t i = HEAP_EARLIEST_NAME; i <= HEAP_EARLIEST_NAME + 1 && !heap.name[0]; i++) {
        uint64_t name = target_u64(target, address + at->heap_segment_bits + 8 * i);
        heap.name_index = i;
        target_string(target, name, heap.name, sizeof heap.name);
        if (at->only_heap != ABSENT || strncmp(heap.name, "Code", 4) != 0)
            heap.name[0] = '\0';
    }
    cache->heaps[cache->heap_count++] = heap;
}

void hotspot_cache_open(struct code_cache *cache, struct jvm *jvm, struct cache_observer observer)
{
    *cache = (struct code_cache){
        .jvm = jvm, .observer = observer, .kinds = ADDRESS_MAP(const struct blob_kind *)};
    if (!jvm->at.has[PART_CORE])
        return;
    if (jvm->at.only_heap != ABSENT) {
        cache->times_full_variable =
            module_symbol(jvm->library, "_ZN9CodeCache19_codemem_full_countE");
        open_heap(cache, target_u64(jvm->target, jvm->at.only_heap));
        return;
    }
    uint64_t array = target_u64(jvm->target, jvm->at.heaps),
             items = target_u64(jvm->target, array + jvm->at.array_items),
             count = target_u32(jvm->target, array + jvm->at.array_length);
    for (uint64_t i = 0; i < count && i < MOST_HEAPS; i++)
        open_heap(cache, target_u64(jvm->target, items + 8 * i));
}

void hotspot_cache_close(struct code_cache *cache)
{
    for (size_t i = 0; i < cache->heap_count; i++) {
        free(cache->heaps[i].blocks.items);
        free(cache->heaps[i].spare.items);
    }
    address_map_clear(&cache->kinds);
}

static struct span span_of(const struct heap *heap, const struct block *block)
{
    return (struct span){heap->memory.start + ((uint64_t)block->start << heap->segment_bits),
                         heap->memory.start + ((uint64_t)block->end << heap->segment_bits)};
}

/* Returns the index of the first block that ends after the segment. */
static size_t index_after(const struct heap *heap, uint64_t segment)
{
    size_t low = 0, high = heap->blocks.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (heap->blocks.items[middle].end <= segment)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_code(const struct block *block)
{
    return block->profile < PROFILE_BUFFER;
}

static bool holds(const struct block *block, const struct blob *blob)
{
    return block->profile == blob->profile && block->id == blob->id &&
           block->code_size == size_of(blob->code);
}

/* ---- Walking a heap ----------------------------------------------------------------------- */

/* Reads the heap's counters past the cache, and says whether they differ from those held. */
static bool reread_fields(const struct code_cache *cache, struct heap *heap)
{
    const struct jvm *jvm = cache->jvm;
    uint64_t words[HEAP_WORDS] = {0},
             size = smaller(jvm->at.heap_size - jvm->at.heap_segment_bits, sizeof words);
    if (cache->times_full_variable)
        heap->counts.times_full = target_u32(jvm->target, cache->times_full_variable);
    if (target_read_fresh(jvm->target, heap->address + jvm->at.heap_segment_bits, words, size) !=
            size ||
        memcmp(words, heap->words, sizeof words) == 0)
        return false;
    memcpy(heap->words, words, sizeof words);
    if (heap->name[0])
        memcpy(&heap->counts, &words[heap->name_index + 1], sizeof heap->counts);
    return true;
}

uint64_t hotspot_heap_used(const struct code_cache *cache, const struct heap *heap)
{
    if (!heap->name[0] && cache->jvm->at.only_heap == ABSENT)
        return 0;
    size_t name = heap->name[0] ? heap->name_index : HEAP_EARLIEST_NAME;
    return (heap->words[HEAP_NEXT_SEGMENT] - heap->words[name - HEAP_FREE_BEFORE_NAME])
           << heap->segment_bits;
}

/* Lists the bounds of the blocks in `spare`. */
static bool read_segment_map(const struct jvm *jvm, struct heap *heap)
{
    const struct layout *at = &jvm->at;
    uint64_t end = 0;
    target_read_fresh(jvm->target, heap->address + at->heap_memory + at->space_end, &end, 8);
    size_t count = (end - heap->memory.start) >> heap->segment_bits;
    if (count == 0 || count > MOST_SEGMENTS)
        return false;

    uint8_t *map = xcalloc(count, 1);
    bool is_read = target_read_fresh(jvm->target, heap->segment_map, map, count) == count;
    const uint8_t *last = memchr(map, UNUSED_SEGMENT, count);
    last = last ? last : map + count;
    heap->spare.count = 0;
    for (const uint8_t *block = map; is_read && block < last && heap->spare.count < MOST_BLOCKS;) {
        const uint8_t *next = memchr(block + 1, 0, (size_t)(last - block - 1));
        next = next ? next : last;
        PUSH(heap->spare) = (struct block){.start = (uint32_t)(block - map),
                                           .end = (uint32_t)(next - map),
                                           .profile = PROFILE_UNKNOWN};
        block = next;
    }
    free(map);
    return is_read;
}

/* Copies what is known of each block that starts where one did, and reports the others as gone. */
static void carry_over(struct code_cache *cache, struct heap *heap)
{
    struct block *block = heap->spare.items;
    size_t left = heap->spare.count;
    for (size_t i = 0; i < heap->blocks.count; i++) {
        const struct block *old = &heap->blocks.items[i];
        for (; left && block->start < old->start; left--)
            block++;
        if (left && block->start == old->start) {
            uint32_t end = block->end;
            *block = *old;
            block->end = end;
            block->is_suspect |= end != old->end;
        } else if (is_code(old)) {
            cache->observer.removed(cache->observer.data, old);
        }
    }
}

/* Says whether a method may have made way for this block since the last walk. */
static bool is_in_doubt(const struct jvm *jvm, const struct heap *heap, const struct block *block)
{
    for (size_t i = index_after(heap, block->start);
         i < heap->blocks.count && heap->blocks.items[i].start < block->end; i++)
        if (heap->blocks.items[i].profile <= PROFILE_NATIVE)
            return true;
    return jvm->unloaded_at > heap->walked_at;
}

/* For a moment after a block is handed out it has its last owner's header, or half of each. */
static bool is_confirmed(struct code_cache *cache, struct span span, const struct blob *blob)
{
    uint8_t header[BLOB_HEADER_SIZE] = {0};
    target_read_fresh(cache->jvm->target, span.start, header,
                      hotspot_blob_header_size(&cache->jvm->at));
    struct blob again = hotspot_blob_parse(cache->jvm, &cache->kinds, span, header);
    return again.kind == blob->kind && again.id == blob->id && again.method == blob->method &&
           again.code.end == blob->code.end;
}

static void take_header(struct code_cache *cache, struct heap *heap, struct block *block,
                        const uint8_t *header)
{
    const struct jvm *jvm = cache->jvm;
    struct span span = span_of(heap, block);
    struct blob blob = hotspot_blob_parse(jvm, &cache->kinds, span, header);
    block->is_suspect = false;
    if (holds(block, &blob))
        return;
    if (is_code(block))
        cache->observer.removed(cache->observer.data, block);
    if (blob.kind && heap->walked_at && !is_confirmed(cache, span, &blob))
        blob = (struct blob){.profile = PROFILE_UNKNOWN};

    uint64_t trusted_from = blob.id && is_in_doubt(jvm, heap, block) ? probe_now() : 0;
    *block = (struct block){.start = block->start,
                            .end = block->end,
                            .id = blob.id,
                            .code_size = size_of(blob.code),
                            .method = blob.method,
                            .trusted_from = trusted_from,
                            .profile = (uint8_t)blob.profile};
    if (!is_code(block))
        return;
    cache->observer.added(cache->observer.data, &blob);
    if (is_symbol(blob.kind->symbol, SYMBOL_TRAP))
        cache->trap_entry = blob.code.start;
}

/* Returns how many headers it read. */
static size_t read_headers(struct code_cache *cache, struct heap *heap, bool is_full)
{
    uint8_t headers[BATCH][BLOB_HEADER_SIZE];
    struct target_piece pieces[BATCH];
    struct block *batch[BATCH];
    size_t size = hotspot_blob_header_size(&cache->jvm->at), total = 0;
    for (size_t next = 0; next < heap->spare.count;) {
        size_t count = 0;
        for (; next < heap->spare.count && count < BATCH; next++) {
            struct block *block = &heap->spare.items[next];
            if (!is_full && is_code(block) && !block->is_suspect)
                continue;
            /* The heap's last block may be shorter than an nmethod's header. */
            struct span span = span_of(heap, block);
            memset(headers[count], 0, size);
            pieces[count] = (struct target_piece){.address = span.start,
                                                  .bytes = headers[count],
                                                  .size = smaller(span.end - span.start, size)};
            batch[count++] = block;
        }
        target_read_many(cache->jvm->target, pieces, count);
        for (size_t i = 0; i < count; i++)
            if (pieces[i].is_read)
                take_header(cache, heap, batch[i], headers[i]);
        total += count;
    }
    return total;
}

/* The JVM also lowers its count of blobs when it frees only the tail of one. So what a full walk
 * finds beyond that count is no mistake of ours. */
static void check_walk(const struct code_cache *cache, struct heap *heap, bool was_full)
{
    uint32_t used = 0;
    heap->is_unsettled = reread_fields(cache, heap);
    for (size_t i = 0; i < heap->blocks.count; i++) {
        used += heap->blocks.items[i].profile != PROFILE_FREE;
        heap->is_unsettled |= heap->blocks.items[i].profile == PROFILE_UNKNOWN;
    }
    if (heap->is_unsettled)
        return;
    if (was_full)
        heap->surplus = used - heap->counts.blobs;
    heap->is_miscounted = !heap->name[0] || used != heap->counts.blobs + heap->surplus;
}

static bool walk(struct code_cache *cache, struct heap *heap, bool is_full)
{
    const struct jvm *jvm = cache->jvm;
    heap->is_unsettled = true;
    if (!read_segment_map(jvm, heap))
        return false;
    carry_over(cache, heap);
    size_t headers = read_headers(cache, heap, is_full);
    __typeof__(heap->blocks) old = heap->blocks;
    heap->blocks = heap->spare;
    heap->spare = old;
    check_walk(cache, heap, headers == heap->blocks.count);

    if (headers == heap->blocks.count) {
        heap->fully_walked_at = jvm->now;
        heap->rests_fully_until = jvm->now + headers * REST_PER_HEADER;
        headers = 0;
    }
    heap->walked_at = jvm->now;
    heap->rests_until = jvm->now + headers * REST_PER_HEADER + heap->blocks.count * REST_PER_BLOCK;
    return true;
}

static void update_heap(struct code_cache *cache, struct heap *heap, bool is_urgent)
{
    uint64_t now = cache->jvm->now;
    if (heap->walked_at == now || (!is_urgent && now < heap->rests_until))
        return;
    /* A full walk at another time would start the rest that hotspot_cache_verify must wait out. */
    bool is_full = is_urgent && heap->is_miscounted && now >= heap->rests_fully_until;
    if (reread_fields(cache, heap) || heap->is_unsettled || is_full)
        walk(cache, heap, is_full);
}

/* What was compiled and is not in a heap has been freed. Where the heaps have no counts, any
 * compilation may have taken the place of other code. */
void hotspot_cache_notice_freeing(struct code_cache *cache)
{
    const struct jvm *jvm = cache->jvm;
    uint64_t freed = jvm->compilations;
    for (const struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        uint64_t counts = heap->address + jvm->at.heap_segment_bits + 8 * (heap->name_index + 1);
        if (heap->name[0])
            freed -= target_u32(jvm->target, counts + offsetof(struct heap_counts, nmethods));
    }
    cache->epoch += freed != cache->freed || !jvm->compilations;
    cache->freed = freed;
}

void hotspot_cache_update(struct code_cache *cache, bool is_urgent)
{
    for (size_t i = 0; i < cache->heap_count; i++)
        update_heap(cache, &cache->heaps[i], is_urgent);
}

bool hotspot_cache_verify(struct code_cache *cache)
{
    uint64_t now = cache->jvm->now;
    for (size_t i = 0; i < cache->heap_count; i++)
        if (cache->heaps[i].fully_walked_at != now && now < cache->heaps[i].rests_fully_until)
            return false;
    for (size_t i = 0; i < cache->heap_count; i++)
        if (cache->heaps[i].fully_walked_at != now && !walk(cache, &cache->heaps[i], true))
            return false;
    return true;
}

/* ---- Finding a blob ----------------------------------------------------------------------- */

static struct blob read_blob(struct code_cache *cache, struct span block)
{
    uint8_t header[BLOB_HEADER_SIZE] = {0};
    size_t size = hotspot_blob_header_size(&cache->jvm->at);
    if (!target_read(cache->jvm->target, block.start, header,
                     smaller(block.end - block.start, size)))
        return (struct blob){.profile = PROFILE_UNKNOWN};
    return hotspot_blob_parse(cache->jvm, &cache->kinds, block, header);
}

bool hotspot_cache_read(struct code_cache *cache, struct heap *heap, struct block *block,
                        struct blob *blob)
{
    *blob = read_blob(cache, span_of(heap, block));
    if (!holds(block, blob))
        block->is_suspect = heap->is_unsettled = true;
    return blob->kind && !block->is_suspect;
}

/* Finds a blob that is newer than the last walk without another, which a large heap makes costly.
 * A byte of the map that is not zero tells how far to go back for the start of its block. */
static bool find_new(struct code_cache *cache, const struct heap *heap, uint64_t address,
                     struct blob *blob)
{
    uint32_t segment = (uint32_t)((address - heap->memory.start) >> heap->segment_bits);
    struct block block = {.start = segment, .end = segment + 1};
    uint8_t hop;
    for (int hops = 0; (hop = target_u8(cache->jvm->target, heap->segment_map + block.start));) {
        if (hop == UNUSED_SEGMENT || hop > block.start || ++hops > MOST_HOPS)
            return false;
        block.start -= hop;
    }
    *blob = read_blob(cache, (struct span){span_of(heap, &block).start, heap->memory.end});
    return blob->kind && address >= blob->code.start && address < blob->end &&
           !is_in_doubt(cache->jvm, heap, &block);
}

static const struct block *find_in(struct code_cache *cache, struct heap *heap, uint64_t address,
                                   struct blob *blob)
{
    size_t index = index_after(heap, (address - heap->memory.start) >> heap->segment_bits);
    if (index == heap->blocks.count)
        return NULL;
    struct block *block = &heap->blocks.items[index];
    return hotspot_cache_read(cache, heap, block, blob) && address >= blob->code.start ? block
                                                                                       : NULL;
}

bool hotspot_cache_holds(const struct code_cache *cache, uint64_t address)
{
    for (size_t i = 0; i < cache->heap_count; i++)
        if (span_has(cache->heaps[i].memory, address))
            return true;
    return false;
}

bool hotspot_cache_find(struct code_cache *cache, uint64_t address, struct blob *blob)
{
    for (size_t i = 0; i < cache->heap_count; i++) {
        struct heap *heap = &cache->heaps[i];
        if (!span_has(heap->memory, address))
            continue;
        const struct block *block = find_in(cache, heap, address, blob);
        if (!block && find_new(cache, heap, address, blob))
            return true;
        if (!block) {
            update_heap(cache, heap, true);
            block = find_in(cache, heap, address, blob);
        }
        blob->trusted_from = block ? block->trusted_from : 0;
        return block != NULL;
    }
    return false;
}
