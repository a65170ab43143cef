# The agent unwinds blocked threads with the same code that the probe uses for running ones.
add_library(sonde_probe STATIC unwind/cfi.c unwind/expression.c unwind/memory.c unwind/modules.c unwind/unwind.c)
target_link_libraries(sonde_probe PUBLIC sonde_wire)

if(NOT SONDE_SANITIZE)
  add_library(preload SHARED attach.c blocking.c debug.c debug_errors.c debug_traps.c ledger.c ledger_comms.c ledger_members.c ledger_operations.c
                             ledger_requests.c ledger_roles.c libc.c mpi_absent.c mpi_bytes.c mpi_call.c
                             mpi_library.c mpi_requests.c mpi_sites.c mpi_wrappers.c sampler.c signals.c threads.c)
  # An MPI wrapper finds its caller through its frame pointer. blocking.c says why it must have none.
  set_source_files_properties(blocking.c PROPERTIES COMPILE_OPTIONS "-O2;-fomit-frame-pointer")
  target_compile_options(preload PRIVATE -fno-omit-frame-pointer -ftls-model=initial-exec -U_FORTIFY_SOURCE)
  target_link_libraries(preload PRIVATE sonde_probe Threads::Threads ${CMAKE_DL_LIBS})
  # Lazy binding would run the loader inside the signal handler.
  target_link_options(preload PRIVATE -Wl,-z,now -Wl,-z,defs -Wl,-z,nodelete)
  # In Fortran, gdb would take a variable called `step` for the probe's `struct step`.
  target_link_options(preload PRIVATE -Wl,--strip-debug)
  set_target_properties(preload PROPERTIES OUTPUT_NAME sonde)
  sonde_install(preload lib/sonde)
  
endif()
