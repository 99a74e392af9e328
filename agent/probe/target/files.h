/* Reads the files of /proc, and opens files whose paths the target chose. */
#ifndef PROBE_FILES_H
#define PROBE_FILES_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads the start of a file of /proc and adds a NUL. Returns the length, which on failure is 0. */
size_t proc_read(int folder, const char *path, char *text, size_t size);

/* Opens the list of a process's threads. The second gives each id in turn and then 0, also for
 * NULL. */
DIR *threads_folder(int process_folder);
pid_t next_thread(DIR *threads);

/* Once a process's first thread has ended, its folder tells nothing of its memory. This opens the
 * folder of the first thread that does tell, or gives -1. */
int open_living_thread(int process_folder);

/* Reads a file from its start, up to `limit` bytes, and adds a NUL. The caller frees the result. */
char *read_whole(int file, size_t limit, size_t *size);

/* Gives what follows a key such as "\nUid:" in a file like /proc/PID/status, or "". */
const char *status_field(const char *status, const char *key);
uint64_t status_number(const char *status, const char *key);

/* Gives a field of /proc/PID/stat by its number in proc(5), from the fourth on, or 0. */
enum { STAT_PARENT = 4, STAT_FLAGS = 9 };
uint64_t stat_field(const char *stat, int number);

enum { FORKED_WITHOUT_EXEC = 0x40 }; /* one of those flags */

/* Gives the nanoseconds since a process started, to a clock tick, or 0. */
uint64_t process_age(int process_folder);

/* Gives the probe's resident bytes. */
uint64_t own_resident_size(void);

/* These open nothing but a regular file, since opening a device or a pipe has effects. The second
 * keeps the path and its links within the folder `root`. Both return a descriptor or -1. */
int open_regular(int folder, const char *path);
int open_regular_in_root(int root, const char *path);

/* Cuts the " (deleted)" off a path that /proc gave, and says whether it was there. */
bool remove_deleted_mark(char *path);

/* Closes a descriptor unless it is negative. */
void close_if_open(int file);

/* Says whether a name in a folder and a path lead to one file. */
bool is_same_file(int folder, const char *name, const char *path);

#endif
