#include "agent/probe/privileges.h"

#include "agent/probe/target/files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_GROUPS = 256, STATUS_SIZE = 16384 };

/* A set-user-id program has two users. The one who started it is the one who can steer it. */
static unsigned lesser_id(const char *status, const char *key)
{
    char *rest;
    unsigned long real = strtoul(status_field(status, key), &rest, 10);
    return (unsigned)(real ? real : strtoul(rest, NULL, 10));
}

static bool take_groups(const char *status)
{
    gid_t groups[MOST_GROUPS], group = lesser_id(status, "\nGid:");
    size_t count = 0;
    char *rest = (char *)status_field(status, "\nGroups:");
    while (count < MOST_GROUPS && isdigit((unsigned char)*(rest += strspn(rest, " \t"))))
        groups[count++] = (gid_t)strtoul(rest, &rest, 10);
    return setgroups(count, groups) == 0 && setresgid(group, group, group) == 0;
}

static bool keep_capabilities(uint64_t kept)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capget, &header, sets) != 0)
        return false;
    for (size_t i = 0; i < _LINUX_CAPABILITY_U32S_3; i++) {
        sets[i].effective = sets[i].permitted &= (uint32_t)(kept >> 32 * i);
        sets[i].inheritable = 0;
    }
    return syscall(SYS_capset, &header, sets) == 0;
}

static uint64_t capabilities_in(const char *status)
{
    return strtoull(status_field(status, "\nCapPrm:"), NULL, 16);
}

bool privileges_exceed(int process_folder)
{
    char status[STATUS_SIZE];
    if (geteuid() != 0 || !proc_read(process_folder, "status", status, sizeof status))
        return false;
    uint64_t kept = lesser_id(status, "\nUid:") == 0 ? capabilities_in(status) : 0;
    proc_read(AT_FDCWD, "/proc/self/status", status, sizeof status);
    return capabilities_in(status) & ~kept &
           (UINT64_C(1) << CAP_PERFMON | 1 << CAP_SYS_ADMIN | 1 << CAP_SYS_PTRACE);
}

bool privileges_drop(int process_folder)
{
    char status[STATUS_SIZE];
    if (geteuid() != 0)
        return true;
    if (!proc_read(process_folder, "status", status, sizeof status) ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return false;
    uid_t user = lesser_id(status, "\nUid:");
    if (user == 0)
        return keep_capabilities(capabilities_in(status));
    /* That user must not be able to look into the probe, which holds descriptors of root's. */
    return take_groups(status) && setresuid(user, user, user) == 0 && keep_capabilities(0) &&
           prctl(PR_SET_DUMPABLE, 0) == 0;
}
