#include "agent/adapters/node/inside/memory.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static bool read_fresh(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec to = {bytes, size}, from = {(void *)address, size};
    return process_vm_readv(pid, &to, 1, &from, 1, 0) == (ssize_t)size;
}

static const uint8_t *block_at(struct own_memory *memory, uint64_t address)
{
    for (size_t i = 0; i < memory->count; i++)
        if (memory->addresses[i] == address)
            return memory->blocks[i];
    size_t next = memory->count %= CACHED_BLOCKS;
    if (!read_fresh(memory->pid, address, memory->blocks[next], BLOCK_SIZE))
        return NULL;
    memory->addresses[memory->count++] = address;
    return memory->blocks[next];
}

bool own_memory_read(void *data, uint64_t address, void *bytes, size_t size)
{
    struct own_memory *memory = data;
    size_t offset = address % BLOCK_SIZE;
    const uint8_t *block = size <= BLOCK_SIZE - offset ? block_at(memory, address - offset) : NULL;
    bool is_read = block || read_fresh(memory->pid, address, bytes, size);
    if (block)
        memcpy(bytes, block + offset, size);
    if (!is_read)
        memset(bytes, 0, size);
    return is_read;
}

void own_memory_forget(struct own_memory *memory)
{
    memory->pid = getpid();
    memory->count = 0;
}

bool is_writable(void *byte)
{
    struct iovec same = {byte, 1};
    return process_vm_writev(getpid(), &same, 1, &same, 1, 0) == 1;
}
