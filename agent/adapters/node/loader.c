/* The library in LD_PRELOAD. It is in every process, and loads the adapter only in Node.
 *
 * V8 tells of a deoptimisation only by writing to a file. So this stands in for fopen, and gives V8
 * the adapter's streams for two names that no file can have. */
#include "agent/adapters/common/loader.h"

#include "agent/adapters/node/embedder.h"
#include "agent/adapters/node/inside/adapter.h"

#include <stddef.h>

__attribute__((weak)) void node_start(void) __asm__(NODE_SYMBOL);

EXPORTED FILE *open_file(const char *path, const char *mode) __asm__("fopen");
EXPORTED FILE *open_large_file(const char *path, const char *mode) __asm__("fopen64");

/* Every glibc has fopen under this name too, for a program that has no dlsym. */
__attribute__((weak)) FILE *glibc_fopen(const char *path, const char *mode) __asm__("_IO_fopen");

typedef FILE *opener(const char *path, const char *mode);

static opener *_Atomic next_fopen, *_Atomic next_fopen64;
static stream_opener *open_stream;

/* Another library's constructor may open a file before ours has run. */
static void find_next(void)
{
    opener *plain = loader_find_next("fopen"), *large = loader_find_next("fopen64");
    next_fopen64 = large ? large : plain ? plain : glibc_fopen;
    next_fopen = plain ? plain : glibc_fopen;
}

static FILE *open_with(opener *_Atomic *next, const char *path, const char *mode)
{
    FILE *stream = open_stream && path ? open_stream(path) : NULL;
    if (stream)
        return stream;
    if (!*next)
        find_next();
    return (*next)(path, mode);
}

FILE *open_file(const char *path, const char *mode)
{
    return open_with(&next_fopen, path, mode);
}

FILE *open_large_file(const char *path, const char *mode)
{
    return open_with(&next_fopen64, path, mode);
}

__attribute__((constructor)) static void before_main(void)
{
    find_next();
    __typeof__(jittop_node_attach) *attach =
        node_start ? loader_load("adapter.so", "jittop_node_attach", 0) : NULL;
    if (attach)
        attach(&open_stream);
}
