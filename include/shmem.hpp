// A C++17 layer over OpenSHMEM. It is all built on the C routines. See shmem.hpp(3).
#ifndef WEFT_SHMEM_HPP
#define WEFT_SHMEM_HPP

#if __cplusplus < 201703L
#error "shmem.hpp needs C++17 or later: compile with -std=c++17"
#endif

#include <weft/cxx/atomics.hpp>
#include <weft/cxx/calls.hpp>
#include <weft/cxx/collectives.hpp>
#include <weft/cxx/files.hpp>
#include <weft/cxx/lines.hpp>
#include <weft/cxx/maps.hpp>
#include <weft/cxx/messages.hpp>
#include <weft/cxx/objects.hpp>
#include <weft/cxx/reductions.hpp>
#include <weft/cxx/sequences.hpp>
#include <weft/cxx/sort.hpp>
#include <weft/cxx/transfers.hpp>
#include <weft/cxx/values.hpp>

#endif
