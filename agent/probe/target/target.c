#include "agent/probe/target/target.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/kit/store.h"
#include "agent/probe/target/files.h"
#include "agent/probe/target/private.h"
#include "proto/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* A line of /proc/PID/maps takes about a microsecond, and a process may have 60,000. */
#define MAPPINGS_LIFETIME (2 * SECOND)
#define LIFETIME_FOR_A_LINE MILLISECOND

enum {
    FEW_MAPPINGS = 500,
    LARGEST_WORDS = 256 * 1024,
    MODULES_KEPT_RESIDENT = 16,   /* while a symbol is looked for in all */
    FAULTS_BETWEEN_RELEASES = 64, /* Each may bring in 64 KB of a file. */
    MODEST_SIZE = 36 << 20
};

static struct words read_words(int folder, const char *name)
{
    struct words words;
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    words.text = read_whole(file, LARGEST_WORDS, &words.size);
    close_if_open(file);
    return words;
}

static void read_link(int folder, const char *name, char path[PATH_MAX])
{
    ssize_t length = readlinkat(folder, name, path, PATH_MAX - 1);
    path[length < 0 ? 0 : length] = '\0';
    remove_deleted_mark(path);
}

struct target *target_attach(pid_t pid, int memory)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", pid);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int thread = open_living_thread(folder);
    int maps = thread < 0 ? -1 : openat(thread, "maps", O_RDONLY | O_CLOEXEC);
    int error = thread >= 0 && maps < 0 && errno != ENOENT ? errno : ESRCH;

    struct target *target = xcalloc(1, sizeof *target);
    target->pid = pid;
    target->store = store_open();
    int own = openat(thread, "mem", O_RDONLY | O_CLOEXEC);
    target->memory = memory_over(own >= 0 ? own : memory);
    target->own_memory = target->memory.file;
    target->memory_error = target->memory.file < 0 ? errno : 0;
    close_if_open(own >= 0 ? memory : -1);
    target->may_gather = true;
    target->pagemap = openat(thread, "pagemap", O_RDONLY | O_CLOEXEC);
    target->mappings =
        (struct mappings){.maps = maps,
                          .folder = folder,
                          .root = openat(thread, "root", O_PATH | O_CLOEXEC),
                          .memory = &target->memory,
                          .has_our_mounts = is_same_file(thread, "ns/mnt", "/proc/self/ns/mnt")};
    target->arguments = read_words(thread, "cmdline");
    target->variables = read_words(thread, "environ");
    read_link(thread, "exe", target->program);
    read_link(thread, "cwd", target->working_folder);
    close_if_open(thread);
    if (mappings_open(&target->mappings))
        return target;
    target_close(target);
    errno = error;
    return NULL;
}

void target_close(struct target *target)
{
    target_read_fork(target, -1);
    store_close(target->store);
    mappings_close(&target->mappings);
    memory_close(&target->memory);
    close_if_open(target->pagemap);
    free(target->arguments.text);
    free(target->variables.text);
    free(target);
}

struct store *target_store(const struct target *target)
{
    return target->store;
}

void target_read_fork(struct target *target, int memory)
{
    target->memory.file = memory < 0 ? target->own_memory : memory;
    target_forget(target);
    store_doubt(target->store);
}

int target_memory_file(const struct target *target)
{
    return target->own_memory;
}

int target_memory_error(const struct target *target)
{
    return target->memory_error;
}

bool target_has_ended(const struct target *target)
{
    return !mappings_are_live(&target->mappings);
}

static bool are_mappings_older(const struct target *target, uint64_t age)
{
    return probe_now() - target->mappings_time > age;
}

void target_doubt_mappings(struct target *target)
{
    size_t lines = target->mappings.all.count;
    if (lines < FEW_MAPPINGS || are_mappings_older(target, lines * LIFETIME_FOR_A_LINE / 10))
        target_update_mappings(target);
}

/* The pages of the modules' files count as the probe's memory, but fetching them again is slow. */
static void release_modules_if_large(struct target *target)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    long faults = usage.ru_minflt + usage.ru_majflt;
    if (faults - target->faults_at_release < FAULTS_BETWEEN_RELEASES)
        return;
    target->faults_at_release = faults;
    if (own_resident_size() < MODEST_SIZE)
        return;
    for (size_t i = 0; i < target->mappings.loaded.count; i++)
        module_release(target->mappings.loaded.items[i]);
}

void target_begin_drain(struct target *target)
{
    target_forget(target);
    store_begin_drain(target->store);
    target->are_mappings_fresh = false;
    if (are_mappings_older(target,
                           MAPPINGS_LIFETIME + target->mappings.all.count * LIFETIME_FOR_A_LINE))
        target_update_mappings(target);
    release_modules_if_large(target);
}

/* ---- Mappings and modules ----------------------------------------------------------------- */

const struct mapping *target_mappings(struct target *target, size_t *count)
{
    *count = target->mappings.all.count;
    return target->mappings.all.items;
}

const struct mapping *target_mapping_at(struct target *target, uint64_t address)
{
    return mappings_find(&target->mappings, address);
}

void target_update_mappings(struct target *target)
{
    if (target->are_mappings_fresh)
        return;
    mappings_update(&target->mappings);
    target->are_mappings_fresh = true;
    target->mappings_time = probe_now();
}

uint64_t target_modules_revision(const struct target *target)
{
    return target->mappings.revision;
}

struct module *target_module(struct target *target, size_t index)
{
    return index < target->mappings.loaded.count ? target->mappings.loaded.items[index] : NULL;
}

struct module *target_program(struct target *target)
{
    struct module *module;
    for (size_t i = 0; (module = target_module(target, i)); i++)
        if (strcmp(module->path, target->program) == 0)
            break;
    return module;
}

struct module *target_module_at(struct target *target, uint64_t address)
{
    const struct mapping *mapping = target_mapping_at(target, address);
    return mapping ? mapping->module : NULL;
}

struct module *target_module_named(struct target *target, const char *pattern)
{
    struct module *module;
    for (size_t i = 0; (module = target_module(target, i)); i++)
        if (fnmatch(pattern, module->name, 0) == 0)
            break;
    return module;
}

struct module *target_module_exporting(struct target *target, const char *symbol)
{
    struct module *module;
    for (size_t i = 0; (module = target_module(target, i)) && !module_export(module, symbol); i++)
        if (i >= MODULES_KEPT_RESIDENT)
            module_release(module);
    return module;
}

/* ---- The process and its files ------------------------------------------------------------- */

pid_t target_pid(const struct target *target)
{
    return target->pid;
}

int target_folder(const struct target *target)
{
    return target->mappings.folder;
}

const char *target_argument(const struct target *target, size_t index)
{
    const struct words *words = &target->arguments;
    for (size_t at = 0; at < words->size; at += strlen(words->text + at) + 1)
        if (index-- == 0)
            return words->text + at;
    return NULL;
}

const char *target_variable(const struct target *target, const char *name)
{
    const struct words *words = &target->variables;
    size_t length = strlen(name);
    for (size_t at = 0; at < words->size; at += strlen(words->text + at) + 1)
        if (strncmp(words->text + at, name, length) == 0 && words->text[at + length] == '=')
            return words->text + at + length + 1;
    return NULL;
}

const char *target_working_folder(const struct target *target)
{
    return target->working_folder;
}

int target_open_file(struct target *target, const char *path)
{
    char absolute[PATH_MAX];
    int length = snprintf(absolute, sizeof absolute, "%s/%s",
                          *path == '/' ? "" : target->working_folder, path);
    return length < PATH_MAX ? open_regular_in_root(target->mappings.root, absolute) : -1;
}

char *target_read_file(struct target *target, const char *path, size_t limit, size_t *size)
{
    struct stat status;
    int file = target_open_file(target, path);
    bool fits = file >= 0 && fstat(file, &status) == 0 && (size_t)status.st_size <= limit;
    char *text = fits ? read_whole(file, (size_t)status.st_size, size) : NULL;
    close_if_open(file);
    return text;
}
