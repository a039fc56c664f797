/* For <shmem.hpp>, whose destructors must not communicate while an exception unwinds the stack.
 * Each stands for the collective routine of its name, which the PE then calls before its next
 * collective, or when it exits with status 0. */
#ifndef WEFT_UNWINDING_H
#define WEFT_UNWINDING_H

#include <weft/compiler.h>
#include <weft/extensions.h>

WEFT_BEGIN_DECLARATIONS

void weft_free_later(void *block) WEFT_ROUTINE;
void weft_discard_later(shmemx_file_t file) WEFT_ROUTINE;
void weft_finalize_later(void) WEFT_ROUTINE;

WEFT_END_DECLARATIONS

#endif
