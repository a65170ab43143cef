add_library(sonde_launch STATIC capture.c check.c choose.c executable.c identify.c launchers.c line.c option.c
                                reading.c refusal.c setting.c slurm.c wrapper.c)
target_link_libraries(sonde_launch PUBLIC sonde_base PRIVATE PkgConfig::ELFUTILS)
