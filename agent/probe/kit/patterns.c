#include "agent/probe/kit/patterns.h"

#include <fnmatch.h>
#include <string.h>

bool name_fits(const char *patterns, const char *name)
{
    char pattern[64];
    for (size_t length; name && *patterns; patterns += length + (patterns[length] == '|')) {
        length = strcspn(patterns, "|");
        if (length >= sizeof pattern || strncmp(patterns, name, strcspn(patterns, "*?[\\|")) != 0)
            continue;
        memcpy(pattern, patterns, length);
        pattern[length] = '\0';
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}
