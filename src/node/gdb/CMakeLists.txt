add_library(sonde_gdb INTERFACE)
