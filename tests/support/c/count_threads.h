#include <dirent.h>
#include <stddef.h>

// Returns the number of threads that this process has now.
static inline int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    for (struct dirent *task; (task = readdir(tasks)) != NULL;) {
        if (task->d_name[0] != '.') count++;
    }
    closedir(tasks);
    return count;
}
