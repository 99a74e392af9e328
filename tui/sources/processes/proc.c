#include "tui/sources/processes/proc.h"

#include "tui/base/quantity.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_REAPED_USER = 16,
    STAT_REAPED_SYSTEM,
    STAT_START = 22
};
enum { FLAG_EXITING = 0x4, FLAG_FORKED_WITHOUT_EXEC = 0x40 }; /* the kernel's PF_ flags */

/* Hands each line or NUL-ended word of a process's file to `take`, until that returns true. */
static bool search_file(pid_t pid, const char *file, int delimiter, bool (*take)(char *, void *),
                        void *data)
{
    char path[64], *item = NULL;
    size_t room = 0;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    FILE *in = fopen(path, "re");
    bool found = false;
    while (in && !found && getdelim(&item, &room, delimiter, in) > 0)
        found = take(item, data);
    if (in)
        fclose(in);
    free(item);
    return found;
}

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool take_status(char *line, void *data)
{
    struct proc_info *info = data;
    const char *value;
    line[strcspn(line, "\n")] = '\0';
    if ((value = after(line, "Name:\t")))
        snprintf(info->name, sizeof info->name, "%s", value);
    else if ((value = after(line, "Uid:\t")) && (value = strchr(value, '\t')))
        info->user = (uid_t)strtoul(value, NULL, 10); /* the effective one */
    else if ((value = after(line, "PPid:\t")))
        info->parent = parse_pid(value, "");
    else if (after(line, "NSpid:\t"))
        info->inner_pid = parse_pid(strrchr(line, '\t') + 1, "");
    else if (after(line, "State:\tZ"))
        info->is_zombie = true;
    else if ((value = after(line, "Threads:\t")))
        info->has_threads = parse_pid(value, "") > 1;
    return false;
}

bool proc_read(pid_t pid, struct proc_info *info)
{
    *info = (struct proc_info){.inner_pid = pid};
    search_file(pid, "status", '\n', take_status, info);
    return *info->name && (!info->is_zombie || info->has_threads);
}

static pid_list list_pids(const char *folder)
{
    pid_list pids = {0};
    DIR *processes = opendir(folder);
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = parse_pid(entry->d_name, "");
        if (pid)
            PUSH(pids) = pid;
    }
    if (processes)
        closedir(processes);
    return pids;
}

pid_list proc_list(void)
{
    return list_pids("/proc");
}

pid_t proc_newest(void)
{
    char line[128];
    FILE *in = fopen("/proc/loadavg", "re");
    const char *last = in && fgets(line, sizeof line, in) ? strrchr(line, ' ') : NULL;
    if (in)
        fclose(in);
    return last ? parse_pid(last + 1, "\n") : 0;
}

/* Takes the number of a field, as proc(5) counts them, and leaves the field's value in its place.
 * The second field is a name in brackets, which may itself hold spaces and brackets. */
static bool take_field(char *text, void *data)
{
    uint64_t *number = data;
    const char *field = strrchr(text, ')');
    for (uint64_t at = 2; field && at < *number; at++)
        field = strchr(field + 1, ' ');
    *number = field ? strtoull(field, NULL, 10) : 0;
    return true;
}

/* The file "stat" is far quicker to read than "status". */
static uint64_t read_stat(pid_t pid, uint64_t field)
{
    return search_file(pid, "stat", '\0', take_field, &field) ? field : 0;
}

pid_t proc_living_thread(pid_t pid)
{
    if (!(read_stat(pid, STAT_FLAGS) & FLAG_EXITING))
        return pid;
    char path[sizeof "/proc/2147483647/task"];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    pid_list threads = list_pids(path);
    pid_t oldest = threads.count > 1 ? threads.items[1] : pid;
    free(threads.items);
    return oldest;
}

static bool shows_stop(char *text, void *unused)
{
    (void)unused;
    const char *name_end = strrchr(text, ')');
    return name_end && strncasecmp(name_end, ") T", strlen(") T")) == 0;
}

bool proc_is_stopped(pid_t pid)
{
    return search_file(pid, "stat", '\0', shows_stop, NULL);
}

bool proc_is_plain_fork(pid_t pid)
{
    return read_stat(pid, STAT_FLAGS) & FLAG_FORKED_WITHOUT_EXEC;
}

static uint64_t ticks_to_time(uint64_t ticks)
{
    return ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

uint64_t proc_reaped_time(pid_t pid)
{
    return ticks_to_time(read_stat(pid, STAT_REAPED_USER) + read_stat(pid, STAT_REAPED_SYSTEM));
}

uint64_t proc_age(pid_t pid)
{
    uint64_t birth = proc_birth(pid);
    return birth ? time_between(ticks_to_time(birth), clock_read(CLOCK_BOOTTIME)) : 0;
}

pid_t proc_parent(pid_t pid)
{
    return (pid_t)read_stat(pid, STAT_PARENT);
}

uint64_t proc_birth(pid_t pid)
{
    return read_stat(pid, STAT_START);
}

bool proc_exists(pid_t pid)
{
    return pid > 0 && clock_getcpuclockid(pid, &(clockid_t){0}) == 0;
}

uint64_t proc_cpu_time(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

ino_t proc_program(pid_t pid)
{
    char path[sizeof "/proc/2147483647/exe"];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    if (stat(path, &status) == 0)
        return status.st_ino;
    if (errno != ENOENT)
        return 0;
    snprintf(path, sizeof path, "/proc/%d/exe", proc_living_thread(pid));
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool is_same_text(char *text, void *other)
{
    return strcmp(text, other) == 0;
}

bool proc_has_variable(pid_t pid, const char *variable)
{
    return search_file(proc_living_thread(pid), "environ", '\0', is_same_text, (char *)variable);
}

struct naming {
    const char *name;
    int words; /* that were not options */
    bool matches;
};

static bool take_word(char *word, void *data)
{
    struct naming *naming = data;
    if (*word == '-')
        return false;
    if (naming->words == 0)
        word[strcspn(word, " :")] = '\0'; /* a title that the process gave itself */
    const char *base = basename(word), *extension = strrchr(base, '.');
    size_t length = strlen(naming->name);
    naming->matches = strncasecmp(base, naming->name, length) == 0 &&
                      (!base[length] || base + length == extension);
    return naming->matches || ++naming->words == 2;
}

bool proc_is_called(pid_t pid, const char *name)
{
    struct proc_info info;
    struct naming naming = {.name = name};
    search_file(proc_living_thread(pid), "cmdline", '\0', take_word, &naming);
    return proc_read(pid, &info) && (naming.matches || strcasecmp(info.name, name) == 0);
}

static bool take_folder(char *variable, void *data)
{
    const char *folder = after(variable, FOLDER_VARIABLE "=");
    if (folder && *folder)
        *(char **)data = xasprintf("%s", folder);
    return folder != NULL;
}

static char *path_within(pid_t thread, const char *path)
{
    return xasprintf("/proc/%d/%s%s", thread, *path == '/' ? "root" : "cwd/", path);
}

bool proc_has_file(pid_t pid, const char *path)
{
    char *reached = path_within(proc_living_thread(pid), path);
    bool exists = access(reached, F_OK) == 0;
    free(reached);
    return exists;
}

char *proc_socket_path(pid_t pid, const struct proc_info *info)
{
    char *folder = NULL;
    pid = proc_living_thread(pid);
    search_file(pid, "environ", '\0', take_folder, &folder);
    if (!folder)
        folder = xasprintf(FOLDER_PREFIX "%u", info->user);
    replace_text(&folder, path_within(pid, folder));
    replace_text(&folder, xasprintf("%s/%d.sock", folder, info->inner_pid));
    return folder;
}

pid_t parse_pid(const char *text, const char *suffix)
{
    size_t digits = strspn(text, "0123456789");
    unsigned long long pid = strtoull(text, NULL, 10);
    return digits > 0 && strcmp(text + digits, suffix) == 0 && pid <= INT_MAX ? (pid_t)pid : 0;
}
