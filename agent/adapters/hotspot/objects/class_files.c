#include "class_files.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_FILE_BYTES = 2 << 20, MOST_DIRECTORY_BYTES = 12 << 20, MOST_TAIL_BYTES = 1024 };

/* These are the offsets in a zip file's end record, directory entries and local headers. */
enum { END_DIRECTORY_SIZE = 12, END_DIRECTORY = 16, END_SIZE = 22 };
enum { ENTRY_METHOD = 10, ENTRY_PACKED = 20, ENTRY_UNPACKED = 24, ENTRY_LENGTHS = 28 };
enum { ENTRY_HEADER = 42, ENTRY_SIZE = 46, HEADER_LENGTHS = 26, HEADER_SIZE = 30 };

/* A part of the file. It is the whole jar, or a member, which may be a jar again. */
struct member {
    int file;
    uint64_t start, size;
    uint64_t unpacked_size;
    bool is_packed;
};

static uint64_t number_at(const char *bytes, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, bytes, size);
    return number;
}

static bool read_at(int file, uint64_t offset, void *bytes, size_t size)
{
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* A launch script may come before the archive, so its start is worked out from its end. */
static char *read_directory(struct member *jar, size_t *size)
{
    char tail[MOST_TAIL_BYTES];
    size_t length = jar->size < sizeof tail ? jar->size : sizeof tail;
    uint64_t tail_start = jar->start + jar->size - length;
    if (length < END_SIZE || !read_at(jar->file, tail_start, tail, length))
        return NULL;
    const char *end = tail + length - END_SIZE;
    for (; memcmp(end, "PK\5\6", 4) != 0; end--) /* An earlier one may end a jar in this jar. */
        if (end == tail)
            return NULL;
    *size = number_at(end + END_DIRECTORY_SIZE, 4);
    if (*size > MOST_DIRECTORY_BYTES)
        return NULL;
    uint64_t start = tail_start + (uint64_t)(end - tail) - *size;
    jar->start = start - number_at(end + END_DIRECTORY, 4);
    char *directory = xcalloc(*size + 1, 1);
    if (!read_at(jar->file, start, directory, *size))
        *size = 0;
    return directory;
}

static const char *find_entry(const char *directory, size_t size, const char *name)
{
    size_t wanted = strlen(name);
    for (size_t at = 0; at + ENTRY_SIZE + wanted <= size;) {
        const char *entry = directory + at, *lengths = entry + ENTRY_LENGTHS;
        if (number_at(lengths, 2) == wanted && memcmp(entry + ENTRY_SIZE, name, wanted) == 0)
            return entry;
        at += ENTRY_SIZE + number_at(lengths, 2) + number_at(lengths + 2, 2) +
              number_at(lengths + 4, 2);
    }
    return NULL;
}

/* Narrows a jar to its member of this name. */
static bool enter(struct member *member, const char *name)
{
    struct member jar = *member;
    size_t size = 0;
    char *directory = jar.is_packed ? NULL : read_directory(&jar, &size), header[HEADER_SIZE];
    const char *entry = find_entry(directory, size, name);
    uint64_t start = entry ? jar.start + number_at(entry + ENTRY_HEADER, 4) : 0;
    bool is_found = entry && read_at(jar.file, start, header, sizeof header);
    if (is_found)
        *member =
            (struct member){.file = jar.file,
                            .start = start + HEADER_SIZE + number_at(header + HEADER_LENGTHS, 2) +
                                     number_at(header + HEADER_LENGTHS + 2, 2),
                            .size = number_at(entry + ENTRY_PACKED, 4),
                            .unpacked_size = number_at(entry + ENTRY_UNPACKED, 4),
                            .is_packed = number_at(entry + ENTRY_METHOD, 2) != 0};
    free(directory);
    return is_found;
}

static char *unpack(struct member member, size_t *size)
{
    if (member.size > MOST_FILE_BYTES || member.unpacked_size > MOST_FILE_BYTES)
        return NULL;
    char *bytes = xcalloc(member.size + 1, 1);
    *size = read_at(member.file, member.start, bytes, member.size) ? member.size : 0;
    if (!member.is_packed)
        return bytes;
    char *unpacked = xcalloc(member.unpacked_size + 1, 1);
    z_stream stream = {.next_in = (Bytef *)bytes,
                       .avail_in = (uInt)*size,
                       .next_out = (Bytef *)unpacked,
                       .avail_out = (uInt)member.unpacked_size};
    inflateInit2(&stream, -MAX_WBITS);
    *size = inflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0;
    inflateEnd(&stream);
    free(bytes);
    return unpacked;
}

/* `inner` is "", a folder in the jar, or a jar in the jar. */
static char *read_from_jar(int file, const char *inner, const char *name, size_t *size)
{
    struct member member = {.file = file, .size = (uint64_t)lseek(file, 0, SEEK_END)};
    bool is_folder = inner[0] && !(strstr(inner, ".jar") && enter(&member, inner));
    char *path = is_folder ? xasprintf("%s/%s", inner, name) : xstrdup(name);
    char *bytes = enter(&member, path) ? unpack(member, size) : NULL;
    free(path);
    return bytes;
}

char *hotspot_read_resource(struct target *target, const char *location, const char *name,
                            size_t *size)
{
    char *outer = xstrdup(location), *bytes = NULL;
    size_t length = strlen(outer);
    while (length && strchr("!/", outer[length - 1]))
        outer[--length] = '\0';
    char *mark = strstr(outer, "!/");
    if (mark)
        *mark = '\0';
    int file = target_open_file(target, outer);
    if (file >= 0) {
        bytes = read_from_jar(file, mark ? mark + 2 : "", name, size);
        close(file);
    } else {
        replace_text(&outer, xasprintf("%s/%s", outer, name));
        bytes = target_read_file(target, outer, MOST_FILE_BYTES, size);
    }
    free(outer);
    return bytes;
}
