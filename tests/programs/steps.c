/* steps [FILE]: ten steps with known values. With FILE, it makes FILE.RANK after the fifth, and waits until
 * FILE exists. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

volatile long total;

static __attribute__((noinline)) void advance(int rank, int step)
{
    volatile int square = step * step + rank;
    total += square;             /* adds */
    MPI_Barrier(MPI_COMM_WORLD); /* meets */
}

static __attribute__((noinline)) void await_file(const char *name, int rank)
{
    char own[256];
    snprintf(own, sizeof own, "%s.%d", name, rank);
    FILE *file = fopen(own, "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    while (rank == 0 && access(name, F_OK) != 0)
        usleep(10000);           /* dozes */
    MPI_Barrier(MPI_COMM_WORLD); /* awaits rank 0 */
}

int main(int argc, char **argv)
{
    int rank;
    volatile int countdown = argc + 2; /* before MPI */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 1; step <= 10; step++) {
        advance(rank, step); /* calls advance */
        if (step % 4 == 0)
            countdown--;
        if (step == 5 && argc > 1)
            await_file(argv[1], rank);
    }
    printf("rank %d total %ld\n", rank, total);
    return MPI_Finalize();
}
