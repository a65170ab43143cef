! Ranks 1, 2 and 4 each wait for the next of them, and the rest wait in a barrier.
program hang_ring
    use mpi
    implicit none
    integer, parameter :: source(0:5) = [-1, 2, 4, -1, 1, -1]
    integer :: rank, token, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Allreduce(rank, token, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (source(rank) >= 0) then
        call MPI_Recv(token, 1, MPI_INTEGER, source(rank), 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! receives
    end if
    call MPI_Barrier(MPI_COMM_WORLD, error) ! the others
    call MPI_Finalize(error)
end program
