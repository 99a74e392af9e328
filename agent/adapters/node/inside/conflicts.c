#include "agent/adapters/node/inside/conflicts.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const conflicting_flags[] = {
    /* These write to V8's log or its file of traces, or choose where those go. */
    "log", "log-*", "logfile*", "prof", "prof-*", "ll-prof", "perf-*", "gdbjit*",
    "redirect-code-traces*",
    /* These trace from the compiler's threads, which V8 cannot do safely to a file. */
    "trace-turbo*", "trace-maglev*", "trace-wasm*", "print-*",
    /* These forbid a change of flags, or show or check the flags before an isolate starts. */
    "freeze-flags-after-init", "*contradictory-flags", "v8-options", "*snapshot-blob",
    "build-snapshot*", "build-sea", "experimental-sea-config"};

static bool matches(const char *name)
{
    for (size_t i = 0; i < LENGTH(conflicting_flags); i++)
        if (fnmatch(conflicting_flags[i], name, 0) == 0)
            return true;
    return false;
}

/* V8 takes one dash or two, "_" for "-", and "no" or "no-" before a name. */
static bool is_conflicting(const char *word)
{
    char name[64];
    const char *start = word + strspn(word, "\"-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "=\" "), start);
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    bool is_negated = strncmp(name, "no", 2) == 0;
    return start > word && (matches(name) || (is_negated && matches(name + 2 + (name[2] == '-'))));
}

/* Node's own options end at the script. A word after an option may be that option's value. */
static bool command_has_conflict(void)
{
    FILE *command = fopen("/proc/self/cmdline", "re");
    if (!command)
        return true;
    char *word = NULL;
    size_t room = 0;
    bool has_conflict = false, may_be_value = true;
    while (!has_conflict && getdelim(&word, &room, '\0', command) > 0 &&
           (*word == '-' || may_be_value)) {
        has_conflict = is_conflicting(word);
        may_be_value = *word == '-' && !strchr(word, '=');
    }
    free(word);
    fclose(command);
    return has_conflict;
}

static bool variable_has_conflict(void)
{
    for (const char *word = getenv("NODE_OPTIONS"); word; word = strchr(word, ' ')) {
        word += strspn(word, " ");
        if (is_conflicting(word))
            return true;
    }
    return false;
}

/* A single executable application is a note in the program. It may hold a snapshot, or flags. */
static int has_application(struct dl_phdr_info *program, size_t size, void *result)
{
    static const char name[] = "NODE_SEA_BLOB";
    enum { HEADS_OF_NOTES = 1024 };
    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        size_t length = segment->p_memsz < HEADS_OF_NOTES ? segment->p_memsz : HEADS_OF_NOTES;
        if (segment->p_type == PT_NOTE &&
            memmem((void *)(program->dlpi_addr + segment->p_vaddr), length, name, strlen(name)))
            *(bool *)result = true;
    }
    return 1; /* The program comes first. */
}

bool process_has_conflict(void)
{
    bool is_application = false;
    dl_iterate_phdr(has_application, &is_application);
    return is_application || command_has_conflict() || variable_has_conflict();
}
