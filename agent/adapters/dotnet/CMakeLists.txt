# Nothing runs inside .NET, and the reader needs none of its headers.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
jittop_adapter_reader(${sources})
