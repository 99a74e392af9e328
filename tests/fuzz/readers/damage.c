#include "damage.h"

#include "agent/probe/target/target.h"
#include "proto/protocol.h"

#include <string.h>

enum { FRAMES_OF_A_PLACE = 4, RECENT_WORDS = 64 };

enum fault_kind {
    SET_TO_VALUE,
    SET_TO_SMALL,
    SET_TO_EXTREME,
    ADD_A_LITTLE,
    FLIP_A_BIT,
    POINT_AT_ITSELF,
    POINT_AT_PREVIOUS, /* what this place read before, which ties a list into a ring */
    COPY_RECENT_WORD,  /* which is often a sound pointer to a thing of another type */
    FILL_THE_REST,
    FAIL_THE_READ,
    FAULT_KINDS
};

/* The input is an array of these. Each number is taken modulo what there is. */
struct fault {
    uint16_t place, turn, offset;
    uint8_t kind;
    uint8_t width_bits : 2;
    uint8_t repeats : 1;     /* in each later turn of its place */
    uint8_t is_fleeting : 1; /* Other reads of the address do not see it, as in a race. */
    uint8_t unused : 4;
    uint64_t value;
};

_Static_assert(sizeof(struct fault) == FAULT_SIZE, "the mutator must know the size");

struct place {
    uint64_t turns, turns_undamaged, previous_address;
};

struct patch {
    uint64_t address, word;
    size_t width;
};

struct frame {
    const struct frame *caller;
    uint64_t return_address;
};

static struct address_map place_numbers = {.value_size = sizeof(size_t)};
static VECTOR(struct place) places;
static size_t places_to_choose_from;

static struct {
    const struct frame *base; /* NULL outside damage_during */
    struct fault faults[MOST_FAULTS];
    struct patch patches[MOST_FAULTS];
    size_t fault_count;
    uint64_t recent[RECENT_WORDS], reads;
} now;

/* A place is told by its return addresses. Sanitized builds keep their frame pointers. */
static size_t number_of_place(void)
{
    uint64_t hash = 0;
    const struct frame *frame = __builtin_frame_address(0);
    for (int i = 0; i <= FRAMES_OF_A_PLACE && frame < now.base; i++, frame = frame->caller)
        hash = hash * 1000003 + frame->return_address;
    size_t *number = address_map_add(&place_numbers, hash);
    if (!*number) {
        PUSH(places) = (struct place){0};
        *number = places.count;
    }
    return *number - 1;
}

static uint64_t damaged_word(const struct fault *fault, uint64_t word, uint64_t address,
                             const struct place *place)
{
    unsigned bits = 8U << fault->width_bits;
    uint64_t little = (uint64_t)(int64_t)(int8_t)fault->value;
    switch (fault->kind % FAULT_KINDS) {
    case SET_TO_SMALL:
        return little;
    case SET_TO_EXTREME:
        return (UINT64_C(1) << (bits - 1)) - fault->value % 2;
    case ADD_A_LITTLE:
        return word + little;
    case FLIP_A_BIT:
        return word ^ UINT64_C(1) << fault->value % bits;
    case POINT_AT_ITSELF:
        return address - (fault->value & 0xf9);
    case POINT_AT_PREVIOUS:
        return place->previous_address - (fault->value & 0xf9);
    case COPY_RECENT_WORD:
        return now.recent[fault->value % RECENT_WORDS];
    default:
        return fault->value;
    }
}

static struct patch strike(const struct fault *fault, const struct place *place, uint64_t address,
                           uint8_t *bytes, size_t size)
{
    size_t width = smaller(size, (size_t)1 << fault->width_bits);
    size_t offset = fault->offset % (size / width) * width;
    if (fault->kind % FAULT_KINDS == FILL_THE_REST)
        memset(bytes + offset, (uint8_t)fault->value, size - offset);
    uint64_t word = 0;
    memcpy(&word, bytes + offset, width);
    word = damaged_word(fault, word, address, place);
    memcpy(bytes + offset, &word, width);
    return (struct patch){address + offset, word, address && !fault->is_fleeting ? width : 0};
}

static void apply(const struct patch *patch, uint64_t address, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < patch->width; i++)
        if (patch->address + i - address < size)
            bytes[patch->address + i - address] = (uint8_t)(patch->word >> 8 * i);
}

bool damage_bytes(uint64_t address, void *bytes, size_t size)
{
    if (!now.base || !size)
        return true;
    size_t number = number_of_place();
    struct place *place = &places.items[number];
    bool is_read = true;
    for (size_t i = 0; i < now.fault_count; i++) {
        const struct fault *fault = &now.faults[i];
        uint64_t turn = fault->turn % larger(place->turns_undamaged, 1);
        if (fault->place % places_to_choose_from != number ||
            (fault->repeats ? place->turns < turn : place->turns != turn))
            apply(&now.patches[i], address, bytes, size);
        else if (fault->kind % FAULT_KINDS == FAIL_THE_READ)
            is_read = false;
        else
            now.patches[i] = strike(fault, place, address, bytes, size);
    }
    place->turns++;
    place->previous_address = address;
    if (size >= sizeof *now.recent)
        memcpy(&now.recent[now.reads++ % RECENT_WORDS], bytes, sizeof *now.recent);
    if (!is_read)
        memset(bytes, 0, size);
    return is_read;
}

void damage_during(const uint8_t *input, size_t size, void (*run)(void *data), void *data)
{
    memset(&now, 0, sizeof now);
    now.fault_count = smaller(size / sizeof(struct fault), MOST_FAULTS);
    if (now.fault_count)
        memcpy(now.faults, input, now.fault_count * sizeof(struct fault));
    now.base = __builtin_frame_address(0);
    run(data);
    now.base = NULL;
    for (size_t i = 0; i < places.count; i++) {
        struct place *place = &places.items[i];
        *place = (struct place){
            .turns_undamaged = larger(place->turns_undamaged, now.fault_count ? 0 : place->turns)};
    }
    /* Some places are reached only once there is damage. */
    if (!places_to_choose_from)
        places_to_choose_from = places.count + places.count / 4 + 1;
}

/* ---- The probe's ways of reading ----------------------------------------------------------- */

WRAP(memory_read);
WRAP(memory_read_fresh);
WRAP(target_read_many);
WRAP(target_read_file);

bool wrapped_memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return real_memory_read(memory, address, bytes, size) && damage_bytes(address, bytes, size);
}

size_t wrapped_memory_read_fresh(const struct memory *memory, uint64_t address, void *bytes,
                                 size_t size)
{
    size_t length = real_memory_read_fresh(memory, address, bytes, size);
    return damage_bytes(address, bytes, length) ? length : 0;
}

void wrapped_target_read_many(struct target *target, struct target_piece *pieces, size_t count)
{
    real_target_read_many(target, pieces, count);
    for (struct target_piece *piece = pieces; piece < pieces + count; piece++)
        piece->is_read = piece->is_read && damage_bytes(piece->address, piece->bytes, piece->size);
}

char *wrapped_target_read_file(struct target *target, const char *path, size_t limit, size_t *size)
{
    size_t length = 0;
    char *text = real_target_read_file(target, path, limit, &length);
    damage_bytes(0, text, length);
    if (size)
        *size = length;
    return text;
}
