#include "places.h"

#include "../objects/lines.h"
#include "../webkitgtk.h"
#include "parse.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

bool peek(uintptr_t address, void *bytes, size_t size)
{
    struct iovec to = {bytes, size}, from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

static bool read_own_memory(void *data, uint64_t address, void *bytes, size_t size)
{
    (void)data;
    return peek(address, bytes, size);
}

struct jsc_memory own_memory(unsigned minor_version)
{
    return (struct jsc_memory){.read = read_own_memory,
                               .release = webkitgtk_release(minor_version)};
}

bool place_find(const struct jsc_memory *memory, uintptr_t code_block, const char *label,
                uint64_t bytecode, struct place *place)
{
    struct jsc_block block;
    struct jsc_function function;
    char name[LABEL_SIZE], folder[PATH_MAX];
    place->file[0] = '\0';
    place->line = 0;
    if (!jsc_block_read(memory, code_block, &block) ||
        !jsc_function_read(memory, &block, &function) ||
        !jsc_function_name(memory, &function, name, sizeof name) ||
        strncmp(label, name, strlen(name)) != 0)
        return false;
    if (!function.is_builtin && jsc_function_file(memory, &function, getcwd(folder, sizeof folder),
                                                  place->file, sizeof place->file))
        place->line = jsc_line_at(memory, &function, bytecode, &(bool){false});
    return true;
}
