/* The paths of source files, spelled alike from inside a process and from the probe. */
#ifndef JITTOP_ADAPTERS_PATH_H
#define JITTOP_ADAPTERS_PATH_H

#include <stddef.h>

/* Writes `path` to `buffer` as an absolute path, without "." or doubled slashes, and returns that.
 * `folder` is the working folder as getcwd or /proc gives it. No file is looked at, so only a
 * leading ".." is resolved. Returns `path` itself if the result does not fit, or if it is relative
 * and `folder` is NULL or not absolute. */
const char *path_absolute(char *buffer, size_t size, const char *folder, const char *path);

/* The file and its folder: short enough for a column, yet it tells one index.js from another. */
const char *path_tail(const char *path);

#endif
