#include "agent/adapters/node/inside/conflicts.h"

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
    /* These forbid a change of flags. */
    "freeze-flags-after-init", "*contradictory-flags", NULL};

/* These options of Node's own show V8's flags, or keep the state of a whole process. */
static const char *const conflicting_options[] = {
    "v8-options", "*snapshot-blob",          "build-snapshot*",
    "build-sea",  "experimental-sea-config", NULL};

static bool is_among(const char *const *patterns, const char *name)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

/* The word may be an argument of the script, such as --log-level, so V8 must have the flag. */
static bool matches(const struct flags *flags, const char *name)
{
    return is_among(conflicting_options, name) ||
           (is_among(conflicting_flags, name) && flags_have(flags, name));
}

/* V8 takes one dash or two, "_" for "-", and "no" or "no-" before a name. */
static bool is_conflicting(const struct flags *flags, const char *word)
{
    char name[64];
    const char *start = word + strspn(word, "\"-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "=\" "), start);
    for (char *underscore; (underscore = strchr(name, '_'));)
        *underscore = '-';
    bool is_negated = strncmp(name, "no", 2) == 0;
    return start > word &&
           (matches(flags, name) || (is_negated && matches(flags, name + 2 + (name[2] == '-'))));
}

/* Node's own options end at the script. A word after an option may be that option's value. */
static bool command_has_conflict(const struct flags *flags)
{
    FILE *command = fopen("/proc/self/cmdline", "re");
    if (!command)
        return true;
    char *word = NULL;
    size_t room = 0;
    bool has_conflict = false, may_be_value = true;
    while (!has_conflict && getdelim(&word, &room, '\0', command) > 0 &&
           (*word == '-' || may_be_value)) {
        has_conflict = is_conflicting(flags, word);
        may_be_value = *word == '-' && !strchr(word, '=');
    }
    free(word);
    fclose(command);
    return has_conflict;
}

static bool variable_has_conflict(const struct flags *flags)
{
    for (const char *word = getenv("NODE_OPTIONS"); word; word = strchr(word, ' ')) {
        word += strspn(word, " ");
        if (is_conflicting(flags, word))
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

bool process_has_conflict(const struct flags *flags)
{
    bool is_application = false;
    dl_iterate_phdr(has_application, &is_application);
    return is_application || command_has_conflict(flags) || variable_has_conflict(flags);
}
