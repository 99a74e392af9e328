# Frames, for the agent and the viewer alike.
add_library(jittop_wire OBJECT pages.c profile.c protocol.c reader.c writer.c)
target_include_directories(jittop_wire PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(jittop_wire PUBLIC PkgConfig::JITTOP_MSGPACK)
set_target_properties(jittop_wire PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
