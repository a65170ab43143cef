/* Holds each rank in a known place until the file "NAME.go" exists, where NAME is the argument. Rank 0 polls
 * in hold_first, rank 1 receives in hold_second, and the rest poll in hold_rest. Each has a forked child, and
 * writes its own id to "NAME.ready.RANK". At the end rank 0 writes the sum of the ranks to "NAME.sum". */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

static char go[64];

static void write_number(const char *path, int number)
{
    char draft[80];
    snprintf(draft, sizeof draft, "draft.%s", path);
    FILE *file = fopen(draft, "w");
    if (!file || fprintf(file, "%d\n", number) < 0 || fclose(file) != 0 || rename(draft, path) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

static void hold_first(const char *ready)
{
    write_number(ready, getpid());
    while (access(go, F_OK) != 0)
        usleep(20000);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

static void hold_second(const char *ready)
{
    write_number(ready, getpid());
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void hold_rest(const char *ready)
{
    write_number(ready, getpid());
    while (access(go, F_OK) != 0)
        usleep(20000);
}

int main(int argc, char **argv)
{
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        return pause();
    }
    int rank, sum;
    char path[64];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(go, sizeof go, "%s.go", argv[1]);
    snprintf(path, sizeof path, "%s.ready.%d", argv[1], rank);
    (rank == 0 ? hold_first : rank == 1 ? hold_second : hold_rest)(path);

    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "%s.sum", argv[1]);
    if (rank == 0)
        write_number(path, sum);
    MPI_Finalize();
    return 0;
}
