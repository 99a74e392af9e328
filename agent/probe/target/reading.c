/* The part of target.h that reads memory. */
#include "agent/probe/target/private.h"
#include "agent/probe/target/residence.h"
#include "agent/probe/target/target.h"
#include "proto/protocol.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

enum {
    SCANNED_PAGES = 64,   /* at a time */
    MOST_PAGES = 4 << 20, /* whose residence one call asks about */
    CALLS_TO_GATHER = 2,
    SHORT_STRING = 128
};

bool target_read(struct target *target, uint64_t address, void *bytes, size_t size)
{
    return memory_read(&target->memory, address, bytes, size);
}

/* The machine is little-endian, so a narrow number fills the low bytes of a wide one. */
static uint64_t read_number(struct target *target, uint64_t address, size_t size)
{
    uint64_t number = 0;
    target_read(target, address, &number, size);
    return number;
}

uint64_t target_u64(struct target *target, uint64_t address)
{
    return read_number(target, address, sizeof(uint64_t));
}

uint32_t target_u32(struct target *target, uint64_t address)
{
    return (uint32_t)read_number(target, address, sizeof(uint32_t));
}

uint16_t target_u16(struct target *target, uint64_t address)
{
    return (uint16_t)read_number(target, address, sizeof(uint16_t));
}

uint8_t target_u8(struct target *target, uint64_t address)
{
    return (uint8_t)read_number(target, address, sizeof(uint8_t));
}

bool target_string(struct target *target, uint64_t address, char *text, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = smaller(smaller(size - done, SHORT_STRING), PAGE - (address + done) % PAGE);
        if (!target_read(target, address + done, text + done, part))
            break;
        if (memchr(text + done, '\0', part))
            return true;
    }
    if (size)
        *text = '\0';
    return false;
}

size_t target_read_fresh(struct target *target, uint64_t address, void *bytes, size_t size)
{
    return memory_read_fresh(&target->memory, address, bytes, size);
}

/* Returns how many of the first pieces it read with one system call. */
static size_t gather(struct target *target, struct target_piece *pieces, size_t count)
{
    struct iovec ours[IOV_MAX], theirs[IOV_MAX];
    count = smaller(count, IOV_MAX);
    for (size_t i = 0; i < count; i++) {
        ours[i] = (struct iovec){pieces[i].bytes, pieces[i].size};
        theirs[i] = (struct iovec){(void *)pieces[i].address, pieces[i].size};
    }
    ssize_t length = process_vm_readv(target->pid, ours, count, theirs, count, 0);
    /* This call goes by the pid, which after an exec or an exit is another program's. */
    if ((length < 0 && errno != EFAULT) || memory_is_gone(target->own_memory))
        target->may_gather = false;
    size_t done = 0, left = length > 0 && target->may_gather ? (size_t)length : 0;
    for (; done < count && pieces[done].size <= left; left -= pieces[done++].size)
        pieces[done].is_read = true;
    return done;
}

void target_read_many(struct target *target, struct target_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        i += count - i > CALLS_TO_GATHER && target->may_gather &&
                     target->memory.file == target->own_memory
                 ? gather(target, pieces + i, count - i)
                 : 0;
        if (i == count)
            break;
        struct target_piece *piece = &pieces[i];
        piece->is_read =
            target_read_fresh(target, piece->address, piece->bytes, piece->size) == piece->size;
        if (!piece->is_read)
            memset(piece->bytes, 0, piece->size);
    }
}

void target_forget(struct target *target)
{
    memory_forget(&target->memory);
}

uint64_t target_scan(struct target *target, uint64_t from, size_t limit,
                     bool (*visit)(void *data, uint64_t address, const void *bytes, size_t size),
                     void *data)
{
    struct residence residence = {.pagemap = target->pagemap};
    uint8_t *bytes = xcalloc(SCANNED_PAGES, PAGE);
    bool goes_on = true;
    from -= from % PAGE;
    /* The mappings are indexed anew at each turn, since `visit` may update them. */
    for (size_t i = 0; goes_on && i < target->mappings.all.count; i++) {
        struct mapping mapping = target->mappings.all.items[i];
        if (!mapping.is_readable || !mapping.is_writable || mapping.is_shared)
            continue;
        for (from = larger(from, mapping.span.start); goes_on && from < mapping.span.end;) {
            struct span run = residence_next_run(&residence, (struct span){from, mapping.span.end});
            size_t size = smaller(run.end - run.start, SCANNED_PAGES * PAGE);
            size_t length = size ? target_read_fresh(target, run.start, bytes, size) : 0;
            from = run.start + size;
            limit -= smaller(limit, size);
            goes_on = (!length || visit(data, run.start, bytes, length)) && limit &&
                      residence.pages_asked < MOST_PAGES;
        }
    }
    free(bytes);
    return goes_on ? 0 : from;
}

/* This does not use /proc/PID/smaps, which walks the whole heap and stalls the target meanwhile. */
uint64_t target_generated_bytes(struct target *target)
{
    struct residence residence = {.pagemap = target->pagemap};
    uint64_t bytes = 0;
    for (size_t i = 0; i < target->mappings.all.count; i++) {
        const struct mapping *mapping = &target->mappings.all.items[i];
        for (struct span rest = mapping->span; mapping->is_generated && rest.start < rest.end &&
                                               residence.pages_asked < MOST_PAGES;) {
            struct span run = residence_next_run(&residence, rest);
            bytes += run.end - run.start;
            rest.start = run.end;
        }
    }
    return bytes;
}
