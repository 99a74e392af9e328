#include "agent/probe/target/files.h"

#include "base/memory.h"
#include "proto/protocol.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void close_if_open(int file)
{
    if (file >= 0)
        close(file);
}

size_t proc_read(int folder, const char *path, char *text, size_t size)
{
    int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    close_if_open(file);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

DIR *threads_folder(int process_folder)
{
    return fdopendir(openat(process_folder, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

pid_t next_thread(DIR *threads)
{
    for (const struct dirent *entry; threads && (entry = readdir(threads));)
        if (*entry->d_name != '.')
            return (pid_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

int open_living_thread(int process_folder)
{
    char name[32], sizes[2];
    int folder = -1;
    DIR *threads = threads_folder(process_folder);
    for (pid_t tid; folder < 0 && (tid = next_thread(threads));) {
        snprintf(name, sizeof name, "task/%d/statm", tid);
        if (proc_read(process_folder, name, sizes, sizeof sizes) && *sizes != '0') {
            *strrchr(name, '/') = '\0';
            folder = openat(process_folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        }
    }
    if (threads)
        closedir(threads);
    return folder;
}

char *read_whole(int file, size_t limit, size_t *size)
{
    enum { STEP = 16384 };
    char *text = NULL;
    size_t capacity = 0, length = 0;
    for (ssize_t more = 1; more > 0; length += more > 0 ? (size_t)more : 0) {
        if (capacity <= length + STEP)
            text = vector_grow(text, &capacity, length + STEP + 1, 1);
        more = pread(file, text + length, smaller(capacity - 1, limit) - length, (off_t)length);
    }
    text[length] = '\0';
    if (size)
        *size = length;
    return text;
}

const char *status_field(const char *status, const char *key)
{
    const char *found = strstr(status, key);
    return found ? found + strlen(key) : "";
}

uint64_t status_number(const char *status, const char *key)
{
    return strtoull(status_field(status, key), NULL, 10);
}

uint64_t stat_field(const char *stat, int number)
{
    /* The second field is a name in brackets, which may itself hold spaces and brackets. */
    const char *field = strrchr(stat, ')');
    for (int at = 2; field && at < number; at++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t process_age(int process_folder)
{
    enum { STAT_START = 22 };
    char stat[1024];
    proc_read(process_folder, "stat", stat, sizeof stat);
    uint64_t start = stat_field(stat, STAT_START) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t now = clock_read(CLOCK_BOOTTIME);
    return start && start < now ? now - start : 0;
}

uint64_t own_resident_size(void)
{
    char sizes[128];
    proc_read(AT_FDCWD, "/proc/self/statm", sizes, sizeof sizes);
    return status_number(sizes, " ") * (uint64_t)getpagesize();
}

/* Takes a descriptor that was opened with O_PATH, which does not touch the file. */
static int reopen_if_regular(int handle)
{
    char path[32];
    struct stat status;
    int file = -1;
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    if (handle >= 0 && fstat(handle, &status) == 0 && S_ISREG(status.st_mode))
        file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close_if_open(handle);
    return file;
}

int open_regular(int folder, const char *path)
{
    return reopen_if_regular(openat(folder, path, O_PATH | O_CLOEXEC));
}

int open_regular_in_root(int root, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return reopen_if_regular((int)syscall(SYS_openat2, root, path, &how, sizeof how));
}

bool remove_deleted_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path), cut = strlen(mark);
    bool has_it = length > cut && strcmp(path + length - cut, mark) == 0;
    if (has_it)
        path[length - cut] = '\0';
    return has_it;
}

bool is_same_file(int folder, const char *name, const char *path)
{
    struct stat one, other;
    return fstatat(folder, name, &one, 0) == 0 && stat(path, &other) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}
