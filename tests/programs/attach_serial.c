/* Has no MPI. Makes the file "serial.ready", and polls until "serial.go" exists. */
#include <fcntl.h>
#include <unistd.h>

static void hold_alone(void)
{
    close(creat("serial.ready", 0644));
    while (access("serial.go", F_OK) != 0)
        usleep(20000);
}

int main(void)
{
    hold_alone();
    return 0;
}
