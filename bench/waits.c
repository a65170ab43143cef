/* waits crash|idle: rank 1 crashes; or rank 0 waits for the file "go". The rest go to a barrier.
 * waits busy: all compute and exchange messages until that file exists. Rank 0 makes "ready" first. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int *volatile nowhere;

static __attribute__((noinline)) void exchange(int rank, int size)
{
    volatile double sum = 0;
    for (int done = 0; !done;) {
        double edge = sum, halo;
        for (int i = 0; i < 100000; i++)
            sum += i * 1e-9;
        MPI_Sendrecv(&edge, 1, MPI_DOUBLE, (rank + 1) % size, 0, &halo, 1, MPI_DOUBLE,
                     (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        done = rank == 0 && access("go", F_OK) == 0;
        MPI_Bcast(&done, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static __attribute__((noinline)) void step(const char *how, int rank, int size)
{
    volatile int cells = rank == 1 ? -1 : 100;
    if (strcmp(how, "crash") == 0 && rank == 1)
        *nowhere = cells;
    if (strcmp(how, "busy") == 0)
        exchange(rank, size);
    while (rank == 0 && access("go", F_OK) != 0)
        usleep(10000);
    MPI_Barrier(MPI_COMM_WORLD);
    cells++;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *ready = rank == 0 ? fopen("ready", "w") : NULL;
    if (ready)
        fclose(ready);
    step(argc > 1 ? argv[1] : "", rank, size);
    return MPI_Finalize();
}
