# Nothing runs inside a JVM, and the layouts come from the JVM itself, so this needs no JDK.
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
jittop_adapter_reader(${sources})
target_link_libraries(jittop_reader_hotspot PRIVATE z Zydis)
