/* forbid_perf refuse|kill|deny|lack COMMAND...
 *
 * Runs a command under a seccomp filter against perf_event_open. Docker's refuses the call, and
 * systemd's kill the caller. "deny" answers as the kernel does under Debian's perf_event_paranoid,
 * and "lack" as gVisor does.
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    if (count < 3)
        errx(2, "usage: forbid_perf refuse|kill|deny|lack COMMAND...");
    unsigned error = strcmp(arguments[1], "deny") == 0   ? EACCES
                     : strcmp(arguments[1], "lack") == 0 ? ENODEV
                                                         : EPERM;
    unsigned verdict =
        strcmp(arguments[1], "kill") == 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | error;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){sizeof steps / sizeof *steps, steps}) == 0)
        execvp(arguments[2], arguments + 2);
    err(1, "cannot run %s under the filter", arguments[2]);
}
