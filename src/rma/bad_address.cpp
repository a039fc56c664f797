#include "rma/bad_address.hpp"

#include "base/threads.hpp"
#include "memory/executable.hpp"
#include "memory/globals.hpp"

#include <dlfcn.h>

namespace weft::rma {
namespace {

// An address does not tell a compiler's temporary from a variable, so this names both causes.
std::string diagnose_for_fortran(const void *address) {
  return fmt::format(
      "is not symmetric. If it is an array section that is not contiguous, such as a(2, :), or an "
      "expression, then the compiler has passed a temporary copy: pass a contiguous part of the "
      "array, or its first element and a stride to SHMEM_IPUT or SHMEM_IGET. {}",
      encloses(own_stack(), address, 1)
          ? "If it is a local variable, give it the SAVE attribute or put it in a COMMON block"
          : "If it is an allocatable or automatic array, then SAVE does not help: "
            "use SHPALLOC, or the module's shmem_allocate");
}

std::string diagnose(Routine routine, const void *address) {
  if (std::isupper(routine[0]))
    return diagnose_for_fortran(address);
  if (encloses(own_stack(), address, 1))
    return "is on the stack, which is not symmetric; use a global or shmem_malloc";
  if (memory::executable().holds_constant(address, 1))
    return "is a constant: it can only be read, and not past the end of the program's constants";
  if (Dl_info object{}; dladdr(address, &object) != 0)
    return fmt::format("is a variable of {}, {}; use shmem_malloc", object.dli_fname,
                       memory::globals_layout().sharing == memory::Sharing::private_to_pe
                           ? "and globals are not symmetric when Weft is loaded by dlopen"
                           : "but only the executable's are symmetric");
  return "is not a symmetric address; use a global, or shmem_malloc in place of malloc or new";
}

} // namespace

void fail_other_executable(Routine routine, const char *name, WorldPe pe) {
  fail(routine, "{} is a global variable, but PE {} runs a different executable", name, number(pe));
}

void fail_not_symmetric(Routine routine, Argument argument, std::size_t bytes,
                        const memory::Segments &segments) {
  const void *address = const_cast<const void *>(argument.address);
  if (!address)
    fail(routine, "{} is a null pointer, not a symmetric address; did shmem_malloc fail?",
         argument.name);
  const auto start = segments.locate(address, 1);
  if (start && bytes > PTRDIFF_MAX)
    fail(routine,
         "the count or stride is so large that no object at {} {} could hold it; was it negative?",
         argument.name, address);
  const auto block = block_before ? block_before(address) : std::nullopt;
  if (block && encloses(*block, address, 1))
    fail(routine,
         "{} bytes at {} {} run past the end of its block of {} bytes, which is {} bytes away; "
         "check the count, or allocate a larger block",
         bytes, argument.name, address, block->size(), block->size() - offset_in(*block, address));
  if (block)
    fail(routine,
         "{} {} is in no block, but {} bytes past the end of one of {} bytes; check the index, and "
         "that the block has not been freed",
         argument.name, address, offset_in(*block, address) - block->size(), block->size());
  if (start && start->segment == memory::heap_segment)
    fail(routine, "{} {} is in no block; has it been freed?", argument.name, address);
  if (start)
    fail(routine,
         "{} bytes at {} {} run past the end of the global variables, which is {} bytes away; "
         "check the count",
         bytes, argument.name, address, segments[start->segment].range().size() - start->offset);
  fail(routine, "{} {} {}", argument.name, address, diagnose(routine, address));
}

} // namespace weft::rma
