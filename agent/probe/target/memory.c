#include "agent/probe/target/memory.h"

#include "agent/probe/target/files.h"
#include "base/memory.h"
#include "proto/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CACHE_BITS = 8, CACHED_PAGES = 1 << CACHE_BITS };

struct page_cache {
    struct cached_page {
        uint64_t number, epoch;
        bool is_readable;
    } pages[CACHED_PAGES];
    uint8_t bytes[CACHED_PAGES][PAGE];
};

struct memory memory_over(int file)
{
    return (struct memory){.file = file, .epoch = 1};
}

void memory_close(struct memory *memory)
{
    close_if_open(memory->file);
    free(memory->cache);
}

/* A read at address 0 fails while the program lives, and afterwards gives nothing. */
bool memory_is_gone(int file)
{
    return pread(file, &(char){0}, 1, 0) == 0;
}

size_t memory_read_fresh(const struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    /* Readers follow many null pointers, which need no system call. */
    ssize_t length = address < PAGE ? 0 : pread(memory->file, bytes, size, (off_t)address);
    return length < 0 ? 0 : (size_t)length;
}

static const uint8_t *page_bytes(struct memory *memory, uint64_t number)
{
    if (!memory->cache)
        memory->cache = xcalloc(1, sizeof *memory->cache);
    size_t slot = (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS));
    struct cached_page *page = &memory->cache->pages[slot];
    uint8_t *bytes = memory->cache->bytes[slot];
    if (page->number != number || page->epoch != memory->epoch)
        *page = (struct cached_page){number, memory->epoch,
                                     memory_read_fresh(memory, number * PAGE, bytes, PAGE) == PAGE};
    return page->is_readable ? bytes : NULL;
}

static bool read_cached(struct memory *memory, uint64_t address, uint8_t *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t offset = (address + done) % PAGE;
        const uint8_t *page = page_bytes(memory, (address + done) / PAGE);
        if (!page)
            return false;
        part = smaller(size - done, PAGE - offset);
        memcpy(bytes + done, page + offset, part);
    }
    return true;
}

bool memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    bool is_read = size <= PAGE ? read_cached(memory, address, bytes, size)
                                : memory_read_fresh(memory, address, bytes, size) == size;
    if (!is_read)
        memset(bytes, 0, size);
    return is_read;
}

void memory_forget(struct memory *memory)
{
    memory->epoch++;
}
