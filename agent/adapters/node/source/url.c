#include "agent/adapters/node/source/url.h"

#include "agent/adapters/common/path.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define FILE_SCHEME "file://"
#define DATA_SCHEME "data:"

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

int base64_digit(char character)
{
    const char *digit = character ? strchr(base64_digits, character) : NULL;
    return digit ? (int)(digit - base64_digits) : -1;
}

/* These two may write over their input, which is never shorter. */
static void decode_percents(char *out, const char *in)
{
    for (; *in; in++) {
        bool is_escape =
            *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        *out++ = (char)(is_escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : *in);
        in += is_escape ? 2 : 0;
    }
    *out = '\0';
}

static void decode_base64(char *out, const char *in)
{
    unsigned bits = 0;
    for (int count = 0, digit; (digit = base64_digit(*in)) >= 0; in++) {
        bits = (bits & 0xffff) << 6 | (unsigned)digit;
        if ((count += 6) >= 8)
            *out++ = (char)(bits >> (count -= 8));
    }
    *out = '\0';
}

bool url_decode_data(char *url)
{
    char *comma = strncmp(url, DATA_SCHEME, strlen(DATA_SCHEME)) == 0 ? strchr(url, ',') : NULL;
    if (!comma)
        return false;
    *comma = '\0';
    (strstr(url, ";base64") ? decode_base64 : decode_percents)(url, comma + 1);
    return true;
}

bool url_is_file(const char *url)
{
    return strncmp(url, FILE_SCHEME "/", strlen(FILE_SCHEME "/")) == 0;
}

char *url_resolve(const char *base, const char *url)
{
    bool is_file = url_is_file(url), has_scheme = url[strcspn(url, ":/")] == ':';
    if (has_scheme && !is_file)
        return strdup(url);
    url += is_file ? strlen(FILE_SCHEME) : 0;
    char *path = strndup(url, is_file ? strcspn(url, "?#") : strlen(url));
    const char *slash = base ? strrchr(base, '/') : NULL;
    char *folder = slash ? strndup(base, (size_t)(slash + 1 - base)) : NULL;
    char *resolved = NULL, buffer[PATH_MAX];
    if (path) {
        decode_percents(path, path);
        resolved = strdup(path_absolute(buffer, sizeof buffer, folder, path));
    }
    free(folder);
    free(path);
    return resolved;
}
