# What is installed beside the programs, and the Debian package. Nothing here knows the prefix,
# so an installed tree can be moved.
include(CMakePackageConfigHelpers)
set(here "${CMAKE_CURRENT_LIST_DIR}")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/jittop")

install(TARGETS jittop jittop_static EXPORT jittop)
install(FILES agent/include/jittop.h TYPE INCLUDE)
install(EXPORT jittop NAMESPACE jittop:: FILE jittopTargets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(jittopConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${here}/jittopConfig.cmake" "${PROJECT_BINARY_DIR}/jittopConfigVersion.cmake"
        DESTINATION "${package_dir}")

set(pkgconfig_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pkgconfig_to_include "${pkgconfig_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
string(JOIN " " private_libraries ${JITTOP_UV_LDFLAGS} ${JITTOP_MSGPACK_LDFLAGS})
configure_file("${here}/jittop.pc.in" jittop.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/jittop.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(NOT JITTOP_VIEWER)
  return()
endif()

if(JITTOP_PRELOADS_BY_PLATFORM)
  include("${here}/Preload.cmake")
endif()

# The manual's list of keys is made from the one that the dashboard obeys.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tui/screen/keys.def)
file(READ tui/screen/keys.def keys)
string(REGEX REPLACE "^/\\*.*\\*/\n" "" keys "${keys}")
string(REGEX REPLACE "KEY\\([^\"\n]*\"([^\"]*)\", \"([^\"]*)\"[^\n]*" ".TP\n\\\\fB\\1\\\\fR\n\\2"
       keys "${keys}")
string(STRIP "${keys}" keys)
configure_file("${here}/jittop.1.in" jittop.1 @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/jittop.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${here}/jittop.bash" RENAME jittop
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The jittop developers")
set(CPACK_PACKAGE_DESCRIPTION "Shows where a running JIT's time goes, at which line, and why.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "luajit, ruby, libjavascriptcoregtk-4.0-bin, default-jre-headless, nodejs, prometheus")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${here}/triggers")
include(CPack)
