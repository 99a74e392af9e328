/* The bytes of an ELF file, of which every part is checked to lie within it.
 *
 * An image is the file, mapped. Where the file is out of reach, because it was replaced or is the
 * vdso, the image is a copy of those parts of the target's memory that are asked for. It then has
 * no sections, so only .symtab is lost. Addresses here are the file's own. */
#ifndef PROBE_IMAGE_H
#define PROBE_IMAGE_H

#include "agent/probe/target/memory.h"

#include <gelf.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct image {
    uint8_t *data;
    size_t size;
    const struct memory *source; /* of a copy, or NULL */
    Elf *elf;
    uint64_t bias;
    Elf64_Phdr *segments;
    size_t segment_count;
};

/* `start` is where the target has the file's first page. Both fail unless that is the header of a
 * program or library for x86-64, and the first also if the target's memory shows another file. */
bool image_from_file(struct image *image, int file, const struct memory *memory, uint64_t start);
bool image_from_memory(struct image *image, const struct memory *memory, uint64_t start);
void image_close(struct image *image);

/* Gives the pages of a mapped file back, which would otherwise count as the probe's memory. */
void image_release(const struct image *image);

/* Gives the first segment of a type, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type);

/* Gives up to `size` bytes from an address, and fewer where its segment ends. */
struct bytes image_at(const struct image *image, uint64_t address, size_t size);

/* Gives a value of the dynamic section, or 0. */
uint64_t image_dynamic(const struct image *image, int64_t tag);

/* These give zeroes and false if there is no such section. */
bool image_section(const struct image *image, size_t index, Elf64_Shdr *section);
bool image_section_named(const struct image *image, const char *name, Elf64_Shdr *section);
struct bytes image_section_bytes(const struct image *image, const Elf64_Shdr *section);

/* Copies from an offset, or gives zeroes and false. */
bool bytes_copy(struct bytes bytes, uint64_t offset, void *out, size_t size);
uint32_t bytes_u32(struct bytes bytes, uint64_t offset);

/* Gives a text of a string table, or "". */
const char *bytes_text(struct bytes strings, uint64_t offset);

#endif
