# The shepherd uses only these, and so links nothing but the C library.
add_library(sonde_node STATIC recording.c relay.c task.c)
target_link_libraries(sonde_node PUBLIC sonde_base)

add_executable(sonde-shepherd shepherd/environment.c shepherd/link.c shepherd/main.c)
target_link_libraries(sonde-shepherd PRIVATE sonde_node)
sonde_install(sonde-shepherd libexec/sonde)

add_executable(sonde-agent agent/catalog.c agent/inspect.c agent/main.c agent/process.c agent/resolver.c
                           agent/tasks.c agent/timebase.c agent/window.c)
target_link_libraries(sonde-agent PRIVATE sonde_node sonde_probe sonde_store sonde_symbols Threads::Threads)
sonde_install(sonde-agent libexec/sonde)

foreach(part target gdb waits find)
  add_subdirectory(${part})
endforeach()
