file(GLOB sources CONFIGURE_DEPENDS *.c registry/*.c server/*.c)
add_library(jittop_agent OBJECT ${sources})
target_include_directories(jittop_agent PUBLIC include)
target_link_libraries(jittop_agent PUBLIC jittop_wire PkgConfig::JITTOP_UV)
set_target_properties(jittop_agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
set(objects $<TARGET_OBJECTS:jittop_agent> $<TARGET_OBJECTS:jittop_wire>)

add_library(jittop SHARED ${objects})
set_target_properties(jittop PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
# Never unloaded, since its threads and cells outlive the module that brought it in.
target_link_options(jittop PRIVATE "LINKER:-z,nodelete")

# An archive would offer the host our internal names too, so it holds one object that has none.
add_custom_command(OUTPUT jittop.o
  COMMAND "${CMAKE_LINKER}" -r -o jittop.o ${objects}
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden jittop.o
  DEPENDS jittop_agent jittop_wire ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(jittop_static STATIC jittop.o)
set_target_properties(jittop_static PROPERTIES
  OUTPUT_NAME jittop EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library jittop jittop_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE
    ${JITTOP_UV_LINK_LIBRARIES} ${JITTOP_MSGPACK_LINK_LIBRARIES} Threads::Threads)
endforeach()
add_library(jittop::jittop ALIAS jittop)
add_library(jittop::static ALIAS jittop_static)
