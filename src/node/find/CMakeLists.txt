add_library(sonde_find STATIC find.c processes.c ssh_line.c survey.c tasks.c)
target_link_libraries(sonde_find PUBLIC sonde_node PRIVATE sonde_target)

add_executable(sonde-survey main.c)
target_link_libraries(sonde-survey PRIVATE sonde_find)
sonde_install(sonde-survey libexec/sonde)
