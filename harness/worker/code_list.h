/* The files of code that a plugin has brought into the worker. */
#ifndef HARNESS_WORKER_CODE_LIST_H
#define HARNESS_WORKER_CODE_LIST_H

#include "harness/worker/serve.h"

/* Whatever is loaded by now is the worker's own, and is never listed. */
void code_list_begin(void);

/* Sends each path, and then an empty one. `list_modules` may be NULL. */
void code_list_send(int channel, module_lister *list_modules);

#endif
