#include "tui/sources/source_file.h"

#include "tui/sources/source_search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MEGABYTES = 16, TAB_STOP = 4 };

/* The start of a process is known to a clock tick, and a file's time to another. */
#define CLOCK_SLACK (50 * MILLISECOND)

void source_finder_add(struct source_finder *finder, uint64_t stream, pid_t pid)
{
    struct source_owner owner;
    if (!source_owner_init(&owner, pid))
        return;
    map_put(&finder->owner_of_stream, (uint32_t)stream, (uint32_t)(stream >> 32),
            (uint32_t)finder->owners.count);
    PUSH(finder->owners) = owner;
}

void source_finder_free(struct source_finder *finder)
{
    for (size_t i = 0; i < finder->owners.count; i++)
        source_owner_free(&finder->owners.items[i]);
    free(finder->owners.items);
    map_free(&finder->owner_of_stream);
}

static struct source_owner *owner_of(const struct source_finder *finder, uint64_t stream)
{
    uint32_t index = map_get(&finder->owner_of_stream, (uint32_t)stream, (uint32_t)(stream >> 32));
    return index == NONE ? NULL : &finder->owners.items[index];
}

static const struct process *process_naming(const struct session *session,
                                            const struct process *sum, const char *name)
{
    const struct process *best = sum;
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (texts_find(&process->texts, name) && (best == sum || !process_is_running(best)))
            best = process;
    }
    return best;
}

/* What ends a line differs by language. The first row that fits a file counts, and in it the first
 * ending that fits. */
static const struct language {
    const char *names, *first_lines; /* shell patterns */
    const char *endings[6];
} languages[] = {
    {"*.rb|*.ru|*.rake|*.erb|*.gemspec|*.builder|*.jbuilder|*.haml|*.slim|*Rakefile|*Gemfile",
     "#!*ruby*",
     {"\r\n", "\n"}},
    {"*.lua", "#!*lua*", {"\r\n", "\n\r", "\n", "\r"}},
    {"*.[jt]s|*.[cm][jt]s|*.[jt]sx", "#!*node*", {"\r\n", "\n", "\r", "\u2028", "\u2029"}},
    {"*", "*", {"\r\n", "\n", "\r"}},
};

static const struct language *language_of(const struct source_file *file)
{
    char first_line[128];
    snprintf(first_line, sizeof first_line, "%.*s", (int)strcspn(file->bytes, "\n"), file->bytes);
    const struct language *each = languages;
    while (!matches_any(each->names, strlen(each->names), file->path) &&
           !matches_any(each->first_lines, strlen(each->first_lines), first_line))
        each++;
    return each;
}

static size_t ending_length(const struct language *language, const char *at)
{
    for (const char *const *ending = language->endings; *ending; ending++)
        if (*at == **ending && strncmp(at, *ending, strlen(*ending)) == 0)
            return strlen(*ending);
    return 0;
}

static void find_lines(struct source_file *file, size_t size)
{
    static const char byte_order_mark[] = "\ufeff";
    const struct language *language = language_of(file);
    size_t start = strncmp(file->bytes, byte_order_mark, strlen(byte_order_mark)) == 0
                       ? strlen(byte_order_mark)
                       : 0;
    for (size_t end = start; start < size; end++) {
        size_t length = end < size ? ending_length(language, file->bytes + end) : 1;
        if (length == 0)
            continue;
        PUSH(file->line_ends) = (struct line_span){(uint32_t)start, (uint32_t)end};
        start = end + length;
        end = start - 1;
    }
}

/* Without a byte order mark, it shows in the zero bytes between the first ASCII characters. */
static const char *wide_encoding(const char *bytes, size_t size)
{
    if (size < 4)
        return NULL;
    if (!(bytes[0] | bytes[1]) != !(bytes[2] | bytes[3]))
        return "UTF-32";
    bool has_mark = memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0;
    return has_mark || (!bytes[0] != !bytes[1] && !bytes[0] == !bytes[2] && !bytes[1] == !bytes[3])
               ? "UTF-16"
               : NULL;
}

/* Returns an allocated problem, or NULL. No more is read than the file claims to hold, which for
 * the kernel's endless files is nothing. */
static char *load(struct source_file *file, int found, const struct process *process)
{
    struct stat status;
    char link[32];
    if (fstat(found, &status) != 0 || !S_ISREG(status.st_mode))
        return xasprintf("%s is not a regular file.", file->path);
    if (status.st_size > MOST_MEGABYTES << 20)
        return xasprintf("%s is larger than %d MB.", file->path, MOST_MEGABYTES);
    snprintf(link, sizeof link, "/proc/self/fd/%d", found);
    int descriptor = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0 && errno == EACCES)
        return xasprintf("The user of the process may not read %s.", file->path);
    file->bytes = xcalloc((size_t)status.st_size + 1, 1);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, file->bytes, (size_t)status.st_size);
    char *problem =
        size < 0 ? xasprintf("%s cannot be read: %s.", file->path, strerror(errno)) : NULL;
    if (descriptor >= 0)
        close(descriptor);
    if (!problem && (file->encoding = wide_encoding(file->bytes, (size_t)size)))
        problem = xasprintf("%s is in %s, and jittop shows only UTF-8; iconv converts it.",
                            file->path, file->encoding);
    if (!problem)
        find_lines(file, (size_t)size);
    double changed =
        (double)status.st_mtim.tv_sec * (double)SECOND + (double)status.st_mtim.tv_nsec;
    file->is_newer = process->wall && changed > (double)process->wall + (double)CLOCK_SLACK;
    return problem;
}

/* The process's own path is the surest, and a mere tail of it the least sure. */
static void look_for(struct source_search *search, const char *name, struct source_folder given,
                     const struct source_visit *visit)
{
    if (*name == '/') {
        source_search_root(search, visit->root, name);
    } else {
        source_search_tree(search, given, name);
        source_search_tree(search, (struct source_folder){visit->working_folder, ""}, name);
    }
    source_search_tails(search, given, name);
}

static char *why_not_found(const struct source_search *search, const char *name, const char *given,
                           const struct source_visit *visit)
{
    if (search->rival)
        return xasprintf("%s may be %s or %s. Start jittop with --source DIR to name its folder.",
                         name, search->path, search->rival);
    if (search->was_refused)
        return xasprintf("The user of the process may not read %s.", name);
    if (given)
        return xasprintf("%s was not found under %s.", name, given);
    return xasprintf("%s %s. Start jittop with --source DIR to name a folder that holds it.", name,
                     visit->root >= 0
                         ? "was not found"
                         : "is not read, since the process is recorded or out of reach");
}

bool source_file_read(struct source_file *file, struct source_finder *finder,
                      const struct process *process, const char *name)
{
    process = process->member_count ? process_naming(finder->session, process, name) : process;
    struct source_owner *owner = owner_of(finder, process->stream);
    struct source_visit visit = {.root = -1, .working_folder = -1};
    struct source_search search = SOURCE_SEARCH_START;
    /* The viewer's user named this folder, so the way to it is taken with that user's rights. */
    struct source_folder given = {
        finder->folder ? open(finder->folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1,
        finder->folder};
    *file = (struct source_file){0};
    if (finder->folder && given.descriptor < 0) {
        file->problem =
            xasprintf("--source %s cannot be opened: %s.", finder->folder, strerror(errno));
    } else if (owner && !source_visit_begin(&visit, owner)) {
        file->problem = xasprintf(
            "%s is read only as the user of the process. Start jittop as that user or as root.",
            name);
    } else {
        look_for(&search, name, given, &visit);
        file->path = xstrdup(search.path ? search.path : name);
        file->problem = search.found >= 0 && !search.rival
                            ? load(file, search.found, process)
                            : why_not_found(&search, name, finder->folder, &visit);
    }
    source_visit_end(&visit);
    source_search_free(&search);
    if (given.descriptor >= 0)
        close(given.descriptor);
    return !file->problem;
}

const char *source_file_line(const struct source_file *file, uint64_t number, char room[TEXT_ROOM])
{
    char plain[TEXT_LIMIT + TAB_STOP];
    size_t size = 0;
    if (number == 0 || number > file->line_ends.count)
        return NULL;
    const char *at = file->bytes + file->line_ends.items[number - 1].start,
               *end = file->bytes + file->line_ends.items[number - 1].end;
    for (; at < end && size < TEXT_LIMIT; at++) {
        plain[size++] = (char)(*at == '\t' ? ' ' : *at);
        while (*at == '\t' && size % TAB_STOP != 0)
            plain[size++] = ' ';
    }
    text_repair(room, plain, size);
    return room;
}

void source_file_free(struct source_file *file)
{
    free(file->problem);
    free(file->path);
    free(file->bytes);
    free(file->line_ends.items);
    *file = (struct source_file){0};
}
