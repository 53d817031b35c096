/*
 * Steps the wall clock of the process that preloads it: an hour ahead while the file "clock-ahead"
 * exists. libfaketime deadlocks under ASan.
 */
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    int status = (int)syscall(SYS_gettimeofday, now, zone);
    if (syscall(SYS_faccessat, AT_FDCWD, "clock-ahead", F_OK) == 0)
        now->tv_sec += 3600;
    return status;
}
