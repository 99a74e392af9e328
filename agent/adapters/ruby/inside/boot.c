/* Under --exact, sets what Ruby takes only as it boots: YJIT itself in Ruby 3.1 and 3.2, and the
 * stats mode of a JIT that the user turns on in later releases.
 *
 * No variable can do that for every Ruby, since each rejects the options of the others. So this is
 * preloaded, sets what suits the release, and leaves jittop/switch.rb to take it back before the
 * program runs. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As in any loader, every name may be missing. */
#pragma weak getenv
#pragma weak setenv
#pragma weak snprintf
#pragma weak strcmp
#pragma weak strcasestr
#pragma weak strstr
__attribute__((weak)) extern const int ruby_api_version[3];
__attribute__((weak)) extern const char mjit_opts[];          /* if Ruby 3.1 has any JIT */
__attribute__((weak)) const char *gnu_get_libc_version(void); /* Only glibc passes `arguments`. */

/* Ruby 3.1 fills all of its code memory at once, and by default that is 256 MB. */
#define SMALL_YJIT " --yjit-exec-mem-size=16"

struct choices {
    char **arguments;
    const char *options; /* RUBYOPT */
};

/* Tells whether a long option has one of the signs, which end with NULL. */
static bool has_option(struct choices user, const char *const *signs)
{
    for (; *signs; signs++) {
        for (char **word = user.arguments + 1; *word && strcmp(*word, "--") != 0; word++) {
            if ((*word)[0] == '-' && (*word)[1] == '-' && strcasestr(*word, *signs))
                return true;
        }
        if (strcasestr(user.options, *signs))
            return true;
    }
    return false;
}

#define HAS_OPTION(user, ...) has_option(user, (const char *const[]){__VA_ARGS__, NULL})

/* Such an option can be followed by any feature, RUBYOPT and the JITs among them. */
static bool sets_features(struct choices user)
{
    for (char **word = user.arguments + 1; *word; word++) {
        if (strcmp(*word, "--disable") == 0 || strcmp(*word, "--enable") == 0)
            return true;
    }
    return HAS_OPTION(user, "rubyopt", "able-all", "able=all");
}

static bool chooses_jit(struct choices user)
{
    return getenv("RUBY_YJIT_ENABLE") || HAS_OPTION(user, "--jit", "-yjit", "-mjit", "=jit",
                                                    "=yjit", ",jit", ",yjit", "able-jit");
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && (!strcmp(value, "1") || !strcmp(value, "true") || !strcmp(value, "yes"));
}

static const char *stats_option(struct choices user)
{
    if (HAS_OPTION(user, "jit-stats", "jit-trace-exits", "disable-jit", "disable=jit",
                   "disable-yjit", "disable=yjit", "disable-zjit", "disable=zjit", "--rjit"))
        return NULL;
    if (ruby_api_version[0] > 3 && (HAS_OPTION(user, "--zjit") || is_set("RUBY_ZJIT_ENABLE")))
        return " --zjit-stats-quiet";
    bool has_yjit = HAS_OPTION(user, "--yjit", "--jit", "enable-yjit", "enable=yjit") ||
                    is_set("RUBY_YJIT_ENABLE");
    return has_yjit ? " --yjit-stats=quiet" : NULL;
}

static void add_option(struct choices user, const char *option)
{
    char longer[4096];
    if (option &&
        snprintf(longer, sizeof longer, "%s%s", user.options, option) < (int)sizeof longer) {
        setenv("RUBYOPT", longer, true);
        setenv("JITTOP_YJIT_OPTION", option, true);
    }
}

__attribute__((constructor)) static void set_options(int count, char **arguments)
{
    if (!ruby_api_version || !gnu_get_libc_version || count < 1)
        return;
    const char *mode = getenv("JITTOP_MODE");
    struct choices user = {arguments, getenv("RUBYOPT")};
    if (!mode || strcmp(mode, "exact") != 0 || !user.options ||
        !strstr(user.options, "/jittop.rb") || sets_features(user))
        return;

    int release = ruby_api_version[0] * 100 + ruby_api_version[1];
    if (release >= 303) {
        add_option(user, stats_option(user));
    } else if (release == 302 && !chooses_jit(user)) {
        setenv("RUBY_YJIT_ENABLE", "1", true);
        setenv("JITTOP_YJIT_OPTION", "", true);
    }
#ifdef __x86_64__
    if (release == 301 && mjit_opts && !chooses_jit(user))
        add_option(user, SMALL_YJIT);
#endif
}
