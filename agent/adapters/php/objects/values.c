#include "agent/adapters/php/objects/values.h"

#include "agent/probe/kit/text.h"

#include <string.h>

enum {
    STRING_TYPE = 4,
    STRING_LENGTH = 16,
    STRING_TEXT = 24,
    TYPE_MASK = 15,
    TYPE_ARRAY = 7,
    LONGEST_CHAIN = 64
};

struct hash_table {
    uint32_t references, type, flags;
    int32_t mask; /* the number of slots, negated; they lie before the buckets */
    uint64_t buckets;
};

struct bucket {
    struct value value;
    uint64_t hash, key;
};

const char *php_string_text(struct target *target, uint64_t string)
{
    if ((target_u32(target, string + STRING_TYPE) & TYPE_MASK) != TYPE_STRING)
        return NULL;
    return target_stored_text(target, string + STRING_TEXT,
                              target_u64(target, string + STRING_LENGTH), ENCODING_UTF8);
}

uint64_t php_table_find(struct target *target, uint64_t table, const char *key)
{
    struct hash_table head;
    if (!target_read(target, table, &head, sizeof head) || (head.type & TYPE_MASK) != TYPE_ARRAY ||
        head.mask >= 0)
        return 0;
    uint64_t hash = 5381;
    for (const char *each = key; *each; each++)
        hash = hash * 33 + (uint8_t)*each;
    int64_t slot = (int32_t)hash | head.mask;
    struct bucket bucket = {
        .value.next = target_u32(target, head.buckets + (uint64_t)slot * sizeof(uint32_t))};
    for (int i = 0; i < LONGEST_CHAIN && bucket.value.next != UINT32_MAX; i++) {
        target_read(target, head.buckets + bucket.value.next * sizeof bucket, &bucket,
                    sizeof bucket);
        const char *name =
            bucket.hash << 1 == hash << 1 ? php_string_text(target, bucket.key) : NULL;
        if (name && strcmp(name, key) == 0)
            return bucket.value.pointer;
    }
    return 0;
}
