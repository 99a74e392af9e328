pkg_check_modules(JITTOP_EMBEDDED_LUAJIT QUIET IMPORTED_TARGET luajit)
if(JITTOP_EMBEDDED_LUAJIT_FOUND)
  add_executable(luajit-embedder embedder.c)
  target_link_libraries(luajit-embedder PRIVATE PkgConfig::JITTOP_EMBEDDED_LUAJIT Threads::Threads)
endif()

# This one has no symbol that gives LuaJIT away.
find_library(JITTOP_STATIC_LUAJIT libluajit-5.1.a HINTS ${JITTOP_EMBEDDED_LUAJIT_LIBRARY_DIRS})
if(JITTOP_EMBEDDED_LUAJIT_FOUND AND JITTOP_STATIC_LUAJIT)
  add_executable(luajit-static-embedder embedder.c)
  target_include_directories(luajit-static-embedder SYSTEM PRIVATE
    ${JITTOP_EMBEDDED_LUAJIT_INCLUDE_DIRS})
  target_link_libraries(luajit-static-embedder PRIVATE
    "${JITTOP_STATIC_LUAJIT}" m ${CMAKE_DL_LIBS} Threads::Threads)
  target_link_options(luajit-static-embedder PRIVATE -s)
endif()
