add_library(sonde_target INTERFACE)
