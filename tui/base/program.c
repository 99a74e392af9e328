#include "tui/base/program.h"

#include "tui/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <libgen.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_ascii; /* like the locale that it comes from, it is set once for the process */

void program_begin(void)
{
    setlocale(LC_CTYPE, "");
    is_ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
    if (is_ascii)
        setlocale(LC_CTYPE, "C.UTF-8");
    /* libuv aborts if it is given 0, 1 or 2. A command that we run finds them closed as before. */
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

bool output_is_ascii(void)
{
    return is_ascii;
}

bool complain(const char *format, ...)
{
    char line[2 * TEXT_ROOM];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *printable = text_printable(line, is_ascii);
    fprintf(stderr, "jittop: %s\n", printable);
    free(printable);
    return false;
}

bool finish_output(FILE *out, const char *name)
{
    if ((fflush(out) == 0 && !ferror(out)) || errno == EPIPE)
        return true;
    return complain("cannot write to %s: %s", name, strerror(errno));
}

char *installed_path(const char *name)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *path =
        xasprintf("%s/" JITTOP_BIN_TO_LIB "/jittop/%s", program ? dirname(program) : ".", name);
    char *tidy = realpath(path, NULL);
    free(program);
    if (tidy)
        replace_text(&path, tidy);
    return path;
}
