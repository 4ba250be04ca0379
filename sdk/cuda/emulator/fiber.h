/* A function on a stack of its own, which can be left and resumed. */
#ifndef SEGSUM_EMULATOR_FIBER_H
#define SEGSUM_EMULATOR_FIBER_H

/* The layer below boost::context::fiber, which could neither tell AddressSanitizer of a switch nor
 * drop a stuck thread without unwinding it. */
#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>

namespace segsum::emulator {

class Fiber {
public:
    /* `function` must never return. */
    explicit Fiber(void (*function)());
    ~Fiber();
    Fiber(const Fiber &) = delete;
    Fiber &operator=(const Fiber &) = delete;

    /* Runs the fiber until it calls suspend(). */
    void resume();
    void suspend();

private:
    static void enter(boost::context::detail::transfer_t from);

    void (*function_)();
    boost::context::stack_context stack_;
    boost::context::detail::fcontext_t other_side_;
    /* For AddressSanitizer alone. */
    const void *caller_stack_ = nullptr;
    size_t caller_stack_size_ = 0;
};

} // namespace segsum::emulator

#endif
