#ifndef CORE_ERROR_H
#define CORE_ERROR_H

#include <segsum/sdk/message.h>
#include <segsum/segsum.h>

/* Fill in a segsum_error, printf-style, and evaluate to its status. */
#define REFUSE_AT(error, status_, position_, ...)                                                  \
    ((error)->position = (position_),                                                              \
     (error)->status = SEGSUM_FAIL((error)->message, (status_), __VA_ARGS__))
#define REFUSE(error, status_, ...) REFUSE_AT(error, status_, -1, __VA_ARGS__)

/* Returns from the calling function with any status but SEGSUM_OK. */
#define TRY(expression)                                                                            \
    do {                                                                                           \
        const segsum_status tried = (expression);                                                  \
        if (tried != SEGSUM_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

#endif
