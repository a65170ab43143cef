/* A job with something for each part of a debugging report. Its argument is "crash", "deadlock", "linger" or
 * "end". With a second one, it prints that and holds it in a variable. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS = 8
};

static double relax(int rank, int step, double residual)
{
    double next = rank == 2 && step >= 6 ? NAN : residual / 2;
    return next; /* traced */
}

static void store(int rank, int cells, double *grid, double residual, const char *label)
{
    MPI_Barrier(MPI_COMM_WORLD);
    grid[0] = residual + rank + cells + label[0]; /* fails */
    MPI_Barrier(MPI_COMM_WORLD);
}

static void pass_on(int rank)
{
    int token = 0;
    if (rank < 3)
        MPI_Recv(&token, 1, MPI_INT, (rank + 1) % 3, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receives */
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *label = argc > 2 ? argv[2] : "plate";
    printf("%s %s\n", rank ? "working on" : "leading", label);
    fflush(stdout);

    double cell, residual = rank + 1;
    for (int step = 1; step <= STEPS; step++)
        residual = relax(rank, step, residual);
    int fails = rank == 1 && strcmp(argv[1], "crash") == 0;
    store(rank, fails ? -1 : 100, fails ? NULL : &cell, residual, label);
    if (strcmp(argv[1], "deadlock") == 0)
        pass_on(rank);
    while (strcmp(argv[1], "linger") == 0 && access("go", F_OK) != 0)
        usleep(20000);
    MPI_Finalize();
    return 0;
}
