pkg_check_modules(JITTOP_EMBEDDED_LUAJIT QUIET IMPORTED_TARGET luajit)
if(JITTOP_EMBEDDED_LUAJIT_FOUND)
  add_executable(luajit-embedder embedder.c)
  target_link_libraries(luajit-embedder PRIVATE PkgConfig::JITTOP_EMBEDDED_LUAJIT Threads::Threads)
endif()

# These have no symbol that gives LuaJIT away, and the second has no dynamic section at all.
find_library(JITTOP_STATIC_LUAJIT libluajit-5.1.a HINTS ${JITTOP_EMBEDDED_LUAJIT_LIBRARY_DIRS})
if(JITTOP_EMBEDDED_LUAJIT_FOUND AND JITTOP_STATIC_LUAJIT)
  foreach(name luajit-static-embedder luajit-all-static-embedder)
    add_executable(${name} embedder.c)
    target_include_directories(${name} SYSTEM PRIVATE ${JITTOP_EMBEDDED_LUAJIT_INCLUDE_DIRS})
    target_link_libraries(${name} PRIVATE
      "${JITTOP_STATIC_LUAJIT}" m ${CMAKE_DL_LIBS} Threads::Threads)
    target_link_options(${name} PRIVATE -s)
  endforeach()
  # The linker warns of every static program that could call dlopen, unless this stands in for it.
  target_compile_options(luajit-all-static-embedder PRIVATE -fno-sanitize=all)
  target_link_options(luajit-all-static-embedder PRIVATE
    -static -fno-sanitize=all "LINKER:--wrap=dlopen,--defsym=__wrap_dlopen=abort")
endif()
