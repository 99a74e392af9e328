#include "agent/adapters/node/inside/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { HIGH_DESCRIPTOR = 255 };

/* It takes a high number, so that the program's own files get the numbers that they would. */
bool own_memory_open(struct own_memory *memory)
{
    int low = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (low < 0)
        return false;
    int high = fcntl(low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    high = high >= 0 ? high : fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
    memory->descriptor = high;
    return high >= 0;
}

void own_memory_close(struct own_memory *memory)
{
    close(memory->descriptor);
}

static bool read_fresh(const struct own_memory *memory, uint64_t address, void *bytes, size_t size)
{
    int saved_errno = errno;
    bool is_read = pread(memory->descriptor, bytes, size, (off_t)address) == (ssize_t)size;
    errno = saved_errno;
    return is_read;
}

static const uint8_t *block_at(struct own_memory *memory, uint64_t address)
{
    for (size_t i = 0; i < memory->count; i++)
        if (memory->addresses[i] == address)
            return memory->blocks[i];
    memory->count %= KEPT_BLOCKS;
    if (!read_fresh(memory, address, memory->blocks[memory->count], MEMORY_BLOCK))
        return NULL;
    memory->addresses[memory->count] = address;
    return memory->blocks[memory->count++];
}

bool own_memory_read(void *memory, uint64_t address, void *bytes, size_t size)
{
    uint64_t offset = address % MEMORY_BLOCK;
    bool is_small = size <= MEMORY_BLOCK - offset;
    const uint8_t *block = is_small ? block_at(memory, address - offset) : NULL;
    if (block)
        memcpy(bytes, block + offset, size);
    bool is_read = block || (!is_small && read_fresh(memory, address, bytes, size));
    if (!is_read)
        memset(bytes, 0, size);
    return is_read;
}

void own_memory_forget(struct own_memory *memory)
{
    int saved_errno = errno;
    uint64_t mark = (uintptr_t)memory, copy = 0;
    memory->count = 0;
    if (!read_fresh(memory, (uintptr_t)&mark, &copy, sizeof copy) || copy != mark)
        own_memory_open(memory);
    errno = saved_errno;
}

/* The kernel copies the byte onto itself, and refuses where it may not write. */
bool own_memory_is_writable(const struct own_memory *memory, void *byte)
{
    return read_fresh(memory, (uintptr_t)byte, byte, 1);
}
