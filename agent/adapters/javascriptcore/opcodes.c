/* The log does not name opcodes, and the layout of a code block differs from build to build. But
 * a profiler database lists the bytecode of every code block that it is told of, so we make one
 * for the occasion. A list has a line "INDEX OPCODE" for each instruction. */
#include "opcodes.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* A write past such a limit would end the process with SIGXFSZ. */
static bool file_size_is_limited(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

static bool save_database(const struct library *library, uintptr_t code_block, int file)
{
    void *vm = library->vm_for_frame(__builtin_frame_address(0));
    if (!vm)
        return false;

    char path[48];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", file);
    max_align_t database[4096 / sizeof(max_align_t)]; /* It takes under 200 bytes. */
    void *null_string = NULL;
    library->database_create(database, vm);
    library->database_log(database, (void *)code_block, "", &null_string);
    bool saved = library->database_save(database, path);
    library->database_destroy(database);
    return saved;
}

static char *read_text(int file)
{
    off_t size = lseek(file, 0, SEEK_END);
    char *text = size > 0 ? calloc((size_t)size + 1, 1) : NULL;
    if (text && pread(file, text, (size_t)size, 0) != size)
        text[0] = '\0';
    return text;
}

static char *list_instructions(const char *json)
{
    char *list = NULL;
    size_t size;
    FILE *out = open_memstream(&list, &size);
    if (!out)
        return NULL;
    for (struct instruction instruction; parse_instruction(&json, &instruction);)
        fprintf(out, "\n%" PRIu64 " %s", instruction.bytecode, instruction.opcode);
    fputc('\n', out);
    fclose(out);
    return list;
}

char *opcodes_list(const struct library *library, uintptr_t code_block)
{
    int file = file_size_is_limited() ? -1 : memfd_create("jittop", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    char *json = save_database(library, code_block, file) ? read_text(file) : NULL;
    close(file);
    char *list = json ? list_instructions(json) : NULL;
    free(json);
    return list;
}

bool opcodes_find(const char *list, uint64_t bytecode, char opcode[WORD_SIZE])
{
    char key[32];
    int key_length = snprintf(key, sizeof key, "\n%" PRIu64 " ", bytecode);
    const char *line = strstr(list, key);
    const char *end = line ? strchr(line + key_length, '\n') : NULL;
    if (end)
        snprintf(opcode, WORD_SIZE, "%.*s", (int)(end - line) - key_length, line + key_length);
    return end;
}
