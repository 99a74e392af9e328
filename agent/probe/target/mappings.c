#include "agent/probe/target/mappings.h"

#include "agent/probe/target/files.h"
#include "agent/probe/target/image.h"
#include "proto/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_MAPS = 16 << 20, MOST_MODULES = 4096, MOST_KEPT_FILES = 256, MOST_SEGMENTS = 16 };

struct known_module {
    uint64_t start, inode;
    struct module *module; /* or NULL if the file is none */
};

/* A line is "START-END rwxp OFFSET DEVICE INODE PATH". */
static bool parse_line(char *line, struct mapping *mapping)
{
    *mapping = (struct mapping){.span.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    mapping->span.end = strtoull(line + 1, &line, 16);
    if (strnlen(line, 6) < 6)
        return false;
    mapping->is_readable = line[1] == 'r';
    mapping->is_writable = line[2] == 'w';
    mapping->is_executable = line[3] == 'x';
    mapping->is_shared = line[4] == 's';
    mapping->offset = strtoull(line + 5, &line, 16);
    line = strchrnul(line + (*line != '\0'), ' ');
    mapping->inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    mapping->is_deleted = remove_deleted_mark(line);
    mapping->path = line;
    return true;
}

/* The list is read through one thread, and another takes over if that ends. */
bool mappings_are_live(const struct mappings *mappings)
{
    char byte;
    ssize_t length = pread(mappings->maps, &byte, 1, 0);
    if (length >= 0 || errno != ESRCH)
        return length > 0;
    int thread = open_living_thread(mappings->folder);
    int maps = openat(thread, "maps", O_RDONLY | O_CLOEXEC);
    bool is_live = maps >= 0 && mappings->memory->file >= 0 &&
                   !memory_is_gone(mappings->memory->file) &&
                   dup3(maps, mappings->maps, O_CLOEXEC) >= 0;
    close_if_open(maps);
    close_if_open(thread);
    return is_live;
}

/* The list is read in parts, so lines can overlap, and it is cut short if the process ends. */
static bool read_lines(struct mappings *mappings)
{
    char *text = read_whole(mappings->maps, LARGEST_MAPS, NULL);
    if (!mappings_are_live(mappings)) {
        free(text);
        return false;
    }
    free(mappings->text);
    mappings->text = text;
    mappings->all.count = 0;
    struct mapping mapping;
    uint64_t end = 0;
    for (char *line; (line = strsep(&text, "\n"));)
        if (parse_line(line, &mapping) && mapping.span.end > end) {
            mapping.span.start = larger(mapping.span.start, end);
            end = mapping.span.end;
            PUSH(mappings->all) = mapping;
        }
    return true;
}

/* A module starts with the first page of a file, of which an executable part follows. */
static bool starts_module(const struct mappings *mappings, size_t index)
{
    const struct mapping *first = &mappings->all.items[index];
    if (strcmp(first->path, "[vdso]") == 0)
        return true;
    if (*first->path != '/' || first->offset || first->is_shared)
        return false;
    for (size_t i = index; i < smaller(mappings->all.count, index + MOST_SEGMENTS); i++) {
        const struct mapping *next = &mappings->all.items[i];
        bool is_gap = !next->inode && !next->is_readable;
        if (next->inode != first->inode && !is_gap)
            break;
        if (next->is_executable)
            return true;
    }
    return false;
}

static int open_mapped_file(const struct mappings *mappings, const struct mapping *mapping)
{
    char path[64];
    snprintf(path, sizeof path, "map_files/%" PRIx64 "-%" PRIx64, mapping->span.start,
             mapping->span.end);
    return open_regular(mappings->folder, path);
}

bool mappings_open(struct mappings *mappings)
{
    mappings->kept_files = ADDRESS_MAP(int);
    if (!read_lines(mappings))
        return false;
    for (size_t i = 0; i < mappings->all.count && mappings->kept_files.count < MOST_KEPT_FILES;
         i++) {
        const struct mapping *mapping = &mappings->all.items[i];
        if (mapping->is_deleted && starts_module(mappings, i))
            *(int *)address_map_add(&mappings->kept_files, mapping->span.start) =
                open_mapped_file(mappings, mapping);
    }
    return true;
}

static bool try_file(const struct mappings *mappings, const struct mapping *first, int file,
                     struct image *image)
{
    bool is_loaded = file >= 0 && image_from_file(image, file, mappings->memory, first->span.start);
    close_if_open(file);
    return is_loaded;
}

/* A path is the target's own in another mount namespace, but ours if it only changed its root. */
static bool load_image(const struct mappings *mappings, const struct mapping *first,
                       struct image *image)
{
    const int *kept = address_map_find(&mappings->kept_files, first->span.start);
    if (*first->path == '/' && !first->is_deleted &&
        (try_file(mappings, first, open_regular_in_root(mappings->root, first->path), image) ||
         (mappings->has_our_mounts &&
          try_file(mappings, first, open_regular(AT_FDCWD, first->path), image))))
        return true;
    if (mappings->memory->file < 0)
        return false;
    return (kept && try_file(mappings, first, dup(*kept), image)) ||
           try_file(mappings, first, open_regular(mappings->folder, "exe"), image) ||
           image_from_memory(image, mappings->memory, first->span.start);
}

static struct module *module_starting_with(struct mappings *mappings, const struct mapping *first)
{
    for (size_t i = 0; i < mappings->known.count; i++) {
        const struct known_module *known = &mappings->known.items[i];
        if (known->start == first->span.start && known->inode == first->inode &&
            (!known->module || strcmp(known->module->path, first->path) == 0))
            return known->module;
    }
    if (mappings->known.count == MOST_MODULES)
        return NULL;
    struct image image;
    struct module *module =
        load_image(mappings, first, &image) ? module_open(first->path, &image) : NULL;
    PUSH(mappings->known) = (struct known_module){first->span.start, first->inode, module};
    return module;
}

bool mapping_is_anonymous(const struct mapping *mapping)
{
    const char *path = mapping->path;
    return !*path || strncmp(path, "[anon", 5) == 0 || strcmp(path, "/dev/zero") == 0 ||
           strcmp(path, "/anon_hugepage") == 0 || strncmp(path, "/memfd:", 7) == 0 ||
           (mapping->is_deleted && mapping->is_shared);
}

/* A VM may map a part of its own text a second time, to have it near its generated code. */
static struct module *module_of_copy(const struct mappings *mappings, const struct mapping *copy)
{
    for (size_t i = 0; copy->inode && i < mappings->loaded.count; i++)
        if (strcmp(mappings->loaded.items[i]->path, copy->path) == 0)
            return mappings->loaded.items[i];
    return NULL;
}

void mappings_update(struct mappings *mappings)
{
    if (!read_lines(mappings) && mappings->loaded.count)
        return;
    struct module *module = NULL;
    mappings->loaded.count = mappings->revision = 0;
    for (size_t i = 0; i < mappings->all.count; i++) {
        struct mapping *mapping = &mappings->all.items[i];
        if (module && mapping->span.start >= module->span.end)
            module = NULL;
        if (!module && starts_module(mappings, i) &&
            (module = module_starting_with(mappings, mapping))) {
            PUSH(mappings->loaded) = module;
            mappings->revision = mappings->revision * 31 + (uintptr_t)module;
        }
        mapping->module = module;
    }
    for (size_t i = 0; i < mappings->all.count; i++) {
        struct mapping *mapping = &mappings->all.items[i];
        if (mapping->is_executable && !mapping->module)
            mapping->module = module_of_copy(mappings, mapping);
        mapping->is_generated =
            mapping->is_executable && !mapping->module && mapping_is_anonymous(mapping);
    }
}

static int compare_to_mapping(const void *address, const void *mapping)
{
    struct span span = ((const struct mapping *)mapping)->span;
    return *(const uint64_t *)address < span.start ? -1 : *(const uint64_t *)address >= span.end;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
    if (!mappings->all.count)
        return NULL;
    return bsearch(&address, mappings->all.items, mappings->all.count, sizeof(struct mapping),
                   compare_to_mapping);
}

void mappings_close(struct mappings *mappings)
{
    const int *kept;
    for (size_t cursor = 0; (kept = address_map_next(&mappings->kept_files, &cursor, NULL));)
        close_if_open(*kept);
    address_map_clear(&mappings->kept_files);
    for (size_t i = 0; i < mappings->known.count; i++)
        if (mappings->known.items[i].module)
            module_close(mappings->known.items[i].module);
    free(mappings->known.items);
    free(mappings->loaded.items);
    free(mappings->all.items);
    free(mappings->text);
    close_if_open(mappings->maps);
    close_if_open(mappings->root);
    close_if_open(mappings->folder);
}
