/* The process that the probe watches: its memory, mappings, modules and files. Nothing here writes
 * to it, and any address is safe to ask for. A uint64_t is an address in the target. */
#ifndef PROBE_TARGET_H
#define PROBE_TARGET_H

#include "agent/probe/target/mappings.h"

#include <sys/types.h>

struct store;
struct target;

/* Gives what is remembered of this target. */
struct store *target_store(const struct target *target);

/* ---- Memory ------------------------------------------------------------------------------- */

/* Reads all of the bytes, or zeroes them and returns false. A read of up to 4 KB goes through a
 * cache that lasts for one drain, so the fields of one struct cost one system call in all. */
bool target_read(struct target *target, uint64_t address, void *bytes, size_t size);

/* These give 0 where the memory cannot be read. */
uint64_t target_u64(struct target *target, uint64_t address);
uint32_t target_u32(struct target *target, uint64_t address);
uint16_t target_u16(struct target *target, uint64_t address);
uint8_t target_u8(struct target *target, uint64_t address);

/* Reads a text that ends in a NUL. If that is not within `size` bytes, it gives "" and false. */
bool target_string(struct target *target, uint64_t address, char *text, size_t size);

/* Reads past the cache, up to the first byte that cannot be read. Returns how many it read. */
size_t target_read_fresh(struct target *target, uint64_t address, void *bytes, size_t size);

struct target_piece {
    uint64_t address;
    void *bytes;
    size_t size;
    bool is_read; /* the result; a piece that was not read is zeroed */
};

/* Reads past the cache, with one system call for up to 1,024 pieces where that is allowed. */
void target_read_many(struct target *target, struct target_piece *pieces, size_t count);

/* Empties the cache, for a reader that checks whether something changed while it was read. */
void target_forget(struct target *target);

/* Shows `visit` the private writable memory that is resident, in runs of whole pages, until it
 * returns false or `limit` bytes were shown. It starts at the address `from`, and returns where to
 * go on, or 0 at the end. So a large heap can be searched a part at each poll. */
uint64_t target_scan(struct target *target, uint64_t from, size_t limit,
                     bool (*visit)(void *data, uint64_t address, const void *bytes, size_t size),
                     void *data);

/* ---- Mappings and modules ----------------------------------------------------------------- */

/* Mappings are in the order of their addresses, and valid until the next drain. They are read anew
 * when a sample falls outside the executable ones, and otherwise every few seconds. */
const struct mapping *target_mappings(struct target *target, size_t *count);
const struct mapping *target_mapping_at(struct target *target, uint64_t address);

/* Reads the mappings anew, unless that was done in this drain. Earlier pointers to them end. */
void target_update_mappings(struct target *target);

/* The resident bytes of the generated mappings. This is slow, so call it only from `refresh`. */
uint64_t target_generated_bytes(struct target *target);

/* These give NULL if there is no such module. The pattern is the shell's, as in "libjvm.so*". */
struct module *target_program(struct target *target);
struct module *target_module_at(struct target *target, uint64_t address);
struct module *target_module_named(struct target *target, const char *pattern);
struct module *target_module_exporting(struct target *target, const char *symbol);

/* Gives each module in turn, from index 0, and then NULL. */
struct module *target_module(struct target *target, size_t index);

/* ---- The process and its files ------------------------------------------------------------- */

pid_t target_pid(const struct target *target);

/* The words of the command line and the variables, as they were on attaching, or NULL. */
const char *target_argument(const struct target *target, size_t index);
const char *target_variable(const struct target *target, const char *name);

/* The working folder as it was on attaching, or "". */
const char *target_working_folder(const struct target *target);

/* Reads a regular file of at most `limit` bytes as the target sees it, with no more than its
 * user's rights. Returns the bytes and a NUL, for the caller to free, or NULL. */
char *target_read_file(struct target *target, const char *path, size_t limit, size_t *size);

/* Opens such a file, for a reader that follows it as it grows. Returns a descriptor or -1. */
int target_open_file(struct target *target, const char *path);

/* The target's folder in /proc, which never comes to mean another process. */
int target_folder(const struct target *target);

/* ---- For the probe's core ------------------------------------------------------------------ */

/* Opens all that needs privileges, and parses no file. `memory` is a spare /proc/PID/mem, or -1.
 * Returns NULL and sets errno if even the mappings cannot be read. */
struct target *target_attach(pid_t pid, int memory);
void target_close(struct target *target);

/* Gives the descriptor of the target's own memory, which stays the target's to close, or -1. */
int target_memory_file(const struct target *target);

/* Gives the errno for which the memory cannot be read, or 0. */
int target_memory_error(const struct target *target);

/* Says whether the process has exited or has replaced its program. */
bool target_has_ended(const struct target *target);

/* Empties the cache, and reads the mappings anew if they are old. */
void target_begin_drain(struct target *target);

/* Has reads go to the memory of a child that the target has forked, or with -1 to its own again.
 * Both empty the cache and have the store check its stamps anew. The caller keeps the descriptor.
 */
void target_read_fork(struct target *target, int memory);

/* Reads the mappings anew, unless there are so many that doing it this often would be costly. */
void target_doubt_mappings(struct target *target);

/* This number changes whenever a module comes or goes. */
uint64_t target_modules_revision(const struct target *target);

#endif
