/* Allocation for the viewer and the probe, which unlike the agent may simply end when memory runs
 * out. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* All of these end the program when memory runs out; `must` does so for any other allocator. */
__attribute__((returns_nonnull)) void *must(void *allocated);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *xasprintf(const char *format, ...);

/* Frees `*slot` and puts `text` there. */
void replace_text(char **slot, char *text);

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t *capacity, size_t wanted,
                                                   size_t size);

#define RESERVE(vector, wanted)                                                                    \
    ((void)((wanted) > (vector).capacity &&                                                        \
            ((vector).items = vector_grow((vector).items, &(vector).capacity, (wanted),            \
                                          sizeof *(vector).items))))

/* Appends an item, and is that item: PUSH(numbers) = 3. */
#define PUSH(vector) (*(RESERVE(vector, (vector).count + 1), &(vector).items[(vector).count++]))

/* Lengthens a vector to at least `wanted` items, the new ones zero. */
#define EXTEND(vector, wanted)                                                                     \
    (RESERVE(vector, wanted),                                                                      \
     vector_extend((vector).items, &(vector).count, (wanted), sizeof *(vector).items))

void vector_extend(void *items, size_t *count, size_t wanted, size_t size);

#define REMOVE(vector, index)                                                                      \
    vector_remove((vector).items, &(vector).count, (index), sizeof *(vector).items)

void vector_remove(void *items, size_t *count, size_t index, size_t size);

/* Small allocations that never move and are freed together. */
struct arena {
    VECTOR(char *) chunks;
    char *spare;
    size_t spare_size;
};

void *arena_allocate(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

#endif
