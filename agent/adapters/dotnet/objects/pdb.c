#include "agent/adapters/dotnet/objects/pdb.h"

#include "proto/protocol.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LARGEST_ASSEMBLY = 16 << 20, LARGEST_PDB = 6 << 20, GUID_SIZE = 16, MOST_POINTS = 8192 };

#define BUILD_MARK "RSDS"    /* which the id of an assembly's PDB follows */
#define EMBEDDED_MARK "MPDB" /* which its size and its deflated bytes follow */

static void load_beside(struct metadata *pdb, const char *assembly)
{
    char path[PATH_MAX];
    const char *dot = strrchr(assembly, '.');
    snprintf(path, sizeof path, "%.*s.pdb", (int)(dot ? dot - assembly : 0), assembly);
    char *bytes = target_read_file(pdb->target, path, LARGEST_PDB, &pdb->copy_size);
    uint8_t *copy = bytes ? store_allocate(target_store(pdb->target), pdb->copy_size, 1) : NULL;
    pdb->copy = copy ? memcpy(copy, bytes, pdb->copy_size) : NULL;
    free(bytes);
}

static void load_embedded(struct metadata *pdb, const char *assembly, size_t size)
{
    enum { HEADER = 8 };
    const char *mark =
        memmem(assembly, size - smaller(size, HEADER), EMBEDDED_MARK, strlen(EMBEDDED_MARK));
    z_stream stream = {0};
    if (!mark)
        return;
    memcpy(&stream.avail_out, mark + strlen(EMBEDDED_MARK), sizeof(uint32_t));
    stream.next_in = (Bytef *)mark + HEADER;
    stream.avail_in = (uInt)(assembly + size - mark - HEADER);
    pdb->copy_size = stream.avail_out;
    pdb->copy = stream.next_out = pdb->copy_size <= LARGEST_PDB
                                      ? store_allocate(target_store(pdb->target), pdb->copy_size, 1)
                                      : NULL;
    if (pdb->copy && inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
        inflate(&stream, Z_FINISH) != Z_STREAM_END)
        pdb->copy = NULL;
    inflateEnd(&stream);
}

bool pdb_open(struct metadata *pdb, struct target *target, const char *assembly, bool *is_beside)
{
    size_t size;
    char build[sizeof BUILD_MARK - 1 + GUID_SIZE] = BUILD_MARK;
    char *bytes = target_read_file(target, assembly, LARGEST_ASSEMBLY, &size);
    *pdb = (struct metadata){.target = target};
    load_beside(pdb, assembly);
    *is_beside = pdb->copy != NULL;
    if (bytes && !pdb->copy)
        load_embedded(pdb, bytes, size);
    bool is_open = bytes && pdb->copy && metadata_open(pdb, 0) && pdb->identity &&
                   pdb->identity + GUID_SIZE <= pdb->copy_size;
    if (is_open) {
        memcpy(build + strlen(BUILD_MARK), pdb->copy + pdb->identity, GUID_SIZE);
        is_open = memmem(bytes, size, build, sizeof build) != NULL;
    }
    free(bytes);
    return is_open;
}

/* A path is a separator, and then a blob for each of its parts. */
static const char *document_path(const struct metadata *pdb, uint32_t document)
{
    char path[TEXT_LIMIT];
    size_t length = 0;
    struct span parts = metadata_blob(pdb, metadata_cell(pdb, DOCUMENTS, document, 0));
    char separator = (char)blob_byte(pdb, &parts);
    for (size_t i = 0; parts.start < parts.end && i < sizeof path && length < sizeof path - 1;
         i++) {
        if (i && separator)
            path[length++] = separator;
        for (struct span part = metadata_blob(pdb, blob_unsigned(pdb, &parts));
             part.start < part.end && length < sizeof path - 1;)
            path[length++] = (char)blob_byte(pdb, &part);
    }
    path[length] = '\0';
    return length ? store_text(target_store(pdb->target), path) : NULL;
}

/* Each record holds differences from the one before. Code that a compiler has made up has a point
 * without an extent, and counts for the line before it. */
struct method_source pdb_method(const struct metadata *pdb, uint32_t row)
{
    struct span blob = metadata_blob(pdb, metadata_cell(pdb, METHOD_LINES, row, 1));
    size_t room = smaller((blob.end - smaller(blob.start, blob.end)) / 3, MOST_POINTS);
    struct method_source source = {
        .points = store_allocate(target_store(pdb->target), room, sizeof *source.points)};
    uint32_t first_document = metadata_cell(pdb, METHOD_LINES, row, 0), offset = 0, line = 0;
    blob_unsigned(pdb, &blob);
    first_document = first_document ? first_document : blob_unsigned(pdb, &blob);
    uint32_t document = first_document;
    for (size_t i = 0; source.points && blob.start < blob.end && source.point_count < room; i++) {
        uint32_t advance = blob_unsigned(pdb, &blob);
        if (i && !advance) {
            document = blob_unsigned(pdb, &blob);
            continue;
        }
        offset += advance;
        uint32_t lines = blob_unsigned(pdb, &blob), width = blob_unsigned(pdb, &blob);
        if (!lines && !width)
            continue;
        line = source.point_count ? line + (uint32_t)blob_signed(pdb, &blob)
                                  : blob_unsigned(pdb, &blob);
        blob_unsigned(pdb, &blob);
        source.points[source.point_count++] =
            (struct source_point){offset, document == first_document ? line : 0};
        if (document == first_document && (!source.first_line || line < source.first_line))
            source.first_line = line;
    }
    source.file = source.point_count ? document_path(pdb, first_document) : NULL;
    return source;
}

uint32_t source_line(const struct method_source *source, uint32_t il_offset)
{
    size_t after = 0;
    while (after < source->point_count && source->points[after].il_offset <= il_offset)
        after++;
    return after ? source->points[after - 1].line : source->first_line;
}
