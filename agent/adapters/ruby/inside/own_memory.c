#include "own_memory.h"

#include "ruby_api.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The JIT may take a page away at any moment, which a plain load would not survive. */
static bool read_safely(void *descriptor, uint64_t address, void *bytes, size_t size)
{
    return pread(*(int *)descriptor, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool open_memory(struct jit_memory *memory, int *descriptor)
{
    *descriptor = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    memory->read = read_safely;
    memory->source = descriptor;
    return *descriptor >= 0;
}

static void close_memory(struct jit_memory *memory)
{
    close(*(int *)memory->source);
    memory->source = NULL;
}

/* ---- Symbols ------------------------------------------------------------------------------- */

struct ruby_module {
    const char *path;
    uintptr_t bias;
    ElfW(Phdr) constants;
};

static int find_ruby(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct ruby_module *ruby = data;
    bool is_ruby = false;
    *ruby = (struct ruby_module){.path = *module->dlpi_name ? module->dlpi_name : "/proc/self/exe",
                                 .bias = module->dlpi_addr};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        is_ruby |= (uintptr_t)rb_intern - ruby->bias - segment->p_vaddr < segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO)
            ruby->constants = *segment;
    }
    return is_ruby;
}

/* Gives a zeroed symbol if there is none. The dynamic linker has trusted this file already. */
static ElfW(Sym) find_symbol(const char *file, const char *prefix)
{
    const ElfW(Ehdr) *header = (const void *)file;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB)
            continue;
        const ElfW(Sym) *symbols = (const void *)(file + sections[i].sh_offset);
        const char *names = file + sections[sections[i].sh_link].sh_offset;
        for (size_t j = 0; j < sections[i].sh_size / sizeof *symbols; j++) {
            if (ELF64_ST_TYPE(symbols[j].st_info) == STT_OBJECT &&
                strncmp(names + symbols[j].st_name, prefix, strlen(prefix)) == 0)
                return symbols[j];
        }
    }
    return (ElfW(Sym)){0};
}

/* Gives NULL unless the file is whole, which an upgrade in progress may keep it from being. */
static char *map_file(const char *path, size_t *size)
{
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    *size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    ElfW(Ehdr) *header = mmap(NULL, *size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (header == MAP_FAILED)
        return NULL;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
        header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) <= *size)
        return (char *)header;
    munmap(header, *size);
    return NULL;
}

void own_memory_find_counters(struct jit_memory *memory)
{
    struct ruby_module ruby;
    size_t size;
    char *file = dl_iterate_phdr(find_ruby, &ruby) ? map_file(ruby.path, &size) : NULL;
    if (!file)
        return;
    ElfW(Sym) counters = find_symbol(file, YJIT_COUNTERS);
    ElfW(Sym) allocator = find_symbol(file, YJIT_ALLOCATOR(ruby_release()));
    munmap(file, size);

    int descriptor;
    if (!counters.st_size || !open_memory(memory, &descriptor))
        return;
    memory->counters = ruby.bias + counters.st_value;
    memory->allocator = allocator.st_size ? ruby.bias + allocator.st_value : 0;
    ruby_memory_name_counters(memory, counters.st_size,
                              (const uint64_t *)(ruby.bias + ruby.constants.p_vaddr),
                              ruby.constants.p_memsz / 8);
    close_memory(memory);
}

/* ---- Mappings ------------------------------------------------------------------------------ */

/* Ruby 3.4 and later name the JIT's mappings where the kernel allows it, as in "[anon:Ruby:...]".
 */
static size_t read_areas(struct area *areas)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t count = 0, size = 0;
    while (maps && getline(&line, &size, maps) > 0) {
        char *rest;
        struct area area = {.start = strtoull(line, &rest, 16)};
        area.end = strtoull(rest + 1, &rest, 16);
        area.is_readable = rest[1] == 'r';
        area.is_executable = rest[3] == 'x';
        if (!strchr(rest, '/') && (!strchr(rest, '[') || strstr(rest, "[anon:")))
            count = ruby_memory_add_area(areas, count, area);
    }
    free(line);
    if (maps)
        fclose(maps);
    return count;
}

void own_memory_read(struct jit_memory *memory, struct statistics *statistics)
{
    int descriptor;
    if (!open_memory(memory, &descriptor))
        return;
    struct area areas[MOST_AREAS];
    ruby_memory_read_code(memory, statistics, areas, read_areas(areas));
    ruby_memory_read_counters(memory, statistics);
    close_memory(memory);
}
