#include "agent/adapters/node/source/url.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILE_SCHEME "file://"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

int base64_digit(char character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

int hex_digit(char character)
{
    int letter = (character | 0x20) - 'a';
    if (character >= '0' && character <= '9')
        return character - '0';
    return letter >= 0 && letter < 6 ? 10 + letter : -1;
}

/* These two write over their input, which is never shorter, and return the new length. */
static size_t decode_percents(char *out, const char *in)
{
    size_t length = 0;
    for (; *in; in++) {
        bool is_escape = *in == '%' && hex_digit(in[1]) >= 0 && hex_digit(in[2]) >= 0;
        out[length++] = (char)(is_escape ? hex_digit(in[1]) * 16 + hex_digit(in[2]) : *in);
        in += is_escape ? 2 : 0;
    }
    out[length] = '\0';
    return length;
}

static size_t decode_base64(char *out, const char *in)
{
    size_t length = 0;
    uint32_t bits = 0;
    for (int count = 0, digit; (digit = base64_digit(*in)) >= 0; in++) {
        bits = (bits & 0xffff) << 6 | (uint32_t)digit;
        if ((count += 6) >= 8)
            out[length++] = (char)(bits >> (count -= 8));
    }
    out[length] = '\0';
    return length;
}

bool url_decode_data(char *url, size_t *size)
{
    char *comma = starts_with(url, "data:") ? strchr(url, ',') : NULL;
    if (!comma)
        return false;
    *comma = '\0';
    *size = (strstr(url, ";base64") ? decode_base64 : decode_percents)(url, comma + 1);
    return true;
}

bool url_is_file(const char *url)
{
    return starts_with(url, FILE_SCHEME "/");
}

static bool has_scheme(const char *url)
{
    size_t length = strspn(url, LETTERS "0123456789+.-");
    return length > 0 && url[length] == ':';
}

/* Takes ".", ".." and doubled slashes out of an absolute path. */
static void normalise(char *path)
{
    size_t length = 0;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t size = strcspn(part, "/");
        if (size == 2 && starts_with(part, "..")) {
            while (length > 0 && path[--length] != '/')
                continue;
        } else if (size != 1 || *part != '.') {
            path[length++] = '/';
            memmove(path + length, part, size);
            length += size;
        }
        part += size;
    }
    path[length > 0 ? length : 1] = '\0';
}

char *url_resolve(const char *base, const char *url)
{
    bool is_file = url_is_file(url);
    if (!is_file && has_scheme(url))
        return strdup(url);
    url += is_file ? strlen(FILE_SCHEME) : 0;

    int folder = *url != '/' && base && *base == '/' ? (int)(strrchr(base, '/') + 1 - base) : 0;
    int length = (int)(is_file ? strcspn(url, "?#") : strlen(url));
    char *path;
    if (asprintf(&path, "%.*s%.*s", folder, folder ? base : "", length, url) < 0)
        return NULL;
    decode_percents(path + folder, path + folder);
    if (*path == '/')
        normalise(path);
    return path;
}
