#include "agent/probe/target/image.h"

#include "base/memory.h"
#include "proto/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_IMAGE = INT32_MAX, LARGEST_COPY = 16 << 20, LARGEST_DYNAMIC = 16384 };

bool bytes_copy(struct bytes bytes, uint64_t offset, void *out, size_t size)
{
    bool is_inside = offset < bytes.size && size <= bytes.size - offset;
    if (is_inside)
        memcpy(out, bytes.data + offset, size);
    else
        memset(out, 0, size);
    return is_inside;
}

uint32_t bytes_u32(struct bytes bytes, uint64_t offset)
{
    uint32_t number;
    bytes_copy(bytes, offset, &number, sizeof number);
    return number;
}

const char *bytes_text(struct bytes strings, uint64_t offset)
{
    bool is_sound = offset < strings.size && strings.data[strings.size - 1] == '\0';
    return is_sound ? (const char *)strings.data + offset : "";
}

static struct bytes slice(const struct image *image, uint64_t offset, uint64_t size)
{
    if (offset >= image->size)
        return (struct bytes){0};
    return (struct bytes){image->data + offset, smaller(size, image->size - offset)};
}

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type)
{
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return NULL;
}

static bool take_segments(struct image *image, Elf *elf, uint64_t start)
{
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    const Elf64_Phdr *segments =
        header && header->e_machine == EM_X86_64 ? elf64_getphdr(elf) : NULL;
    if (!segments || header->e_phnum > PAGE / sizeof *segments)
        return false;
    image->segment_count = header->e_phnum;
    image->segments = memcpy(xcalloc(header->e_phnum, sizeof *segments), segments,
                             header->e_phnum * sizeof *segments);
    const Elf64_Phdr *first = image_segment(image, PT_LOAD);
    if (first)
        image->bias = start - (first->p_vaddr - first->p_offset);
    return first != NULL;
}

static Elf *elf_in(void *bytes, size_t size)
{
    elf_version(EV_CURRENT);
    return elf_memory(bytes, size);
}

static bool map(struct image *image, size_t size, int protection, int flags, int file)
{
    void *data = size <= LARGEST_IMAGE ? mmap(NULL, size, protection, flags, file, 0) : MAP_FAILED;
    if (data == MAP_FAILED)
        return false;
    image->data = data;
    image->size = size;
    return true;
}

/* The first page holds the headers and the build id, so it tells one build from another. */
bool image_from_file(struct image *image, int file, const struct memory *memory, uint64_t start)
{
    uint8_t ours[PAGE], theirs[PAGE];
    struct stat status;
    ssize_t length = pread(file, ours, sizeof ours, 0);
    *image = (struct image){0};
    if (fstat(file, &status) == 0 && length > SELFMAG && memcmp(ours, ELFMAG, SELFMAG) == 0 &&
        memcmp(ours, theirs, memory_read_fresh(memory, start, theirs, (size_t)length)) == 0 &&
        map(image, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file) &&
        take_segments(image, image->elf = elf_in(image->data, image->size), start))
        return true;
    image_close(image);
    return false;
}

static size_t loaded_size(const struct image *image)
{
    size_t size = PAGE;
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_LOAD)
            size = larger(size, image->segments[i].p_offset + image->segments[i].p_filesz);
    return size;
}

/* The size of a copy is known only from its segments, so its first page is parsed apart. */
bool image_from_memory(struct image *image, const struct memory *memory, uint64_t start)
{
    union {
        Elf64_Ehdr header;
        uint8_t bytes[PAGE];
    } page;
    *image = (struct image){.source = memory};
    if (memory_read_fresh(memory, start, &page, PAGE) != PAGE)
        return false;
    page.header.e_shoff = page.header.e_shnum = page.header.e_shstrndx = 0;
    Elf *head = elf_in(&page, PAGE);
    bool is_mapped =
        take_segments(image, head, start) && map(image, loaded_size(image), PROT_READ | PROT_WRITE,
                                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    elf_end(head);
    if (is_mapped)
        image->elf = elf_in(memcpy(image->data, &page, PAGE), image->size);
    else
        image_close(image);
    return is_mapped;
}

void image_close(struct image *image)
{
    elf_end(image->elf);
    if (image->data)
        munmap(image->data, image->size);
    free(image->segments);
    *image = (struct image){0};
}

void image_release(const struct image *image)
{
    if (image->data && !image->source)
        madvise(image->data, image->size, MADV_DONTNEED);
}

struct bytes image_at(const struct image *image, uint64_t address, size_t size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t into = address - segment->p_vaddr, offset = segment->p_offset + into;
        if (segment->p_type != PT_LOAD || into >= segment->p_filesz || offset < sizeof(Elf64_Ehdr))
            continue;
        struct bytes bytes = slice(image, offset, smaller(size, segment->p_filesz - into));
        if (image->source && bytes.size)
            bytes.size = memory_read_fresh(image->source, address + image->bias,
                                           image->data + offset, smaller(bytes.size, LARGEST_COPY));
        return bytes;
    }
    return (struct bytes){0};
}

uint64_t image_dynamic(const struct image *image, int64_t tag)
{
    const Elf64_Phdr *segment = image_segment(image, PT_DYNAMIC);
    if (!segment)
        return 0;
    struct bytes all =
        image_at(image, segment->p_vaddr, smaller(segment->p_filesz, LARGEST_DYNAMIC));
    Elf64_Dyn entry;
    for (size_t at = 0; bytes_copy(all, at, &entry, sizeof entry) && entry.d_tag;
         at += sizeof entry)
        if (entry.d_tag == tag) {
            /* In memory, some loaders have added the bias to the addresses and some have not. */
            bool is_biased = image->source && entry.d_un.d_val >= image->bias;
            return entry.d_un.d_val - (is_biased ? image->bias : 0);
        }
    return 0;
}

bool image_section(const struct image *image, size_t index, Elf64_Shdr *section)
{
    *section = (Elf64_Shdr){0};
    return gelf_getshdr(elf_getscn(image->elf, index), section) != NULL;
}

struct bytes image_section_bytes(const struct image *image, const Elf64_Shdr *section)
{
    return slice(image, section->sh_offset, section->sh_size);
}

/* libelf's own function for names would inflate a compressed section of any size. */
bool image_section_named(const struct image *image, const char *name, Elf64_Shdr *section)
{
    size_t index = 0;
    elf_getshdrstrndx(image->elf, &index);
    image_section(image, index, section);
    struct bytes names = image_section_bytes(image, section);
    for (size_t i = 0; image_section(image, i, section); i++)
        if (strcmp(bytes_text(names, section->sh_name), name) == 0)
            return true;
    return false;
}
