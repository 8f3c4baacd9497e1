/* Submits one-shot agents to Slurm while a target has queued work. See docs/slurm.md. */
#pragma once

/* A thread, given the Farm, that lasts until it stops. Without the object it returns at once. */
void *slurm_run(void *data);
