# Builds the programs that the tests trace. Custom commands keep the sanitizers out of them, since
# LeakSanitizer does not work in a traced process. A test is skipped if its compiler is missing.
set(target_sources "${CMAKE_CURRENT_LIST_DIR}/fixtures")
set(target_built "${CMAKE_CURRENT_BINARY_DIR}/target-fixtures")
file(MAKE_DIRECTORY "${target_built}")
foreach(program gcc g++ gfortran)
  find_program(TARGET_${program} ${program})
endforeach()

# target_fixture(NAME COMPILER SOURCE FLAGS... [DEPENDS ...])
function(target_fixture name compiler source)
  if(NOT TARGET_${compiler})
    return()
  endif()
  add_custom_command(
    OUTPUT "${target_built}/${name}"
    COMMAND ${TARGET_${compiler}} -D_GNU_SOURCE -U_FORTIFY_SOURCE -pthread -Wl,--build-id -o ${name}
            "${target_sources}/${source}" ${ARGN}
    DEPENDS "${target_sources}/${source}" "${target_sources}/scenes.h" "${target_sources}/mpi.h"
    WORKING_DIRECTORY "${target_built}"
    VERBATIM)
  set(target_fixtures ${target_fixtures} "${target_built}/${name}" PARENT_SCOPE)
endfunction()

set(target_link -L. "-Wl,-rpath,${target_built}")
target_fixture(life gcc life.c -O1)
target_fixture(libsonde.so gcc probe.c -O2 -shared -fPIC)
target_fixture(libucp.so.0 gcc transport.c -O2 -g -shared -fPIC)
target_fixture(libmpi.so.0 gcc mpi.c -O2 -s -shared -fPIC ${target_link} -l:libucp.so.0
               DEPENDS "${target_built}/libucp.so.0")
list(APPEND target_link -l:libmpi.so.0 DEPENDS "${target_built}/libmpi.so.0")
target_fixture(crashes gcc crashes.c -g -O2 ${target_link})
target_fixture(crashes-rebuilt gcc crashes.c -g -O2 -Wl,--build-id=md5 ${target_link})
target_fixture(crashes-O0 gcc crashes.c -g -O0 -no-pie ${target_link})
target_fixture(crashes-unusual gcc crashes.c -g -O2 -fPIC -fno-plt -fno-asynchronous-unwind-tables
               ${target_link})
target_fixture(crashes-no-lines gcc crashes.c -O2 ${target_link})
target_fixture(crashes-stripped gcc crashes.c -O2 -s ${target_link})
foreach(level O0 O2)
  target_fixture(sorts-${level} g++ sorts.cpp -g -${level})
  target_fixture(region-${level} gfortran region.f90 -g -${level} -fopenmp -fno-backtrace)
endforeach()

add_custom_target(target-fixtures DEPENDS ${target_fixtures})
add_library(target_subject STATIC "${CMAKE_CURRENT_LIST_DIR}/subject.c")
target_include_directories(target_subject PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(target_subject PUBLIC FIXTURE_FOLDER="${target_built}"
                                                 FIXTURE_SOURCES="${target_sources}")
target_link_libraries(target_subject PUBLIC sonde_target PkgConfig::CMOCKA)
add_dependencies(target_subject target-fixtures)
foreach(name binaries core stacks tracer)
  target_link_libraries(target_test_${name} PRIVATE target_subject)
endforeach()
