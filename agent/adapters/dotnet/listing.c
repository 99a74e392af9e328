#include "agent/adapters/dotnet/listing.h"

#include "agent/adapters/dotnet/dotnet.h"
#include "agent/adapters/dotnet/objects/il.h"

static void list_il(const struct compiled *compiled, struct listing *listing)
{
    const struct metadata *metadata = &compiled->method->assembly->metadata;
    struct span il = il_of_method(metadata, compiled->method->row);
    for (uint64_t offset = 0; offset < il.end - il.start;) {
        struct il_instruction instruction = il_decode(metadata, il, (uint32_t)offset);
        if (!instruction.size ||
            !listing_add_bytecode(listing, compiled->method->function, (int32_t)offset,
                                  compiled_line(compiled, (int32_t)offset), instruction.text))
            return;
        offset += instruction.size;
    }
}

bool dotnet_list_code(void *state, const struct stack *stack, struct listing *listing)
{
    const struct compiled *compiled = ((const struct dotnet *)state)->innermost;
    struct stack_frame frame = {.function = compiled->method->function};
    (void)stack;
    listing_name(listing, frame.function, dotnet_tier_names[compiled->tier], NULL);
    listing_add_position(listing, compiled->span.start, &frame, 1, NO_BYTECODE);
    for (size_t i = 0; i < compiled->bounds.count; i++) {
        struct bound bound = compiled->bounds.items[i];
        frame.line = compiled_line(compiled, bound.il_offset);
        if (bound.il_offset >= 0)
            listing_add_position(listing, compiled->span.start + bound.offset, &frame, 1,
                                 bound.il_offset);
    }
    if (compiled->method->assembly)
        list_il(compiled, listing);
    return listing_add_code(listing, compiled->span, NULL);
}

const char *dotnet_name_code(void *state, uint64_t address)
{
    struct dotnet *dotnet = state;
    struct code code;
    const struct method *method = dotnet_code_at(&dotnet->layout, address, &code)
                                      ? dotnet_method_at(&dotnet->methods, code.method)
                                      : NULL;
    return method ? method->function->name : NULL;
}
