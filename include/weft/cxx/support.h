/* What <shmem.hpp> needs of the library beyond the C API. */
#ifndef WEFT_CXX_SUPPORT_H
#define WEFT_CXX_SUPPORT_H

#include <weft/compiler.h>
#include <weft/extensions.h>

WEFT_BEGIN_DECLARATIONS

/* For a replacement whose owner has gone without closing it. This says so and returns, without
 * communicating. The job fails at this PE's next collective, or when it exits. */
void weft_file_dropped(shmemx_file_t file) WEFT_ROUTINE;

/* Whether the address lies in the read-only part of the program or of one of its libraries. */
int weft_is_constant(const void *address) WEFT_ROUTINE;

/* This thread's next collective draws no portability warning for buffers that are not symmetric. */
void weft_allow_private_buffers(void) WEFT_ROUTINE;

/* Runs remote calls until one of them has set the flag. `pe` is for reports of hangs. */
void weft_await_reply(const int *has_come, int pe) WEFT_ROUTINE;

/* Reports give the line that has called the first of these for each call of this thread's, until
 * the second. The first returns 0, and does nothing, if it has been called already. */
int weft_enter_header(void) WEFT_ROUTINE;
void weft_leave_header(void) WEFT_ROUTINE;

WEFT_END_DECLARATIONS

#endif
