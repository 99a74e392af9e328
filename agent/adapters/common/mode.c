#include "mode.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"

static bool is_word(const char *text, const char *word)
{
    text += strspn(text, SPACE);
    if (strncasecmp(text, word, strlen(word)) != 0)
        return false;
    text += strlen(word);
    return !text[strspn(text, SPACE)];
}

enum mode mode_from_text(const char *text)
{
    if (text && is_word(text, "light"))
        return MODE_LIGHT;
    if (text && is_word(text, "exact"))
        return MODE_EXACT;
    return text && is_word(text, "full") ? MODE_FULL : MODE_UNSET;
}

enum mode mode_from_environment(void)
{
    return mode_from_text(getenv("JITTOP_MODE"));
}
