#include "agent/probe/target/module.h"

#include "agent/probe/target/symbols.h"
#include "proto/protocol.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

struct function_entry {
    int32_t start, entry;
};

struct module_file {
    struct image image;
    bool is_used; /* since its pages were last given back */

    bool has_symbols;
    struct symbols symbols;

    /* The table of .eh_frame_hdr has a pair for each function: where it starts and where its entry
     * in .eh_frame is, both relative to the header. */
    bool has_frames;
    uint64_t header_address, frames_address;
    struct bytes table, frames;
    VECTOR(struct function_entry) own_table; /* for a program that has no such header */
    bool has_cfi;
    Dwarf_CFI *cfi;
};

static void widen(struct span *span, uint64_t start, uint64_t size)
{
    span->start = span->end ? smaller(span->start, start) : start;
    span->end = larger(span->end, start + size);
}

struct module *module_open(const char *path, const struct image *image)
{
    struct module *module = xcalloc(1, sizeof *module);
    module->path = xstrdup(path);
    module->name = basename(module->path);
    module->bias = image->bias;
    module->file = xcalloc(1, sizeof *module->file);
    module->file->image = *image;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        widen(&module->span, segment->p_vaddr + image->bias, segment->p_memsz);
        if (segment->p_flags & PF_X)
            widen(&module->text, segment->p_vaddr + image->bias, segment->p_memsz);
    }
    return module;
}

void module_close(struct module *module)
{
    dwarf_cfi_end(module->file->cfi);
    symbols_close(&module->file->symbols);
    image_close(&module->file->image);
    free(module->file->own_table.items);
    free(module->file);
    free(module->path);
    free(module);
}

void module_release(struct module *module)
{
    if (module->file->is_used)
        image_release(&module->file->image);
    module->file->is_used = false;
}

uint64_t module_address_of_offset(const struct module *module, uint64_t offset)
{
    const struct image *image = &module->file->image;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr + module->bias;
    }
    return 0;
}

/* An image that was copied from memory has no sections, but each of these lies in one segment. */
static bool segment_around(const struct image *image, const char *name, Elf64_Shdr *section)
{
    const Elf64_Phdr *frames = image_segment(image, PT_GNU_EH_FRAME), *found = NULL;
    if (strcmp(name, ".data.rel.ro") == 0)
        found = image_segment(image, PT_GNU_RELRO);
    for (size_t i = 0; frames && strcmp(name, ".rodata") == 0 && i < image->segment_count; i++) {
        const Elf64_Phdr *each = &image->segments[i];
        if (each->p_type == PT_LOAD && frames->p_vaddr - each->p_vaddr < each->p_filesz)
            found = each;
    }
    if (found)
        *section = (Elf64_Shdr){.sh_addr = found->p_vaddr, .sh_size = found->p_filesz};
    return found != NULL;
}

struct span module_section(struct module *module, const char *name)
{
    Elf64_Shdr section;
    const struct image *image = module ? &module->file->image : NULL;
    if (!image || !(image->source ? segment_around(image, name, &section)
                                  : image_section_named(image, name, &section) && section.sh_addr))
        return (struct span){0};
    uint64_t start = section.sh_addr + module->bias;
    return (struct span){start, start + section.sh_size};
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* libelf would keep a copy of the notes for each call. */
uint64_t module_note(struct module *module, const char *owner)
{
    for (size_t i = 0; module && i < module->file->image.segment_count; i++) {
        const Elf64_Phdr *segment = &module->file->image.segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        module->file->is_used = true;
        struct bytes notes =
            image_at(&module->file->image, segment->p_vaddr, smaller(segment->p_filesz, PAGE));
        uint64_t alignment = segment->p_align == 8 ? 8 : 4;
        Elf64_Nhdr note;
        for (uint64_t at = 0; bytes_copy(notes, at, &note, sizeof note);) {
            uint64_t content = round_up(at + sizeof note + note.n_namesz, alignment);
            if (note.n_namesz == strlen(owner) + 1 && content <= notes.size &&
                memcmp(notes.data + at + sizeof note, owner, note.n_namesz) == 0)
                return segment->p_vaddr + content + module->bias;
            at = round_up(content + note.n_descsz, alignment);
        }
    }
    return 0;
}

/* ---- Symbols ------------------------------------------------------------------------------ */

static struct symbols *symbols_of(struct module *module)
{
    struct module_file *file = module->file;
    if (!file->has_symbols)
        symbols_open(&file->symbols, &file->image);
    file->has_symbols = file->is_used = true;
    return &file->symbols;
}

static struct symbol in_target(const struct module *module, const struct symbol_entry *entry)
{
    return (struct symbol){entry->name, entry->address + module->bias, entry->size};
}

uint64_t module_export(struct module *module, const char *name)
{
    struct symbol_entry entry;
    bool is_found = module && symbols_find_export(symbols_of(module), name, &entry);
    return is_found ? in_target(module, &entry).address : 0;
}

uint64_t module_symbol(struct module *module, const char *name)
{
    struct symbol_entry entry;
    uint64_t address = module_export(module, name);
    if (module && !address &&
        symbols_next(symbols_of(module), &(size_t){0}, name, strlen(name) + 1, &entry))
        address = in_target(module, &entry).address;
    return address;
}

bool module_symbol_with_prefix(struct module *module, const char *prefix, struct symbol *symbol)
{
    struct symbol_entry entry;
    bool is_found =
        module && symbols_next(symbols_of(module), &(size_t){0}, prefix, strlen(prefix), &entry);
    *symbol = is_found ? in_target(module, &entry) : (struct symbol){0};
    return is_found;
}

bool module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol)
{
    struct symbol_entry entry;
    bool is_found =
        module && symbols_find_function(symbols_of(module), address - module->bias, &entry);
    *symbol = is_found ? in_target(module, &entry) : (struct symbol){0};
    return is_found;
}

uint64_t module_symbol_before(struct module *module, uint64_t address)
{
    return symbols_function_before(symbols_of(module), address - module->bias) + module->bias;
}

bool module_has_symtab(struct module *module)
{
    return module && symbols_of(module)->full.entries.size > 0;
}

/* ---- Functions ---------------------------------------------------------------------------- */

/* An entry of .eh_frame begins with its length, and has these fields of 32 bits. */
enum { ENTRY_CIE = 4, ENTRY_START = 8, ENTRY_SIZE = 12 };

static uint64_t signed_at(struct bytes bytes, uint64_t offset)
{
    return (uint64_t)(int64_t)(int32_t)bytes_u32(bytes, offset);
}

static int by_start(const void *left, const void *right)
{
    const struct function_entry *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* A program that is linked statically has .eh_frame without the header, whose table is made here.
 */
static void index_frames(struct module_file *file)
{
    Elf64_Shdr section;
    if (!image_section_named(&file->image, ".eh_frame", &section))
        return;
    file->header_address = file->frames_address = section.sh_addr;
    file->frames = image_section_bytes(&file->image, &section);
    for (uint64_t at = 0, length; (length = bytes_u32(file->frames, at)); at += ENTRY_CIE + length)
        if (bytes_u32(file->frames, at + ENTRY_CIE))
            PUSH(file->own_table) = (struct function_entry){
                (int32_t)(at + ENTRY_START + signed_at(file->frames, at + ENTRY_START)),
                (int32_t)at};
    if (file->own_table.count)
        qsort(file->own_table.items, file->own_table.count, sizeof(struct function_entry),
              by_start);
    file->table = (struct bytes){(const uint8_t *)file->own_table.items,
                                 file->own_table.count * sizeof(struct function_entry)};
}

/* Every linker for x86-64 writes .eh_frame_hdr in this one encoding. */
static void find_frames(struct module_file *file)
{
    static const uint8_t encoding[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                       DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { POINTER = 4, COUNT = 8, TABLE = 12 };
    const Elf64_Phdr *segment = image_segment(&file->image, PT_GNU_EH_FRAME);
    if (!segment) {
        index_frames(file);
        return;
    }
    struct bytes header = image_at(&file->image, segment->p_vaddr, segment->p_filesz);
    if (header.size < TABLE || memcmp(header.data, encoding, sizeof encoding) != 0)
        return;
    file->header_address = segment->p_vaddr;
    file->table = (struct bytes){
        header.data + TABLE, smaller(header.size - TABLE, 8 * (size_t)bytes_u32(header, COUNT))};
    file->frames_address = segment->p_vaddr + POINTER + signed_at(header, POINTER);
    file->frames = image_at(&file->image, file->frames_address, SIZE_MAX);
}

size_t module_function_count(struct module *module)
{
    if (!module)
        return 0;
    if (!module->file->has_frames)
        find_frames(module->file);
    module->file->has_frames = module->file->is_used = true;
    return module->file->table.size / 8;
}

static uint64_t function_start(const struct module *module, size_t index)
{
    return module->file->header_address + signed_at(module->file->table, 8 * index) + module->bias;
}

struct span module_function(struct module *module, size_t index)
{
    if (index >= module_function_count(module))
        return (struct span){0};
    const struct module_file *file = module->file;
    uint64_t start = function_start(module, index);
    uint64_t entry = file->header_address + signed_at(file->table, 8 * index + 4);
    uint64_t offset = entry - file->frames_address;
    bool agrees =
        entry + ENTRY_START + signed_at(file->frames, offset + ENTRY_START) + module->bias == start;
    return (struct span){start,
                         start + (agrees ? bytes_u32(file->frames, offset + ENTRY_SIZE) : 0)};
}

bool module_function_at(struct module *module, uint64_t address, struct span *span)
{
    size_t count = module_function_count(module), after = 0;
    *span = module ? module->text : (struct span){0};
    for (size_t end = count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (function_start(module, middle) <= address)
            after = middle + 1;
        else
            end = middle;
    }
    struct span before = after ? module_function(module, after - 1) : (struct span){0};
    if (span_has(before, address)) {
        *span = before;
        return true;
    }
    span->start = larger(span->start, before.end);
    if (after < count)
        span->end = function_start(module, after);
    return false;
}

/* This uses libdw but not libdwfl, which would search for debug files, even on the network. */
struct Dwarf_CFI_s *module_unwind_data(struct module *module)
{
    if (!module_function_count(module))
        return NULL;
    struct module_file *file = module->file;
    if (!file->has_cfi)
        file->cfi = dwarf_getcfi_elf(file->image.elf);
    file->has_cfi = true;
    return file->cfi;
}
