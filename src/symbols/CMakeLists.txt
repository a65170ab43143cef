add_library(sonde_symbols STATIC binary.c debug_file.c debug_info.c die.c die_names.c elf_file.c linkage.c
                                 names.c pool.c ranges.c sources.c symtab.c units.c unwind.c)
# The demangler comes from the C++ run-time library. Naming its file spares the need for a C++ compiler.
target_link_libraries(sonde_symbols PUBLIC sonde_base PkgConfig::ELFUTILS -l:libstdc++.so.6)
