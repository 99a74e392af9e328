#include "agent/adapters/dotnet/objects/metadata.h"

#include "proto/protocol.h"

#include <string.h>

enum { MOST_STREAMS = 8 };

/* The columns of each table. A digit is so many bytes, and s, g and b index the strings, GUIDs and
 * blobs. A capital letter is a row of `references`. The list ends with the last table that is read.
 */
static const char *const columns[METADATA_TABLES] = {
    "2sggg",
    "Rss",
    "4ssTFM",
    "F",
    "2sb",
    "M",
    "422sbP",
    "P",
    "22s",
    "DT",
    "Nsb",
    "2Cb",
    "AYb",
    "Wb",
    "2Sb",
    "24D",
    "4F",
    "b",
    "DE",
    "E",
    "2sT",
    "DQ",
    "Q",
    "2sb",
    "2MH",
    "DOO",
    "s",
    "b",
    "2XsU",
    "4F",
    "44",
    "4",
    "422224bss",
    "4",
    "444",
    "22224bssb",
    "4V",
    "444V",
    "4sb",
    "44ssI",
    "44sI",
    "DD",
    "22Gs",
    "Ob",
    [DOCUMENTS] = "bgbg",
    [METHOD_LINES] = "Lb",
};

/* A reference is to a row of any of some tables, which a tag of so many bits tells apart. */
static const struct {
    uint8_t tag_bits, count, tables[22];
} references['Z' - 'A'] = {
    ['A' - 'A'] = {5, 22, {0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14,
                           0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b}},
    ['C' - 'A'] = {2, 3, {0x04, 0x08, 0x17}},
    ['D' - 'A'] = {0, 1, {0x02}},
    ['E' - 'A'] = {0, 1, {0x14}},
    ['F' - 'A'] = {0, 1, {0x04}},
    ['G' - 'A'] = {1, 2, {0x02, 0x06}},
    ['H' - 'A'] = {1, 2, {0x14, 0x17}},
    ['I' - 'A'] = {2, 3, {0x26, 0x23, 0x27}},
    ['L' - 'A'] = {0, 1, {0x30}},
    ['M' - 'A'] = {0, 1, {0x06}},
    ['N' - 'A'] = {3, 5, {0x02, 0x01, 0x1a, 0x06, 0x1b}},
    ['O' - 'A'] = {1, 2, {0x06, 0x0a}},
    ['P' - 'A'] = {0, 1, {0x08}},
    ['Q' - 'A'] = {0, 1, {0x17}},
    ['R' - 'A'] = {2, 4, {0x00, 0x1a, 0x23, 0x01}},
    ['S' - 'A'] = {2, 3, {0x02, 0x06, 0x20}},
    ['T' - 'A'] = {2, 3, {0x02, 0x01, 0x1b}},
    ['U' - 'A'] = {0, 1, {0x1a}},
    ['V' - 'A'] = {0, 1, {0x23}},
    ['W' - 'A'] = {1, 2, {0x04, 0x08}},
    ['X' - 'A'] = {1, 2, {0x04, 0x06}},
    ['Y' - 'A'] = {3, 2, {0x06, 0x0a}}};

static uint64_t number_at(const struct metadata *metadata, uint64_t place, size_t size)
{
    uint64_t number = 0;
    if (!metadata->copy)
        target_read(metadata->target, place, &number, size);
    else if (place < metadata->copy_size && size <= metadata->copy_size - place)
        memcpy(&number, metadata->copy + place, size);
    return number;
}

static size_t column_size(const struct metadata *metadata, char kind)
{
    static const char heaps[] = "sgb";
    if (kind <= '9')
        return (size_t)(kind - '0');
    if (kind >= 'a')
        return metadata->wide_heaps >> (strchr(heaps, kind) - heaps) & 1 ? 4 : 2;
    for (size_t i = 0, row = (size_t)(kind - 'A'); i < references[row].count; i++)
        if (metadata->row_counts[references[row].tables[i]] >> (16 - references[row].tag_bits))
            return 4;
    return 2;
}

static void find_tables(struct metadata *metadata, uint64_t stream)
{
    enum { HEAP_SIZES = 6, PRESENT = 8, COUNTS = 24, HAS_EXTRA_WORD = 0x40 };
    uint64_t present = number_at(metadata, stream + PRESENT, 8), at = stream + COUNTS;
    metadata->wide_heaps = (uint8_t)number_at(metadata, stream + HEAP_SIZES, 1);
    for (size_t i = 0; i < METADATA_TABLES; at += present >> i++ & 1 ? 4 : 0)
        metadata->row_counts[i] = present >> i & 1 ? (uint32_t)number_at(metadata, at, 4) : 0;
    at += metadata->wide_heaps & HAS_EXTRA_WORD ? 4 : 0;
    for (size_t i = 0; i < METADATA_TABLES; i++) {
        for (const char *kind = columns[i]; kind && *kind; kind++)
            metadata->row_sizes[i] += (uint8_t)column_size(metadata, *kind);
        metadata->tables[i] = at;
        at += (uint64_t)metadata->row_counts[i] * metadata->row_sizes[i];
    }
}

bool metadata_open(struct metadata *metadata, uint64_t root)
{
    enum { VERSION_LENGTH = 12, VERSION = 16 };
    uint64_t mark = number_at(metadata, root, 4),
             at = root + VERSION + number_at(metadata, root + VERSION_LENGTH, 4), tables = 0;
    if (memcmp(&mark, METADATA_MARK, 4) != 0)
        return false;
    size_t count = smaller(number_at(metadata, at + 2, 2), MOST_STREAMS);
    for (at += 4; count > 0; count--) {
        uint64_t start = root + number_at(metadata, at, 4),
                 name[3] = {number_at(metadata, at + 8, 8), number_at(metadata, at + 16, 8)};
        struct span stream = {start, start + number_at(metadata, at + 4, 4)};
        const char *text = (const char *)name;
        tables = strcmp(text, "#~") == 0 ? start : tables;
        metadata->identity = strcmp(text, "#Pdb") == 0 ? start : metadata->identity;
        metadata->strings = strcmp(text, "#Strings") == 0 ? stream : metadata->strings;
        metadata->blobs = strcmp(text, "#Blob") == 0 ? stream : metadata->blobs;
        at += 8 + (strlen(text) + 4) / 4 * 4;
    }
    if (tables)
        find_tables(metadata, tables);
    return tables != 0;
}

uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
                       size_t column)
{
    if (row == 0 || row > metadata->row_counts[table])
        return 0;
    uint64_t at = metadata->tables[table] + (uint64_t)(row - 1) * metadata->row_sizes[table];
    for (size_t i = 0; i < column; i++)
        at += column_size(metadata, columns[table][i]);
    return (uint32_t)number_at(metadata, at, column_size(metadata, columns[table][column]));
}

const char *metadata_string(const struct metadata *metadata, uint32_t index)
{
    char text[TEXT_LIMIT];
    uint64_t at = metadata->strings.start + index;
    bool is_read =
        span_has(metadata->strings, at) && target_string(metadata->target, at, text, sizeof text);
    return is_read && *text ? store_text(target_store(metadata->target), text) : NULL;
}

uint8_t blob_byte(const struct metadata *metadata, struct span *blob)
{
    return blob->start < blob->end ? (uint8_t)number_at(metadata, blob->start++, 1) : 0;
}

/* The first bits tell whether a number takes one, two or four bytes. */
static uint32_t take_number(const struct metadata *metadata, struct span *blob, unsigned *bits)
{
    uint32_t number = blob_byte(metadata, blob);
    *bits = number < 0x80 ? 7 : number < 0xc0 ? 14 : 29;
    for (unsigned i = 0; i < *bits / 8; i++)
        number = number << 8 | blob_byte(metadata, blob);
    return number & ((1U << *bits) - 1);
}

uint32_t blob_unsigned(const struct metadata *metadata, struct span *blob)
{
    unsigned bits;
    return take_number(metadata, blob, &bits);
}

int32_t blob_signed(const struct metadata *metadata, struct span *blob)
{
    unsigned bits;
    uint32_t number = take_number(metadata, blob, &bits);
    return (int32_t)(number >> 1) - (number & 1 ? 1 << (bits - 1) : 0);
}

struct span metadata_blob(const struct metadata *metadata, uint32_t index)
{
    struct span blob = {metadata->blobs.start + index, metadata->blobs.end};
    uint32_t size = index ? blob_unsigned(metadata, &blob) : 0;
    return (struct span){blob.start, smaller(blob.start + size, blob.end)};
}
