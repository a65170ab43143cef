add_library(sonde_base STATIC alloc.c buffer.c error.c file.c groups.c intern.c json.c process.c rankset.c text.c)
# Only the programs that call it come to need it.
target_link_libraries(sonde_base PUBLIC PkgConfig::JANSSON)
