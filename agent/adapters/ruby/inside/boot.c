/* Turns YJIT on in Ruby 3.1 and 3.2, which can start it only as they boot.
 *
 * No variable can do that for every Ruby: later releases would start YJIT without its stats mode,
 * and others reject the option that 3.1 needs. So this is preloaded, sets the variables in just
 * those two releases, and leaves jittop/setup.rb to take them back before the program runs. */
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

static bool chooses_jit(const char *options)
{
    static const char *const signs[] = {"--jit",    "-yjit",    "-mjit",   "=jit",
                                        "=yjit",    ",jit",     ",yjit",   "rubyopt",
                                        "able-all", "able=all", "able-jit"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (strcasestr(options, signs[i]))
            return true;
    }
    return false;
}

static bool is_users_choice(char **arguments, const char *options)
{
    for (char **word = arguments + 1; *word; word++) {
        bool takes_list = strcmp(*word, "--disable") == 0 || strcmp(*word, "--enable") == 0;
        if (takes_list || ((*word)[0] == '-' && (*word)[1] == '-' && chooses_jit(*word)))
            return true;
    }
    return getenv("RUBY_YJIT_ENABLE") || chooses_jit(options);
}

__attribute__((constructor)) static void turn_yjit_on(int count, char **arguments)
{
    if (!ruby_api_version || !gnu_get_libc_version || ruby_api_version[0] != 3 || count < 1)
        return;
    const char *mode = getenv("JITTOP_MODE"), *options = getenv("RUBYOPT");
    if (!mode || strcmp(mode, "full") != 0 || !options || !strstr(options, "/jittop.rb") ||
        is_users_choice(arguments, options))
        return;

    if (ruby_api_version[1] == 2) {
        setenv("RUBY_YJIT_ENABLE", "1", true);
        setenv("JITTOP_YJIT_OPTION", "", true);
    }
#ifdef __x86_64__
    char longer[4096];
    if (ruby_api_version[1] == 1 && mjit_opts &&
        snprintf(longer, sizeof longer, "%s" SMALL_YJIT, options) < (int)sizeof longer) {
        setenv("RUBYOPT", longer, true);
        setenv("JITTOP_YJIT_OPTION", SMALL_YJIT, true);
    }
#endif
}
