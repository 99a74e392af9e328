#include "memory.h"

#include "x86_64.h"

#include <stdlib.h>
#include <string.h>

enum { HALF = CODE_PAGE / 2, LARGEST_REGION = INT32_MAX };

static const char *const SIZE_KEYS[] = {"inline_code_size", "outlined_code_size"};

static uint64_t word_at(const struct jit_memory *memory, uint64_t address)
{
    uint64_t word;
    return memory->read(memory->source, address, &word, sizeof word) ? word : 0;
}

/* ---- Counters ------------------------------------------------------------------------------ */

/* The counters are a struct of 64-bit fields, and YJIT has a list of their names in that order.
 * Rust keeps each name as an address and a length. */
void ruby_memory_name_counters(struct jit_memory *memory, size_t size, const uint64_t *words,
                               size_t word_count)
{
    static const char first[] = "yjit_insns_count";
    size_t count = size / 8, known = 0;
    if (count > MOST_COUNTERS || !(memory->names = calloc(count + 1, LONGEST_COUNTER)))
        return;
    for (size_t i = 0; i + 1 < word_count && known < count; i += known ? 2 : 1) {
        char *name = memset(memory->names[known], 0, LONGEST_COUNTER);
        bool fits = known ? words[i + 1] < LONGEST_COUNTER : words[i + 1] == strlen(first);
        bool is_name = fits && memory->read(memory->source, words[i], name, words[i + 1]) &&
                       (known ? *name : strcmp(name, first) == 0);
        known = is_name ? known + 1 : 0;
    }
    memory->counter_count = known == count ? count : 0;
}

/* The other counters stay at 0 outside stats mode, and that would be no true count. */
static bool is_always_counted(const char *name)
{
    return strncmp(name, "compil", strlen("compil")) == 0 ||
           strncmp(name, "invalidat", strlen("invalidat")) == 0 ||
           strcmp(name, "code_gc_count") == 0 || strcmp(name, "cold_iseq_entry") == 0;
}

void ruby_memory_read_counters(struct jit_memory *memory, struct statistics *statistics)
{
    int64_t values[MOST_COUNTERS];
    if (!memory->counter_count ||
        !memory->read(memory->source, memory->counters, values, 8 * memory->counter_count))
        return;
    memory->is_counting |= values[0] != 0;
    for (size_t i = 0; i < memory->counter_count; i++) {
        if (memory->is_counting || is_always_counted(memory->names[i]))
            ruby_statistics_set(statistics, NULL, memory->names[i], values[i]);
    }
    uint64_t allocated = memory->allocator ? word_at(memory, memory->allocator) : 0;
    if (allocated)
        ruby_statistics_set(statistics, NULL, "yjit_alloc_size", (int64_t)allocated);
}

/* ---- Code size ----------------------------------------------------------------------------- */

size_t ruby_memory_add_area(struct area *areas, size_t count, struct area area)
{
    bool adjoins_code = false;
    for (size_t i = count; i > 0 && count - i < 3 && areas[count - 1].end == area.start; i--)
        adjoins_code |= areas[i - 1].is_executable;
    if (count < MOST_AREAS && (area.is_executable || adjoins_code))
        areas[count++] = area;
    return count;
}

/* Other libraries generate code too. YJIT's has, near its start, the way back to the interpreter.
 */
size_t ruby_memory_find_yjit(const struct jit_memory *memory, const struct area *areas,
                             size_t count)
{
    enum { MOST_TRIES = 8 };
    for (size_t i = 0, tries = 0; i < count && tries < MOST_TRIES; i++) {
        if (!areas[i].is_executable)
            continue;
        uint8_t bytes[CODE_PAGE];
        uint64_t size = areas[i].end - areas[i].start;
        size = size < sizeof bytes ? size : sizeof bytes;
        if (memory->read(memory->source, areas[i].start, bytes, size) &&
            memmem(bytes, size, WAY_BACK, strlen(WAY_BACK)))
            return i;
        tries++;
    }
    return count;
}

/* Ruby 3.1 maps whole megabytes, so a smaller area is only the part that is not being written. */
void ruby_memory_find_code(struct jit_memory *memory, int release, const struct area *areas,
                           size_t count)
{
    size_t first = memory->start ? count : ruby_memory_find_yjit(memory, areas, count);
    if (first < count &&
        (release > 301 || (areas[first].end - areas[first].start) % (1 << 20) == 0)) {
        memory->start = areas[first].start;
        memory->end = areas[first].end;
    }
}

/* Gives how much of a half page is code. A full one ends with a jump to the same half of a later
 * page, which a block that did not fit may follow. Like Ruby's own figure, this counts nothing for
 * a half that reaches the very end of its page. Memory that code GC gave back holds zeroes. */
static int64_t written_bytes(const struct jit_memory *memory, uint64_t start, uint64_t end)
{
    uint8_t bytes[HALF];
    size_t size = end - start < HALF ? end - start : HALF;
    if (start >= end || !memory->read(memory->source, start, bytes, size))
        return 0;
    uint8_t filler = memory->freed && !bytes[size - 1] ? 0 : FILLER;
    for (size_t after = size; after >= JUMP_SIZE; after--) {
        int32_t distance;
        memcpy(&distance, &bytes[after - sizeof distance], sizeof distance);
        uint64_t target = after + (uint64_t)distance;
        if (bytes[after - JUMP_SIZE] == JUMP && distance > 0 && target % CODE_PAGE == 0 &&
            start + target < end + CODE_PAGE)
            return (int64_t)((start + after - memory->start) % CODE_PAGE ? after : 0);
    }
    while (size && bytes[size - 1] == filler)
        size--;
    return (int64_t)size;
}

/* Ruby 3.1 maps all its code memory at once, and gives each kind of code one half of that. */
static void read_halves(const struct jit_memory *memory, struct statistics *statistics)
{
    uint64_t half = (memory->end - memory->start) / 2;
    for (size_t kind = 0; kind < 2 && word_at(memory, memory->start + half); kind++) {
        uint64_t start = memory->start + kind * half, low = start, high = start + half;
        while (low < high) {
            uint64_t middle = low + (high - low) / 2;
            if (word_at(memory, middle) == FILLER * (UINT64_MAX / 0xff))
                high = middle;
            else
                low = middle + 1;
        }
        ruby_statistics_set(statistics, NULL, SIZE_KEYS[kind], (int64_t)(low - start));
    }
}

/* Follows the areas that adjoin the start. Those that are being written are not executable, and
 * those that code GC has freed are not even readable. The end never moves back. */
static void measure_region(struct jit_memory *memory, const struct area *areas, size_t count)
{
    uint64_t next = memory->start, unreadable = 0, freed = 0;
    for (size_t i = 0; i < count && areas[i].start <= next; i++) {
        if (areas[i].end <= next)
            continue;
        bool is_apart = unreadable && (areas[i].start - memory->start) % CODE_PAGE;
        if (is_apart || areas[i].end - memory->start > LARGEST_REGION)
            break;
        unreadable += areas[i].is_readable ? 0 : areas[i].end - next;
        next = areas[i].end;
        if (areas[i].is_executable) {
            memory->end = next > memory->end ? next : memory->end;
            freed = unreadable;
        }
    }
    if (freed != memory->freed || !memory->settled) {
        memory->settled = memory->start;
        memory->settled_bytes[0] = memory->settled_bytes[1] = 0;
    }
    memory->freed = freed;
}

/* Both kinds of code move on to a new page together, so only the last two pages still change. */
static void read_pages(struct jit_memory *memory, struct statistics *statistics)
{
    int64_t bytes[2] = {memory->settled_bytes[0], memory->settled_bytes[1]};
    for (uint64_t page = memory->settled; page < memory->end; page += CODE_PAGE) {
        for (size_t kind = 0; kind < 2; kind++)
            bytes[kind] += written_bytes(memory, page + kind * HALF, memory->end);
        if (memory->end - page > 2 * (uint64_t)CODE_PAGE) {
            memory->settled = page + CODE_PAGE;
            memcpy(memory->settled_bytes, bytes, sizeof bytes);
        }
    }
    for (size_t kind = 0; kind < 2 && bytes[0]; kind++)
        ruby_statistics_set(statistics, NULL, SIZE_KEYS[kind], bytes[kind]);
    ruby_statistics_set(statistics, NULL, "code_region_size",
                        (int64_t)(memory->end - memory->start));
}

/* Pages are not executable while they are being written, and ZJIT frees none. */
static void read_mapped(struct jit_memory *memory, struct statistics *statistics,
                        const struct area *areas, size_t count)
{
    uint64_t mapped = 0;
    for (size_t i = 0; i < count; i++)
        mapped += areas[i].is_executable ? areas[i].end - areas[i].start : 0;
    memory->mapped = mapped > memory->mapped ? mapped : memory->mapped;
    if (memory->mapped)
        ruby_statistics_set(statistics, NULL, "code_region_bytes", (int64_t)memory->mapped);
}

void ruby_memory_read_code(struct jit_memory *memory, struct statistics *statistics,
                           const struct area *areas, size_t count)
{
    if (statistics->ruby.jit != &ruby_yjit) {
        read_mapped(memory, statistics, areas, count);
        return;
    }
    ruby_memory_find_code(memory, statistics->ruby.release, areas, count);
    if (!memory->start)
        return;
    if (statistics->ruby.release == 301) {
        read_halves(memory, statistics);
    } else {
        measure_region(memory, areas, count);
        read_pages(memory, statistics);
    }
}

void ruby_memory_free(struct jit_memory *memory)
{
    free(memory->names);
}
