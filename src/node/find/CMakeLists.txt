add_library(sonde_find INTERFACE)
