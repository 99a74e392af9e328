file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_library(jittop_probe_core OBJECT ${sources})
target_link_libraries(jittop_probe_core PUBLIC jittop_agent)
