#include "packages.h"

#include "../tables/cells.h"
#include "patterns.h"

#include <ctype.h>
#include <limits.h>

static const char *after_last(const char *path, const char *marker)
{
    const char *last = NULL;
    for (const char *next = path; (next = strstr(next, marker)); next++)
        last = next + strlen(marker);
    return last;
}

static const char *first_part(struct store *store, const char *path)
{
    return path ? store_format(store, "%.*s", (int)strcspn(path, "/."), path) : NULL;
}

static bool is_version(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && text[digits] == '.' && isdigit((unsigned char)text[digits + 1]);
}

/* A gem's folder ends with its version and platform, or with a commit if Bundler took it from git.
 * An application may have a folder "gems" too, but puts neither in its names. */
static const char *gem_of(struct store *store, const char *path)
{
    enum { COMMIT_DIGITS = 12 };
    const char *gem = after_last(path, "/gems/");
    size_t length = gem ? strcspn(gem, "/") : 0;
    for (size_t i = 1; i < length; i++) {
        bool is_commit = length - i - 1 == COMMIT_DIGITS &&
                         strspn(gem + i + 1, "0123456789abcdef") == COMMIT_DIGITS;
        if (gem[i] == '-' && (is_commit || is_version(gem + i + 1)))
            return store_format(store, "%.*s", (int)i, gem);
    }
    return NULL;
}

/* Skips the folders of a release and of a platform, as in "3.4.0/x86_64-linux/". */
static const char *past_release(const char *path)
{
    for (const char *slash; path && (slash = strchr(path, '/')); path = slash + 1) {
        if (!is_version(path) && !memmem(path, (size_t)(slash - path), "-linux", strlen("-linux")))
            break;
    }
    return path;
}

const char *ruby_package_of(struct store *store, const char *path)
{
    static const char *const libraries[] = {"/vendor_ruby/", "/site_ruby/", "/vendor/"};
    if (ruby_fits("*/jittop.rb|*/jittop/setup.rb|*/jittop/switch.rb", path))
        return "jittop";
    if (ruby_fits("*/specifications/*.gemspec", path))
        return "rubygems";
    const char *gem = gem_of(store, path);
    for (const char *next = path; !gem && (next = strstr(next, "/ruby/")); next++) {
        if (is_version(next + strlen("/ruby/")) && strstr(path, "/lib"))
            gem = first_part(store, past_release(next + strlen("/ruby/")));
    }
    for (size_t i = 0; !gem && i < LENGTH(libraries); i++)
        gem = first_part(store, past_release(after_last(path, libraries[i])));
    return gem;
}

static bool is_in_folder(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && strncmp(path, folder, length) == 0 && path + length == strrchr(path, '/');
}

void ruby_place_function(struct store *store, const char *launchers, const char *path,
                         struct function *function)
{
    char buffer[PATH_MAX];
    path = ruby_whole_path(buffer, sizeof buffer, NULL, path);
    /* Ruby writes some of its own methods in Ruby, and keeps no file of them. */
    function->is_builtin = strncmp(path, "<internal:", strlen("<internal:")) == 0;
    if (function->is_builtin) {
        function->line = 0;
        return;
    }
    function->file = store_text(store, path);
    function->package = ruby_package_of(store, path);
    function->is_own = !function->package && strncmp(path, "(eval", strlen("(eval")) != 0 &&
                       !is_in_folder(path, launchers);
}
