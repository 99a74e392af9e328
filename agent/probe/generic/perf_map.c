#include "agent/probe/generic/perf_map.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "agent/probe/target/namespace.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 64 * 1024, CHUNKS_IN_A_POLL = 128, CLOCK_SLACK_SECONDS = 2 };

void perf_map_open(struct perf_map *map, struct target *target)
{
    char text[8192];
    *map = (struct perf_map){.target = target, .file = -1};
    proc_read(target_folder(target), "status", text, sizeof text);
    snprintf(map->path, sizeof map->path, "/tmp/perf-%d.map",
             target_inner_tid(target, target_pid(target)));
    map->owner = (uid_t)status_number(text, "\nUid:");
    uint64_t age = process_age(target_folder(target));
    map->process_start = (time_t)((clock_read(CLOCK_REALTIME) - age) / SECOND);
}

/* Anyone can put a file in /tmp, and one that is older than the process is another's of that pid.
 */
static void try_to_open(struct perf_map *map)
{
    struct stat status;
    int file = target_open_file(map->target, map->path);
    if (file >= 0 && fstat(file, &status) == 0 &&
        (status.st_uid == map->owner || status.st_uid == 0) &&
        status.st_mtime + CLOCK_SLACK_SECONDS >= map->process_start)
        map->file = file;
    else
        close_if_open(file);
}

static void add_line(struct perf_map *map, const char *line, uint64_t offset, uint64_t now)
{
    char *name;
    struct span span = {.start = strtoull(line, &name, 16)};
    span.end = span.start + strtoull(name, &name, 16);
    size_t gap = strspn(name, " \t");
    if (!gap)
        return;
    /* A line has no time, so a sample from before it was read may be of the code that it replaced.
     */
    uint64_t holds_from = ranges_remove(&map->ranges, span) ? now : 0;
    ranges_add(&map->ranges,
               (struct range){span, offset + (uint64_t)(name + gap - line), holds_from});
}

/* Reads the whole lines of one chunk, and says whether there may be more. */
static bool read_chunk(struct perf_map *map)
{
    char chunk[CHUNK];
    ssize_t length = pread(map->file, chunk, CHUNK, (off_t)map->offset);
    uint64_t now = probe_now();
    char *line = chunk;
    for (char *end; length > 0 && (end = memchr(line, '\n', (size_t)(chunk + length - line)));
         line = end + 1) {
        *end = '\0';
        add_line(map, line, map->offset + (uint64_t)(line - chunk), now);
    }
    map->offset += line == chunk && length == CHUNK ? CHUNK : (uint64_t)(line - chunk);
    return length == CHUNK;
}

/* A last line without an end is whole once the file has stopped growing, unless the file's size
 * shows that a buffer was written in the middle of it. */
static void take_open_line(struct perf_map *map, uint64_t size)
{
    char line[TEXT_LIMIT];
    bool has_grown = size != map->size;
    map->size = size;
    map->has_open_line &= !has_grown;
    if (has_grown || map->has_open_line || size <= map->offset || size % PAGE == 0)
        return;
    ssize_t length = pread(map->file, line, sizeof line - 1, (off_t)map->offset);
    line[length < 0 ? 0 : length] = '\0';
    add_line(map, line, map->offset, probe_now());
    map->has_open_line = true;
}

void perf_map_poll(struct perf_map *map)
{
    struct stat status;
    if (map->file < 0)
        try_to_open(map);
    if (map->file < 0 || fstat(map->file, &status) != 0)
        return;
    if ((uint64_t)status.st_size < map->offset) {
        ranges_clear(&map->ranges);
        map->offset = 0;
    }
    map->is_behind = true;
    for (int i = 0; i < CHUNKS_IN_A_POLL && map->is_behind; i++)
        map->is_behind = read_chunk(map);
    if (!map->is_behind)
        take_open_line(map, (uint64_t)status.st_size);
}

void perf_map_close(struct perf_map *map)
{
    close_if_open(map->file);
    ranges_clear(&map->ranges);
}

const char *perf_map_find(struct perf_map *map, uint64_t address, uint64_t time, struct span *span)
{
    const struct range *range = ranges_find(&map->ranges, address);
    if (!range || range->stamp > time || map->is_behind)
        return NULL;
    ssize_t length = pread(map->file, map->name, TEXT_LIMIT, (off_t)range->place);
    map->name[length < 0 ? 0 : length] = '\0';
    map->name[strcspn(map->name, "\r\n")] = '\0';
    *span = range->span;
    return map->name;
}
