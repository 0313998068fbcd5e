// Preloaded, it tells the process that it may run on CORES cores.
#define _GNU_SOURCE
#include <sched.h>

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *allowed) {
    CPU_ZERO_S(size, allowed);
    for (int core = 0; core < CORES; core++) CPU_SET_S(core, size, allowed);
    return 0;
}
