# Nothing runs inside a JVM, and the layouts come from the JVM itself, so this needs no JDK.
jittop_adapter_reader(
  explain.c reader.c rules.c
  tables/code.c tables/counters.c tables/listing.c tables/obstacles.c tables/trap_records.c
  tables/traps.c
  vm/blobs.c vm/cache.c vm/frames.c vm/jvm.c vm/layout.c vm/methods.c vm/names.c
  vm/statics.c vm/stubs.c)
