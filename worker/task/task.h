/* A worker's life: it takes one assignment after another from the master, until it is killed. */
#ifndef WORKER_TASK_TASK_H
#define WORKER_TASK_TASK_H

#include "common/simd_level.h"
#include "worker/team/board.h"

/* The process has joined PVM, and has greeted the master over a direct route. */
[[noreturn]] void task_serve(int master, struct board *board, int slot, enum simd_level simd);

#endif
