#include "tui/model/frames/decoding.h"

char *copy_text(const msgpack_object *map, const char *key)
{
    char text[TEXT_ROOM];
    const msgpack_object *field = get(map, key);
    if (field->type != MSGPACK_OBJECT_STR)
        return NULL;
    text_repair(text, field->via.str.ptr, field->via.str.size);
    return xstrdup(text);
}

uint32_t intern(struct process *process, const msgpack_object *object)
{
    char text[TEXT_ROOM];
    if (object->type != MSGPACK_OBJECT_STR)
        return 0;
    text_repair(text, object->via.str.ptr, object->via.str.size);
    return texts_intern(&process->texts, text);
}

const char *intern_field(struct process *process, const msgpack_object *map, const char *key)
{
    return texts_get(&process->texts, intern(process, get(map, key)));
}

enum unit unit_in(const msgpack_object *map, enum unit otherwise)
{
    return (enum unit)get_choice(map, "unit", unit_names, UNITS, otherwise);
}

const msgpack_object *item_at(const msgpack_object *list, size_t index)
{
    static const msgpack_object nil;
    return list->type == MSGPACK_OBJECT_ARRAY && index < list->via.array.size
               ? &list->via.array.ptr[index]
               : &nil;
}

uint64_t number_at(const msgpack_object *list, size_t index)
{
    const msgpack_object *item = item_at(list, index);
    if (item->type == MSGPACK_OBJECT_BOOLEAN)
        return item->via.boolean;
    return item->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? item->via.u64 : 0;
}

const char *text_at(struct process *process, const msgpack_object *list, size_t index)
{
    return texts_get(&process->texts, intern(process, item_at(list, index)));
}
