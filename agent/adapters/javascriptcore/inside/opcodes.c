/* The log does not name opcodes, and their numbers and the layout of a code block differ from
 * build to build. A profiler database lists any code block, but takes a millisecond for it. So the
 * first listings also serve to find the bytecode in memory, and to name the numbers there. */
#include "opcodes.h"

#include "places.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* ---- Listing a code block ------------------------------------------------------------------ */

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

char *listing_make(const struct library *library, uintptr_t code_block)
{
    int file = file_size_is_limited() ? -1 : memfd_create("jittop", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    char *listing = save_database(library, code_block, file) ? read_text(file) : NULL;
    close(file);
    return listing;
}

bool listing_find(const char *listing, uint64_t bytecode, char opcode[WORD_SIZE])
{
    for (struct instruction instruction; parse_instruction(&listing, &instruction);) {
        if (instruction.bytecode == bytecode) {
            memcpy(opcode, instruction.opcode, WORD_SIZE);
            return true;
        }
    }
    return false;
}

/* ---- Reading bytecode in place ------------------------------------------------------------- */

enum {
    CODE_BLOCK_SIZE = 512, /* at most */
    ENOUGH_REPEATS = 16    /* Other memory does not repeat just where a listing does, this often. */
};

/* The name of a byte that only says that the opcode after it has wide operands. */
static const char wide_prefix[] = "(wide)";

/* Returns false if the byte at `address` already has another name. */
static bool name_byte(struct opcodes *opcodes, uintptr_t address, const char *name, int *repeats)
{
    uint8_t byte;
    if (!peek(address, &byte, 1))
        return false;
    char *known = opcodes->names[byte];
    if (known[0])
        ++*repeats;
    else
        snprintf(known, WORD_SIZE, "%s", name);
    return !strcmp(known, name);
}

/* Returns how many of the listing's opcodes had their name already, or -1 at a contradiction. */
static int name_bytes(struct opcodes *opcodes, uintptr_t code_block, const char *listing)
{
    uintptr_t instructions;
    if (!peek(code_block + opcodes->instructions_field, &instructions, sizeof instructions))
        return -1;
    int repeats = 0;
    for (struct instruction instruction; parse_instruction(&listing, &instruction);) {
        uintptr_t address = instructions + instruction.bytecode;
        if (instruction.is_wide && !name_byte(opcodes, address++, wide_prefix, &repeats))
            return -1;
        if (!name_byte(opcodes, address, instruction.opcode, &repeats))
            return -1;
    }
    return repeats;
}

void opcodes_learn(struct opcodes *opcodes, uintptr_t code_block, const char *listing)
{
    if (opcodes->layout == LAYOUT_KNOWN && name_bytes(opcodes, code_block, listing) < 0)
        opcodes->layout = LAYOUT_REFUTED;

    for (size_t field = 0; opcodes->layout == LAYOUT_UNKNOWN && field < CODE_BLOCK_SIZE;
         field += sizeof(void *)) {
        memset(opcodes->names, 0, sizeof opcodes->names);
        opcodes->instructions_field = field;
        if (name_bytes(opcodes, code_block, listing) >= ENOUGH_REPEATS)
            opcodes->layout = LAYOUT_KNOWN;
    }
}

static const char *name_at(const struct opcodes *opcodes, uintptr_t address)
{
    uint8_t byte;
    return peek(address, &byte, 1) ? opcodes->names[byte] : "";
}

bool opcodes_recall(const struct opcodes *opcodes, uintptr_t code_block, uint64_t bytecode,
                    char opcode[WORD_SIZE])
{
    uintptr_t instructions;
    if (opcodes->layout != LAYOUT_KNOWN ||
        !peek(code_block + opcodes->instructions_field, &instructions, sizeof instructions))
        return false;
    const char *name = name_at(opcodes, instructions + bytecode);
    if (!strcmp(name, wide_prefix))
        name = name_at(opcodes, instructions + bytecode + 1);
    snprintf(opcode, WORD_SIZE, "%s", name);
    return name[0];
}
