#include "tui/sources/source_owner.h"

#include "tui/sources/processes/proc.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC };

static int open_process(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", proc_living_thread(pid));
    return open(path, FOLDER_FLAGS);
}

/* The allocated text of a file in a process's folder; empty if it cannot be read. */
static char *read_text(int process, const char *name)
{
    int descriptor = openat(process, name, O_RDONLY | O_CLOEXEC);
    FILE *in = descriptor < 0 ? NULL : must(fdopen(descriptor, "r"));
    char *text = NULL;
    bool is_read = in && getdelim(&text, &(size_t){0}, '\0', in) > 0;
    char *copy = xstrdup(is_read ? text : "");
    if (in)
        fclose(in);
    free(text);
    return copy;
}

/* A line has the real id, then the effective one. A set-user-ID program must not lend root's
 * rights to whoever started it, so the real id counts where the effective one is root's. */
static unsigned lesser_id(const char *line)
{
    char *rest;
    unsigned long real = strtoul(strchr(line, ':') + 1, &rest, 10);
    unsigned long effective = strtoul(rest, NULL, 10);
    return (unsigned)(effective ? effective : real);
}

static bool read_rights(int process, struct rights *rights)
{
    char *text = read_text(process, "status");
    const char *user = strstr(text, "\nUid:"), *group = strstr(text, "\nGid:");
    char *groups = strstr(text, "\nGroups:");
    bool is_whole = user && group && groups;
    if (is_whole) {
        rights->user = lesser_id(user);
        rights->group = lesser_id(group);
        rights->groups.count = 0;
        for (char *at = strchr(groups, ':') + 1; *(at += strspn(at, " \t")) >= '0' && *at <= '9';)
            PUSH(rights->groups) = (gid_t)strtoul(at, &at, 10);
    }
    free(text);
    return is_whole;
}

/* Two mounts of one folder differ in what is mounted below them, so the mount must be the same. */
static bool shares_our_root(int process)
{
    struct statx ours, theirs;
    return statx(AT_FDCWD, "/", 0, STATX_INO | STATX_MNT_ID, &ours) == 0 &&
           statx(process, "root", 0, STATX_INO | STATX_MNT_ID, &theirs) == 0 &&
           ours.stx_ino == theirs.stx_ino && ours.stx_mnt_id == theirs.stx_mnt_id;
}

bool source_owner_init(struct source_owner *owner, pid_t pid)
{
    char folder[PATH_MAX] = "";
    int process = open_process(pid);
    *owner = (struct source_owner){.pid = pid};
    if (process < 0)
        return false;
    owner->started = proc_birth(pid);
    bool is_known = owner->started && read_rights(process, &owner->rights);
    if (is_known && shares_our_root(process) &&
        readlinkat(process, "cwd", folder, sizeof folder - 1) > 0)
        owner->working_folder = xstrdup(folder);
    close(process);
    return is_known;
}

void source_owner_free(struct source_owner *owner)
{
    free(owner->rights.groups.items);
    free(owner->working_folder);
}

/* These ids govern access to files alone, and root loses its power over files with them. */
static bool take_rights(const struct rights *rights)
{
    bool has_groups = setgroups(rights->groups.count, rights->groups.items) == 0;
    setfsgid(rights->group);
    setfsuid(rights->user);
    return has_groups && (gid_t)setfsgid((gid_t)-1) == rights->group &&
           (uid_t)setfsuid((uid_t)-1) == rights->user;
}

static bool switch_rights(struct source_visit *visit, const struct rights *rights)
{
    struct rights *own = &visit->own;
    int count = getgroups(0, NULL);
    *own = (struct rights){.user = geteuid(), .group = getegid()};
    if (rights->user == own->user)
        return true;
    EXTEND(own->groups, (size_t)count);
    visit->has_switched = getgroups(count, own->groups.items) == count;
    return visit->has_switched && take_rights(rights);
}

bool source_visit_begin(struct source_visit *visit, struct source_owner *owner)
{
    int process = open_process(owner->pid);
    *visit = (struct source_visit){.root = -1, .working_folder = -1};
    if (process >= 0 && proc_birth(owner->pid) == owner->started) {
        /* A server may have given up root since it was first seen. It never gains rights here. */
        if (owner->rights.user == 0)
            read_rights(process, &owner->rights);
        visit->root = openat(process, "root", FOLDER_FLAGS);
        visit->working_folder = openat(process, "cwd", FOLDER_FLAGS);
    }
    if (process >= 0)
        close(process);
    if (!switch_rights(visit, &owner->rights))
        return false;
    if (visit->root < 0 && owner->working_folder)
        visit->root = open("/", FOLDER_FLAGS);
    if (visit->working_folder < 0 && owner->working_folder)
        visit->working_folder = open(owner->working_folder, FOLDER_FLAGS);
    return true;
}

void source_visit_end(struct source_visit *visit)
{
    if (visit->has_switched)
        take_rights(&visit->own);
    if (visit->root >= 0)
        close(visit->root);
    if (visit->working_folder >= 0)
        close(visit->working_folder);
    free(visit->own.groups.items);
}
