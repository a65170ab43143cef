// Rank 1 throws an exception that nothing catches.
#include <mpi.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace mesh
{
struct grid {
    std::vector<int> cells{ 3, 1, 4 };

    __attribute__((noinline)) int refine(int rank) const
    {
        std::string name = "level one";
        volatile size_t index = rank == 1 ? 17 : 0;
        int cell = cells.at(index); // throws
        MPI_Barrier(MPI_COMM_WORLD);
        return cell + static_cast<int>(name.size());
    }
};
} // namespace mesh

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int result = mesh::grid().refine(rank);
    MPI_Finalize();
    return result == 0;
}
