/* jittop serve hands over to a program of its own. The HTTP library brings a TLS library along,
 * and loading those would double the memory of every other command. */
#include "tui/commands/commands.h"

#include "tui/base/quantity.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int command_serve(const struct options *options)
{
    if ((options->given & OPTION_SHARE_PROFILES) && !options->cpu_hz) {
        complain("--share-profiles needs samples to share; add --cpu 99, for example");
        return STATUS_USAGE;
    }
    char *program = installed_path("exporter");
    execl(program, program, options->listen ? options->listen : "127.0.0.1:9747",
          format_digits(options->interval).text, format_digits(options->cpu_hz).text,
          options->given & OPTION_SHARE_PROFILES ? "shared" : "private", NULL);
    complain("cannot run %s: %s; it is built only where libmicrohttpd-dev is installed", program,
             strerror(errno));
    free(program);
    return STATUS_FAILED;
}
