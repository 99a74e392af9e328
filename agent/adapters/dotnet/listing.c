#include "agent/adapters/dotnet/listing.h"

#include "agent/adapters/dotnet/dotnet.h"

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
