/* A JIT that spins under one known chain of calls, and needs nothing but a C library:
 *
 *     outer (generated, with a frame pointer) > qsort > compare > middle (generated, without one)
 *         > leaf (generated, with no frame), and in turn memmove and snprintf
 *
 * It prints the lines of a perf map, and ends with its input. With an argument, its first thread
 * ends at once, and so does the second after a line of input. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void routine(void (*callee)(void));

#define ROUTINE(name, code)                                                                        \
    {                                                                                              \
        name, code, sizeof(code) - 1                                                               \
    }
enum { OUTER, MIDDLE, LEAF, ROUTINES, SPACING = 64 };

static const struct {
    const char *name, *code;
    size_t size;
} routines[ROUTINES] = {
    /* push rbp; mov rbp, rsp; call rdi; pop rbp; ret */
    ROUTINE("outer", "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"),
    /* push rbx; mov rbx, rdi; call leaf; call rbx; pop rbx; ret */
    ROUTINE("middle", "\x53\x48\x89\xfb\xe8\x37\x00\x00\x00\xff\xd3\x5b\xc3"),
    /* movabs rax, "hunter22"; lea edx, [rax + 0x12345678]; mov ecx, 20000; dec ecx; jnz -4; ret */
    ROUTINE("leaf",
            "\x48\xb8hunter22\x8d\x90\x78\x56\x34\x12\xb9\x20\x4e\x00\x00\xff\xc9\x75\xfc\xc3")};

static char *code;
static char buffer[1 << 16];

static void use_the_library(void)
{
    memmove(buffer + 64, buffer, sizeof buffer - 64);
    for (int i = 0; i < 20; i++)
        snprintf(buffer, sizeof buffer, "%d %f %s", i, i / 3.0, "text");
}

static int compare(const void *left, const void *right)
{
    for (int i = 0; i < 1000; i++)
        ((routine *)(code + MIDDLE * SPACING))(use_the_library);
    return *(const int *)left - *(const int *)right;
}

static void sort(void)
{
    qsort((int[]){3, 1, 2}, 3, sizeof(int), compare);
}

static void *spin(void *data)
{
    for (;;)
        ((routine *)(code + OUTER * SPACING))(sort);
    return data;
}

static void *await_line(void *ends_program)
{
    char letter;
    while (read(STDIN_FILENO, &letter, 1) == 1)
        if (!ends_program)
            return NULL;
    _exit(EXIT_SUCCESS);
}

static void *await_thread_and_end(void *thread)
{
    pthread_join(*(pthread_t *)thread, NULL);
    dprintf(STDOUT_FILENO, "ended\n");
    return await_line(thread);
}

int main(int count, char **arguments)
{
    static pthread_t second, other;
    code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        err(EXIT_FAILURE, "cannot map code");
    for (size_t i = 0; i < ROUTINES; i++) {
        memcpy(code + i * SPACING, routines[i].code, routines[i].size);
        dprintf(STDOUT_FILENO, "%lx %zx %s\n", (unsigned long)(code + i * SPACING),
                routines[i].size, routines[i].name);
    }
    pthread_create(&second, NULL, await_line, count > 1 ? NULL : arguments);
    if (count == 1)
        spin(NULL);
    pthread_create(&other, NULL, await_thread_and_end, &second);
    pthread_create(&other, NULL, spin, NULL);
    pthread_exit(NULL);
}
