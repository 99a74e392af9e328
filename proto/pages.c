#include "proto/pages.h"

#include <sys/mman.h>

void *pages_resize(void *pages, size_t old_size, size_t new_size)
{
    void *resized =
        pages ? mremap(pages, old_size, new_size, MREMAP_MAYMOVE)
              : mmap(NULL, new_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return resized == MAP_FAILED ? NULL : resized;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        munmap(pages, size);
}
