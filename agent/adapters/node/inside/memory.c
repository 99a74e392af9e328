#include "agent/adapters/node/inside/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096 };

/* The kernel fetches the mask before it refuses the operation, so this changes nothing. It takes a
 * twentieth of the time of process_vm_readv, which pins each page. */
static bool is_readable(uint64_t address)
{
    enum { NO_OPERATION = -1, MASK_SIZE = 8 };
    int saved_errno = errno;
    bool was_fetched =
        syscall(SYS_rt_sigprocmask, NO_OPERATION, address, NULL, MASK_SIZE) != 0 && errno == EINVAL;
    errno = saved_errno;
    return was_fetched;
}

bool own_memory_is_guarded(void)
{
    uint64_t word = 0, kernels_page = -(uint64_t)PAGE;
    return is_readable((uintptr_t)&word) && !is_readable(kernels_page);
}

static bool has_page(struct own_memory *memory, uint64_t page)
{
    for (size_t i = 0; i < memory->count; i++)
        if (memory->readable[i] == page)
            return true;
    if (!is_readable(page))
        return false;
    memory->count %= KNOWN_PAGES;
    memory->readable[memory->count++] = page;
    return true;
}

bool own_memory_read(void *memory, uint64_t address, void *bytes, size_t size)
{
    for (uint64_t done = 0; done < size; done += PAGE - (address + done) % PAGE) {
        if (!has_page(memory, (address + done) / PAGE * PAGE)) {
            memset(bytes, 0, size);
            return false;
        }
    }
    memcpy(bytes, (const void *)address, size);
    return true;
}

void own_memory_forget(struct own_memory *memory)
{
    memory->count = 0;
}

bool is_writable(void *byte)
{
    struct iovec same = {byte, 1};
    return process_vm_writev(getpid(), &same, 1, &same, 1, 0) == 1;
}
