// Starting, ending, and questions about the library.
#pragma once

#include "base/error.hpp"

#include <weft/extensions.h>

namespace weft::api {

void init(Routine routine);
int init_thread(Routine routine, int requested, int *provided);
int init_attr(Routine routine, const shmemx_init_attr_t *attributes, int requested, int *provided);
void start_pes(Routine routine, int unused);
void finalize(Routine routine);
[[noreturn]] void global_exit(Routine routine, int status);

void query_initialized(Routine routine, int *initialized);
void query_thread(Routine routine, int *provided);
int my_pe(Routine routine);
int n_pes(Routine routine);
int pe_accessible(Routine routine, int pe);
void info_get_version(Routine routine, int *major, int *minor);
void info_get_name(Routine routine, char *name);

void pcontrol(Routine routine, int level);

} // namespace weft::api
