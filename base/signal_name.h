#ifndef BASE_SIGNAL_NAME_H
#define BASE_SIGNAL_NAME_H

/* Such as "SIGSEGV", or "a signal" for one that has no name of its own. */
const char *signal_name(int number);

#endif
