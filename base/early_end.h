/* Ending before the work is done: on a signal, or for lack of memory or descriptors. That can
 * happen in the middle of any call, and says nothing of the kernel under test. So nothing returns
 * from it to be mistaken for a verdict, and whoever holds finished results leaves a rescue. */
#ifndef BASE_EARLY_END_H
#define BASE_EARLY_END_H

/* Lives on its owner's stack. `save` may find the work between any two of its allocations. */
typedef struct rescue {
    void (*save)(void *work, const char *reason);
    void *work;
    struct rescue *outer;
} rescue;

/* These nest, and an early end runs the innermost first. */
void rescue_begin(rescue *added);
void rescue_end(const rescue *innermost);

/* Runs the rescues and prints the reason. Then dies of the signal, if one came, or exits with 2. */
__attribute__((format(printf, 1, 2))) _Noreturn void end_early(const char *format, ...);

/* The rescues are the main thread's. A thread that has called this only stops where it would end
 * early, and the main thread ends for it at its next end_early_if_signalled(). */
void leave_early_end_to_main_thread(void);

/* Call first: must() then ends early too, and rescues get memory and descriptors of their own. */
void early_end_prepare(void);

/* From here on, a signal that asks the program to stop waits for one of the two calls below. */
void defer_signals(void);
void end_early_if_signalled(void);
/* For when the work is complete. Returns if none came. */
void die_of_deferred_signal(void);

#endif
