/* Preloaded into the probe. While the file "moving" exists, the source of chain.js looks as a
 * string does when V8's collector has just moved it: an untagged address stands in place of its
 * map. */
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STRING_HEADER = 16 };

__attribute__((visibility("default"))) ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    static const char beginning[] = "// Spins for ever";
    ssize_t length = syscall(SYS_pread64, fd, buf, nbytes, offset);
    char *text = length > 0 ? memmem(buf, (size_t)length, beginning, strlen(beginning)) : NULL;
    if (text && text - (char *)buf >= STRING_HEADER && access("moving", F_OK) == 0)
        text[-STRING_HEADER] &= ~1;
    return length;
}
