#include "master/coordinator/tables.h"

#include <math.h>

double tables_imbalance(const struct tables *tables)
{
    double slowest = 0, total = 0;
    for (const struct task *task = tables->tasks; task < tables->tasks + tables->task_count; task++) {
        slowest = fmax(slowest, task->load.seconds - task->load.waited);
        total += task->load.seconds - task->load.waited;
    }
    return total > 0 ? slowest * tables->task_count / total : 1;
}
