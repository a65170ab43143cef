add_library(sonde_waits INTERFACE)
