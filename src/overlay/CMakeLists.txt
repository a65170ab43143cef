add_library(sonde_overlay INTERFACE)
