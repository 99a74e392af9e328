/* The input is this process's own perf map, which grows by its second half and is then cut. */
#include "agent/probe/generic/perf_map.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void poll_and_look_up(struct perf_map *map, const uint8_t *data, size_t size)
{
    perf_map_poll(map);
    for (size_t i = 0; i < size; i += 8) {
        const char *name =
            perf_map_find(map, (uint64_t)data[i] << i / 8 % 16 * 4, UINT64_MAX, &(struct span){0});
        if (name && (strchr(name, '\n') || !memmem(data, size, name, strlen(name))))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct perf_map map = {.file = memfd_create("map", 0)};
    size_t half = size / 2;
    if (write(map.file, data, half) < 0)
        abort();
    poll_and_look_up(&map, data, size);
    if (write(map.file, data + half, size - half) < 0)
        abort();
    poll_and_look_up(&map, data, size);
    if (ftruncate(map.file, (off_t)half / 2) != 0)
        abort();
    poll_and_look_up(&map, data, size);
    perf_map_close(&map);
    return 0;
}
