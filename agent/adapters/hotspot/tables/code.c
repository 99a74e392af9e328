#include "code.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/objects/names.h"
#include "compiled_methods.h"
#include "declarations.h"

#include <stdio.h>

enum { MOST_VERSIONS = 1 << 17, USUAL_RECOMPILATIONS = 10 };

/* The latest code for one method, tier and entry point. */
struct version {
    uint64_t nmethod, seen_at;
    uint32_t id, recompilations;
};

/* Once a class is unloaded, another method may take the address of one of its own. */
static bool is_same_method(const struct jvm *jvm, const struct version *old, uint64_t method)
{
    if (jvm->unloading_counter && jvm->unloaded_at <= old->seen_at)
        return true;
    return target_u32(jvm->target, old->nmethod + jvm->at.nmethod_id) == old->id &&
           target_u64(jvm->target, old->nmethod + jvm->at.nmethod_method) == method;
}

static void count_recompilation(const struct method *method, uint32_t so_far)
{
    jittop_add(jittop_recompilations(method->function->name), 1);
    if (so_far <= USUAL_RECOMPILATIONS || method->is_glue || hotspot_is_of_jdk(method->class->name))
        return;
    char line[LINE_LABEL_SIZE];
    const char *labels[] = {method->function->name, method->function->file,
                            hotspot_line_label(line, method->function->line)};
    jittop_add(jittop_cell(TABLE_UNSTABLE, "count", labels, COUNT_OF(labels)), 1);
}

/* Moving up a tier is no recompilation, so only the tiers in which a method stays are counted. */
static void count_version(struct code_table *table, const struct blob *blob)
{
    const struct jvm *jvm = &table->index->jvm;
    uint64_t key = blob->method ^ (uint64_t)blob->entry_bci << 48 ^ blob->level;
    struct version *version = address_map_add_within(&table->versions, key, MOST_VERSIONS);
    const struct method *method = NULL;
    if (table->is_following && version->id && is_same_method(jvm, version, blob->method))
        method = hotspot_method(&table->index->methods, blob->method);
    *version = (struct version){blob->address, jvm->now, blob->id,
                                method ? version->recompilations + 1 : 0};
    if (method)
        count_recompilation(method, version->recompilations);
}

static void add_blob(void *data, const struct blob *blob)
{
    struct code_table *table = data;
    uint64_t bytes = size_of(blob->code);
    jittop_code_add(hotspot_profile_name(blob->profile), bytes);
    if (!blob->level)
        return;
    table->seen.count++;
    table->seen.bytes += bytes;
    if (blob->level == LEVEL_C1 || blob->level == LEVEL_C2)
        count_version(table, blob);
}

static void remove_block(void *data, const struct block *block)
{
    (void)data;
    jittop_code_free(hotspot_profile_name(block->profile), block->code_size);
    hotspot_compiled_methods_remove(block);
}

/* The JVM counts a method once it is in the cache. So what it had counted before a full walk, and
 * no walk has found, was freed unseen. */
static void count_unseen(struct code_table *table)
{
    struct amount made = {table->index->jvm.compilations, table->index->jvm.compiled_bytes};
    if (made.count <= table->seen.count + table->unseen.count ||
        !hotspot_cache_verify(&table->index->cache) ||
        made.count <= table->seen.count + table->unseen.count ||
        made.bytes < table->seen.bytes + table->unseen.bytes)
        return;
    struct amount unseen = {made.count - table->seen.count, made.bytes - table->seen.bytes};
    jittop_code_set(PROFILE_UNSEEN, unseen.bytes, unseen.count);
    jittop_code_free(PROFILE_UNSEEN, unseen.bytes - table->unseen.bytes);
    table->unseen = unseen;
}

void hotspot_code_open(struct code_table *table, struct code_index *index)
{
    *table = (struct code_table){.index = index, .versions = ADDRESS_MAP(struct version)};
    hotspot_cache_open(&index->cache, &index->jvm,
                       (struct cache_observer){add_blob, remove_block, table});
    hotspot_cache_update(&index->cache, true);
    count_unseen(table);
    table->is_following = true;
}

void hotspot_code_close(struct code_table *table)
{
    address_map_clear(&table->versions);
}

static void show_heap(const struct heap *heap, uint64_t used)
{
    char quoted[sizeof heap->name];
    const char *name = sscanf(heap->name, "CodeHeap '%63[^']", quoted) == 1 ? quoted : "all code";
    jittop_set(jittop_cell(TABLE_HEAPS, "used", &name, 1), (int64_t)used);
    jittop_set(jittop_cell(TABLE_HEAPS, "limit", &name, 1),
               (int64_t)(heap->memory.end - heap->memory.start));
    jittop_set(jittop_cell(TABLE_HEAPS, "times_full", &name, 1), heap->counts.times_full);
}

void hotspot_code_refresh(struct code_table *table)
{
    struct code_cache *cache = &table->index->cache;
    hotspot_cache_update(cache, true);
    count_unseen(table);
    for (const struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++)
        if (hotspot_heap_used(cache, heap))
            show_heap(heap, hotspot_heap_used(cache, heap));
    if (cache->heap_count) {
        jittop_code_free(hotspot_profile_name(PROFILE_STUB), 0);
        jittop_complete("jittop.recompilations", 0);
    }
}
