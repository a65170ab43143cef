/* Dumps core in the new folder "dump.N", where N is the argument. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int *volatile nowhere;

static void store(int *cell, int number)
{
    int tenfold = 10 * number;
    *cell = tenfold; /* the crash */
}

int main(int argc, char **argv)
{
    char folder[32];
    struct rlimit limit;
    if (argc != 2 || getrlimit(RLIMIT_CORE, &limit) != 0)
        return 1;
    limit.rlim_cur = limit.rlim_max;
    snprintf(folder, sizeof folder, "dump.%s", argv[1]);
    if (setrlimit(RLIMIT_CORE, &limit) != 0 || mkdir(folder, 0755) != 0 || chdir(folder) != 0)
        return 1;
    store(nowhere, (int)strtol(argv[1], NULL, 10));
    return 0;
}
