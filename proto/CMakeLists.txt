# Frames, which the agent needs too.
add_library(jittop_wire OBJECT protocol.c reader.c writer.c)
target_include_directories(jittop_wire PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(jittop_wire PUBLIC PkgConfig::JITTOP_MSGPACK)
set_target_properties(jittop_wire PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

# What frames mean, which only viewers need.
if(JITTOP_VIEWER)
  add_library(jittop_model STATIC
    model/decode.c model/figure.c model/findings.c model/history.c model/judge.c model/memory.c
    model/process.c model/recording.c model/sample.c model/session.c model/text.c)
  target_link_libraries(jittop_model PUBLIC jittop_wire)
endif()
