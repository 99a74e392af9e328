#include "tui/commands/run/inject.h"

#include "proto/protocol.h"
#include "tui/commands/commands.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+"

/* Each mode collects all that the one before it does. */
enum mode { MODE_LIGHT, MODE_FULL, MODE_EXACT, MODES };

static const char *const mode_names[MODES] = {"light", "full", "exact"};

static void set_variable(variable_names *names, const char *name, const char *value)
{
    if (value != getenv(name))
        setenv(name, value, true);
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return;
    PUSH(*names) = xasprintf("%s", name);
}

void variable_names_free(variable_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
}

/* LD_PRELOAD and RUBYOPT have no way to quote a space, so such a folder is reached by a link. */
static bool make_plain(char **folder)
{
    if (!(*folder)[strspn(*folder, PLAIN_CHARACTERS)])
        return true;
    char *home = xasprintf(FOLDER_PREFIX "%u", geteuid());
    char *link = xasprintf("%s/lib-%08x", home, hash_bytes(*folder, strlen(*folder)));
    char *library = must(strndup(*folder, (size_t)(strrchr(*folder, '/') - *folder)));
    struct stat status;
    mkdir(home, S_IRWXU);
    bool is_ours = lstat(home, &status) == 0 && S_ISDIR(status.st_mode) &&
                   status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    bool is_linked = is_ours && (symlink(library, link) == 0 || errno == EEXIST);
    if (is_linked)
        replace_text(folder, xasprintf("%s/jittop", link));
    else
        complain("VMs cannot load from a path such as \"%s\", and %s is not yours alone to link it "
                 "from; install jittop under a plain path",
                 *folder, home);
    free(home);
    free(link);
    free(library);
    return is_linked;
}

static char *with_folder(const char *value, const char *folder)
{
    char *result = xasprintf("%s", "");
    for (const char *blank; (blank = strstr(value, "{dir}")); value = blank + strlen("{dir}"))
        replace_text(&result, xasprintf("%s%.*s%s", result, (int)(blank - value), value, folder));
    replace_text(&result, xasprintf("%s%s", result, value));
    return result;
}

/* This spares 32-bit programs an error. packaging/Preload.cmake makes the files that it leads to.
 */
static void name_by_platform(char **library)
{
    const char *extension = strrchr(*library, '.');
    if (PRELOADS_BY_PLATFORM && extension)
        replace_text(library, xasprintf("%.*s${PLATFORM}%s", (int)(extension - *library), *library,
                                        extension));
}

/* Returns false for a line that makes no sense. */
static bool obey(char *line, const char *folder, enum mode mode, variable_names *names)
{
    const char *verb = strsep(&line, " "), *separator = NULL;
    if (!*verb || *verb == '#')
        return true;
    for (enum mode needed = MODE_FULL; line && needed < MODES; needed++) {
        if (strcmp(verb, mode_names[needed]) != 0)
            continue;
        if (mode < needed)
            return true;
        verb = strsep(&line, " ");
    }
    const char *name = strsep(&line, " ");
    if (line && *line == '"') {
        line++;
        separator = strsep(&line, "\"");
    }
    if (!name || !line)
        return false;

    char *value = with_folder(line + strspn(line, " "), folder);
    if (strcmp(name, "LD_PRELOAD") == 0)
        name_by_platform(&value);
    const char *old = getenv(name);
    bool has_old = old && *old, is_known = true;
    if (strcmp(verb, "replace") == 0) {
        char *kept = xasprintf("JITTOP_USER_%s", name);
        if (has_old && strcmp(old, value) != 0)
            set_variable(names, kept, old);
        free(kept);
    } else if (strcmp(verb, "default") == 0) {
        replace_text(&value, xasprintf("%s", old ? old : value));
    } else if (!separator || (strcmp(verb, "append") != 0 && strcmp(verb, "prepend") != 0)) {
        is_known = false;
    } else if (has_old && strstr(old, value)) {
        replace_text(&value, xasprintf("%s", old));
    } else if (has_old) {
        replace_text(&value, *verb == 'a' ? xasprintf("%s%s%s", old, separator, value)
                                          : xasprintf("%s%s%s", value, separator, old));
    }
    if (is_known)
        set_variable(names, name, value);
    free(value);
    return is_known;
}

static bool inject_adapter(const char *adapters, const char *adapter, enum mode mode,
                           variable_names *names)
{
    char *folder = xasprintf("%s/%s", adapters, adapter), *path = xasprintf("%s/inject", folder),
         *line = NULL;
    size_t room = 0;
    FILE *in = *adapter == '.' ? NULL : fopen(path, "re");
    bool is_good = true;
    for (int number = 1; in && is_good && getline(&line, &room, in) > 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        is_good =
            obey(line, folder, mode, names) ||
            complain("%s:%d: expected append, prepend, replace or default, a variable and a value",
                     path, number);
    }
    if (in)
        fclose(in);
    free(line);
    free(path);
    free(folder);
    return is_good;
}

bool inject_adapters(const struct options *options, variable_names *names)
{
    enum mode mode = options->given & OPTION_LIGHT   ? MODE_LIGHT
                     : options->given & OPTION_EXACT ? MODE_EXACT
                                                     : MODE_FULL;
    /* Standard error is no place for a remark if a program is to read the report from there. */
    if (mode == MODE_EXACT &&
        (options->output || options->format == FORMAT_TEXT || options->format >= FORMAT_SHELL))
        complain("--exact may change a JIT's settings, make some code 20 times slower or set off a "
                 "VM's own bugs; trust its counts, and take times from a run without it");
    char *adapters = installed_path("");
    struct dirent **entries = NULL;
    int count = scandir(adapters, &entries, NULL, alphasort);
    bool is_good = count < 0 || make_plain(&adapters);
    set_variable(names, "JITTOP_MODE", mode_names[mode]);
    for (int i = 0; i < count; i++) {
        is_good = is_good && inject_adapter(adapters, entries[i]->d_name, mode, names);
        free(entries[i]);
    }
    free(entries);
    free(adapters);
    return is_good;
}

static void print_for_shell(const char *name, const char *value)
{
    printf("export %s='", name);
    for (; *value; value++)
        fputs(*value == '\'' ? "'\\''" : (char[]){*value, '\0'}, stdout);
    puts("'");
}

/* systemd would drop a backslash, outer spaces and an opening quote, unless the value is quoted. */
static bool print_plainly(const char *name, const char *value)
{
    if (strpbrk(value, "\r\n"))
        return complain("%s holds a newline, which the plain format cannot; use --format shell",
                        name);
    if (!*value || (!strchr(value, '\\') && !strchr(" \t'\"", *value) &&
                    !strchr(" \t", value[strlen(value) - 1]))) {
        printf("%s=%s\n", name, value);
        return true;
    }
    printf("%s=\"", name);
    for (; *value; value++)
        printf(strchr("\\\"$`", *value) ? "\\%c" : "%c", *value);
    puts("\"");
    complain("%s is quoted for systemd; docker's --env-file keeps quotes, so there pass it with -e",
             name);
    return true;
}

int command_env(const struct options *options)
{
    variable_names names = {0};
    bool went_well = inject_adapters(options, &names);
    for (size_t i = 0; went_well && i < names.count; i++) {
        const char *name = names.items[i], *value = must(getenv(name));
        if (options->format == FORMAT_SHELL)
            print_for_shell(name, value);
        else
            went_well = print_plainly(name, value);
    }
    variable_names_free(&names);
    return went_well && finish_output(stdout, "standard output") ? STATUS_OK : STATUS_FAILED;
}
