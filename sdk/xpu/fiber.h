/* A function with a stack of its own, which can pause: how a core waits at a barrier. */
#ifndef XPU_FIBER_H
#define XPU_FIBER_H

typedef struct xpu_fiber xpu_fiber;

/* The first resume calls `body`, which must never return. NULL if the host has no memory. */
xpu_fiber *xpu_fiber_create(void (*body)(void *argument), void *argument);
void xpu_fiber_destroy(xpu_fiber *fiber);

/* Runs the fiber until it pauses. */
void xpu_fiber_resume(xpu_fiber *fiber);
void xpu_fiber_pause(xpu_fiber *fiber);

#endif
