/* A slow network, as a library beneath the program: a synchronous send takes seconds to leave. */
#include <mpi.h>
#include <unistd.h>

#ifndef DELAY_S
#define DELAY_S 6
#endif

int MPI_Ssend(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    sleep(DELAY_S);
    return PMPI_Ssend(data, count, type, peer, tag, comm);
}
