/* A 32-bit program preloads this in place of an adapter's loader. See Preload.cmake. */
typedef int nothing;
