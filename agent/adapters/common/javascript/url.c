#include "agent/adapters/common/javascript/url.h"

#include "agent/adapters/common/path.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FILE_SCHEME "file://"
#define DATA_SCHEME "data:"

size_t url_decode_percents(char *text, size_t length)
{
    size_t written = 0;
    for (size_t i = 0; i < length; i++) {
        const char *at = text + i;
        bool is_escape = *at == '%' && i + 2 < length && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]);
        text[written++] = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        i += is_escape ? 2 : 0;
    }
    return written;
}

size_t url_decode_base64(char *text, size_t length)
{
    size_t written = 0;
    unsigned bits = 0;
    int count = 0;
    for (size_t i = 0; i < length && base64_digit(text[i]) >= 0; i++) {
        bits = (bits & 0xffff) << 6 | (unsigned)base64_digit(text[i]);
        if ((count += 6) >= 8)
            text[written++] = (char)(bits >> (count -= 8));
    }
    return written;
}

bool url_has_scheme(const char *url)
{
    return url[strcspn(url, ":/")] == ':';
}

bool url_is_data(const char *url)
{
    return strncasecmp(url, DATA_SCHEME, strlen(DATA_SCHEME)) == 0;
}

static char *without_secrets(const char *url)
{
    bool holds_text = url_is_data(url) || !strncasecmp(url, "javascript:", strlen("javascript:"));
    char *copy = strndup(url, holds_text ? strcspn(url, ":") + 1 : strcspn(url, "?#"));
    char *host = copy ? strchr(copy, ':') : NULL;
    if (!host || strncmp(host, "://", strlen("://")) != 0)
        return copy;
    host += strlen("://");
    const char *user_end = memrchr(host, '@', strcspn(host, "/"));
    if (user_end && user_end > host) /* As in webpack://@scope/name, there may be no user. */
        memmove(host, user_end + 1, strlen(user_end));
    return copy;
}

char *url_resolve(const char *base, const char *url)
{
    bool is_file = strncmp(url, FILE_SCHEME "/", strlen(FILE_SCHEME "/")) == 0;
    if (url_has_scheme(url) && !is_file)
        return without_secrets(url);
    url += is_file ? strlen(FILE_SCHEME) : 0;
    char *path = strndup(url, is_file ? strcspn(url, "?#") : strlen(url));
    const char *slash = base ? strrchr(base, '/') : NULL;
    char *folder = slash ? strndup(base, (size_t)(slash + 1 - base)) : NULL;
    char *resolved = NULL, buffer[PATH_MAX];
    if (path) {
        path[url_decode_percents(path, strlen(path))] = '\0';
        resolved = strdup(path_absolute(buffer, sizeof buffer, folder, path));
    }
    free(folder);
    free(path);
    return resolved;
}
