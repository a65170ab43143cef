/* Runs the cases that the arguments name side by side in one job, each on the next few ranks. A case gets a
 * communicator of its own ranks, a copy of that, and its rank in them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE = 1 << 20 /* ints, which no MPI buffers */
};

struct test_case {
    const char *name;
    void (*run)(void);
    int ranks, has_threads;
};

static MPI_Comm team, copy;
static int me, other, in, out, large_in[LARGE], large_out[LARGE];

static const struct test_case *find_case(const struct test_case *cases, const char *name)
{
    for (; cases->name; cases++)
        if (strcmp(cases->name, name) == 0)
            return cases;
    fprintf(stderr, "no case %s\n", name);
    exit(2);
}

static int run_cases(const struct test_case *cases, int argc, char **argv)
{
    int level = MPI_THREAD_SINGLE, rank, own = 1;
    for (int i = 1; i < argc; i++)
        if (find_case(cases, argv[i])->has_threads)
            level = MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (me = rank; me >= find_case(cases, argv[own])->ranks; own++)
        me -= find_case(cases, argv[own])->ranks;
    other = !me;
    MPI_Comm_split(MPI_COMM_WORLD, own, rank, &team); /* makes team */
    MPI_Comm_dup(team, &copy);
    MPI_Comm_set_name(copy, "copy");
    MPI_Barrier(MPI_COMM_WORLD);
    find_case(cases, argv[own])->run();
    return MPI_Finalize();
}
