#include "agent/probe/target/symbols.h"

#include "proto/protocol.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SYMBOLS = 2 << 20,
    LARGEST_HASH_TABLE = 2 << 20,
    SYMBOLS_BETWEEN_RELEASES = 8192,
    MOST_ALIASES = 16
};

struct function_start {
    uint32_t address, index;
};

/* The layout of DT_GNU_HASH: these four words, a Bloom filter, the buckets, and the chains. */
struct gnu_hash {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
};

static uint32_t bucket_at(struct bytes table, const struct gnu_hash *header, uint64_t bucket)
{
    return bytes_u32(table, sizeof *header + 8 * (uint64_t)header->filter_words + 4 * bucket);
}

/* A chain holds each symbol's hash, with the lowest bit set on the last of a bucket. */
static uint32_t chain_at(struct bytes table, const struct gnu_hash *header, uint32_t index)
{
    return bucket_at(table, header, (uint64_t)header->bucket_count + index - header->first_symbol);
}

/* The dynamic section does not say how many symbols there are, but either hash table tells. */
static size_t count_exports(const struct symbols *symbols)
{
    struct gnu_hash header;
    if (!bytes_copy(symbols->gnu_hash, 0, &header, sizeof header))
        return bytes_u32(image_at(symbols->image, image_dynamic(symbols->image, DT_HASH), 8), 4);
    uint32_t last = 0, chain;
    for (size_t bucket = smaller(header.bucket_count, MOST_SYMBOLS); bucket-- > 0 && !last;)
        last = bucket_at(symbols->gnu_hash, &header, bucket);
    while (last && (chain = chain_at(symbols->gnu_hash, &header, last)) && !(chain & 1))
        last++;
    return (size_t)last + 1;
}

void symbols_open(struct symbols *symbols, const struct image *image)
{
    Elf64_Shdr section;
    *symbols = (struct symbols){.image = image};
    symbols->gnu_hash = image_at(image, image_dynamic(image, DT_GNU_HASH), LARGEST_HASH_TABLE);
    symbols->dynamic.entries = image_at(image, image_dynamic(image, DT_SYMTAB),
                                        count_exports(symbols) * sizeof(Elf64_Sym));
    symbols->dynamic.names =
        image_at(image, image_dynamic(image, DT_STRTAB), image_dynamic(image, DT_STRSZ));
    if (image_section_named(image, ".symtab", &section)) {
        symbols->full.entries = image_section_bytes(image, &section);
        image_section(image, section.sh_link, &section);
        symbols->full.names = image_section_bytes(image, &section);
    }
}

void symbols_close(struct symbols *symbols)
{
    free(symbols->functions.items);
}

/* Reads a symbol by its index in both tables together. Returns the names of its table, or NULL. */
static const struct bytes *read_symbol(const struct symbols *symbols, size_t index, Elf64_Sym *raw)
{
    size_t exports = symbols->dynamic.entries.size / sizeof *raw;
    const struct symbol_table *table = index < exports ? &symbols->dynamic : &symbols->full;
    size_t offset = (index < exports ? index : index - exports) * sizeof *raw;
    return index < MOST_SYMBOLS && bytes_copy(table->entries, offset, raw, sizeof *raw)
               ? &table->names
               : NULL;
}

static bool has_address(const Elf64_Sym *raw)
{
    return raw->st_shndx != SHN_UNDEF && raw->st_shndx != SHN_ABS &&
           ELF64_ST_TYPE(raw->st_info) != STT_TLS;
}

static bool matches(const struct bytes *names, const Elf64_Sym *raw, const char *prefix,
                    size_t length, struct symbol_entry *found)
{
    if (!names || !has_address(raw))
        return false;
    *found = (struct symbol_entry){bytes_text(*names, raw->st_name), raw->st_value, raw->st_size};
    return *found->name && strncmp(found->name, prefix, length) == 0;
}

/* A pass over all symbols gives their pages back as it goes, to keep the probe's peak low. */
static const struct bytes *read_in_passing(const struct symbols *symbols, size_t index,
                                           Elf64_Sym *raw)
{
    const struct bytes *names = read_symbol(symbols, index, raw);
    if (!names || (index + 1) % SYMBOLS_BETWEEN_RELEASES == 0)
        image_release(symbols->image);
    return names;
}

bool symbols_next(const struct symbols *symbols, size_t *cursor, const char *prefix, size_t length,
                  struct symbol_entry *found)
{
    Elf64_Sym raw;
    for (const struct bytes *names; (names = read_in_passing(symbols, (*cursor)++, &raw));)
        if (matches(names, &raw, prefix, length, found))
            return true;
    return false;
}

bool symbols_find_export(const struct symbols *symbols, const char *name,
                         struct symbol_entry *found)
{
    /* A program that is linked statically exports nothing, and has these names in .symtab. */
    if (symbols->dynamic.entries.size <= sizeof(Elf64_Sym))
        return symbols_next(symbols, &(size_t){0}, name, strlen(name) + 1, found);
    struct gnu_hash header;
    Elf64_Sym raw;
    uint32_t hash = 5381, first = 1;
    for (const char *each = name; *each; each++)
        hash = hash * 33 + (uint8_t)*each;
    bool is_hashed =
        bytes_copy(symbols->gnu_hash, 0, &header, sizeof header) && header.bucket_count;
    if (is_hashed)
        first = bucket_at(symbols->gnu_hash, &header, hash % header.bucket_count);
    for (uint32_t i = first; i && i < symbols->dynamic.entries.size / sizeof raw; i++) {
        uint32_t chain = is_hashed ? chain_at(symbols->gnu_hash, &header, i) : hash & ~1U;
        if ((chain | 1) == (hash | 1) &&
            matches(read_symbol(symbols, i, &raw), &raw, name, strlen(name) + 1, found))
            return true;
        if (chain & 1)
            break;
    }
    return false;
}

/* Of two names for one function the earlier comes last, so that an exported one is preferred. */
static int by_address(const void *left, const void *right)
{
    const struct function_start *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->index > b->index ? -1 : 1;
}

static void index_functions(struct symbols *symbols)
{
    Elf64_Sym raw;
    symbols->is_indexed = true;
    for (uint32_t i = 0; read_in_passing(symbols, i, &raw); i++)
        if (has_address(&raw) && ELF64_ST_TYPE(raw.st_info) == STT_FUNC && raw.st_size &&
            raw.st_value <= UINT32_MAX)
            PUSH(symbols->functions) = (struct function_start){(uint32_t)raw.st_value, i};
    if (symbols->functions.count)
        qsort(symbols->functions.items, symbols->functions.count, sizeof(struct function_start),
              by_address);
}

static size_t count_functions_up_to(struct symbols *symbols, uint64_t address)
{
    if (!symbols->is_indexed)
        index_functions(symbols);
    size_t after = 0;
    for (size_t end = symbols->functions.count; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (symbols->functions.items[middle].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after;
}

uint64_t symbols_function_before(struct symbols *symbols, uint64_t address)
{
    size_t count = count_functions_up_to(symbols, address);
    return count ? symbols->functions.items[count - 1].address : 0;
}

bool symbols_find_function(struct symbols *symbols, uint64_t address, struct symbol_entry *found)
{
    size_t after = count_functions_up_to(symbols, address);
    const struct function_start *starts = symbols->functions.items;
    /* Among aliases, the one with the fewest leading underscores is the name that people know. */
    struct symbol_entry each;
    Elf64_Sym raw;
    *found = (struct symbol_entry){0};
    for (size_t i = after; i-- > 0 && after - i <= MOST_ALIASES;) {
        if (starts[i].address != starts[after - 1].address)
            break;
        if (matches(read_symbol(symbols, starts[i].index, &raw), &raw, "", 0, &each) &&
            address - each.address < each.size &&
            (!found->name || strspn(each.name, "_") < strspn(found->name, "_")))
            *found = each;
    }
    return found->name != NULL;
}
