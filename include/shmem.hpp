// A C++17 layer over OpenSHMEM. Its functions are the C routines, inlined. See shmem.hpp(3).
#ifndef WEFT_SHMEM_HPP
#define WEFT_SHMEM_HPP

#if __cplusplus < 201703L
#error "shmem.hpp needs C++17 or later: compile with -std=c++17"
#endif

#include <weft/cxx/atomics.hpp>
#include <weft/cxx/calls.hpp>
#include <weft/cxx/collectives.hpp>
#include <weft/cxx/files.hpp>
#include <weft/cxx/messages.hpp>
#include <weft/cxx/objects.hpp>
#include <weft/cxx/transfers.hpp>

#endif
