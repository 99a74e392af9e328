#include "agent/server/self.h"

#include "proto/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Not stdio: exit walks its list of streams from a thread in which our numbers mean other files. */
static size_t read_text(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

static uint64_t number_after(const char *text, int spaces)
{
    for (; text && spaces > 0; spaces--)
        text = strchr(text + (*text != '\0'), ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

void self_command(char *command, size_t size)
{
    size_t length = read_text("/proc/self/cmdline", command, size);
    while (length > 0 && command[length - 1] == '\0')
        length--;
    for (size_t i = 0; i < length; i++)
        if (command[i] == '\0')
            command[i] = ' ';
}

uint64_t self_memory(void)
{
    char text[128];
    read_text("/proc/self/statm", text, sizeof text);
    return number_after(text, 1) * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t self_start_time(void)
{
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    char text[512];
    read_text("/proc/self/stat", text, sizeof text);
    uint64_t ticks = number_after(strrchr(text, ')'), FIELDS_FROM_NAME_TO_START);
    uint64_t age = clock_read(CLOCK_BOOTTIME) - ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t now = clock_now();
    return ticks && age < now ? now - age : now;
}
