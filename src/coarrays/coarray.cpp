#include "coarrays/coarray.hpp"

#include "coarrays/components.hpp"
#include "coarrays/errands.hpp"

#include <mutex>
#include <set>

namespace weft::coarrays {
namespace {

// What _gfortran_caf_register is asked for.
enum class Request {
  static_coarray,
  allocatable_coarray,
  static_locks,
  allocatable_locks,
  critical,
  static_events,
  allocatable_events,
  component_token,
  component_memory
};

struct Registry {
  std::mutex lock;
  std::map<std::uint64_t, Coarray> by_id;
  std::map<const std::byte *, Coarray *> by_address;
  std::set<const void *> tokens;
  std::vector<Coarray *> without_bounds;
};
Registry &registry = *new Registry; // Other images may ask for a coarray until this one has exited.

bool is_token_of_coarray(const void *token) {
  const std::lock_guard guard(registry.lock);
  return registry.tokens.contains(token);
}

bool lies_in_coarray(const void *address) {
  const std::lock_guard guard(registry.lock);
  const auto after = registry.by_address.upper_bound(static_cast<const std::byte *>(address));
  return after != registry.by_address.begin() &&
         encloses(std::prev(after)->second->memory, address, 1);
}

// An assignment that allocates a component asks for a coarray, though no other image takes part. A
// true coarray's token follows the codimensions of its descriptor.
bool is_for_component(Request request, void *const *token, const Descriptor &variable) {
  if (request != Request::allocatable_coarray)
    return request == Request::component_memory;
  const std::size_t distance = offset_in(variable.bytes(), token);
  const bool follows_codimensions = distance > Descriptor::size_with(variable.rank) &&
                                    distance <= Descriptor::size_with(most_dimensions) &&
                                    (distance - Descriptor::size_with(0)) % sizeof(Dimension) == 0;
  return !follows_codimensions || lies_in_coarray(token);
}

// `size` counts locks and events, and otherwise bytes. Returns null if there is no room.
Coarray *create(Routine routine, Request request, std::size_t size, void **token,
                Descriptor &variable) {
  const bool is_data = request <= Request::allocatable_coarray;
  const bool is_allocatable = request == Request::allocatable_coarray ||
                              request == Request::allocatable_locks ||
                              request == Request::allocatable_events;
  size = is_data ? size : saturating_product(size, sizeof(void *));
  std::byte *memory = images->allocate(routine, current_team->handle, std::max(size, 1UL),
                                       request != Request::allocatable_coarray);
  if (!memory)
    return nullptr;
  variable.data = memory;

  Coarray coarray{{memory, size},
                  current_team->next_id(),
                  current_team,
                  request == Request::critical,
                  {},
                  is_allocatable ? &variable : nullptr,
                  token};
  std::memcpy(&coarray.shape, &variable, Descriptor::size_with(0));
  coarray.shape.rank = 0;
  if (is_data && !coarray.is_of_intrinsic_type())
    images->serve_neighbours();

  const std::lock_guard guard(registry.lock);
  Coarray *kept = &registry.by_id.emplace(coarray.id, coarray).first->second;
  registry.by_address[memory] = kept;
  registry.tokens.insert(kept);
  if (is_allocatable)
    registry.without_bounds.push_back(kept);
  return kept;
}

void destroy(Routine routine, Coarray &coarray) {
  images->free(routine, coarray.team->handle, coarray.memory.data());
  const std::lock_guard guard(registry.lock);
  std::erase(registry.without_bounds, &coarray);
  registry.tokens.erase(&coarray);
  registry.by_address.erase(coarray.memory.data());
  registry.by_id.erase(+coarray.id);
}

} // namespace

void Coarray::throw_out_of_bounds(Bytes used) const {
  const std::ptrdiff_t start = offset_in(memory, used.data());
  throw Error("a subscript is out of bounds: this reaches bytes {} to {} of a coarray that has {}",
              start, start + std::ssize(used) - 1, memory.size());
}

Coarray &coarray_with_id(std::uint64_t id) {
  const std::lock_guard guard(registry.lock);
  const auto found = registry.by_id.find(id);
  if (found == registry.by_id.end())
    throw Error("the coarray is not allocated");
  return found->second;
}

void note_bounds_of_new_coarrays() {
  for (Coarray *coarray : registry.without_bounds)
    coarray->shape = Descriptor::copy_of(*coarray->variable);
  registry.without_bounds.clear();
}

// They go in the order of their ids, which is the same on all images.
void deallocate_coarrays_of(Routine routine, const Team &team) {
  for (auto next = registry.by_id.begin(); next != registry.by_id.end();) {
    Coarray &coarray = next++->second;
    // If MOVE_ALLOC has taken it to another variable, that one cannot be told.
    if (coarray.team != &team || !coarray.variable ||
        coarray.variable->data != coarray.memory.data())
      continue;
    coarray.variable->data = nullptr;
    *coarray.token = nullptr;
    destroy(routine, coarray);
  }
}

#pragma GCC visibility push(default)
extern "C" {

void _gfortran_caf_register(std::size_t size, Request request, void **token, Descriptor *variable,
                            int *stat, char *message, std::size_t length) {
  constexpr Routine routine = "ALLOCATE";
  join();
  const Status status(stat, message, length);
  if (request == Request::component_token)
    return declare_component(token);
  const bool is_component = is_for_component(request, token, *variable);
  if (is_component && allocate_component(size, token, *variable))
    return;
  execute(routine, Activity::management, [&] {
    errands::complete(routine);
    if (is_component || !(*token = create(routine, request, size, token, *variable)))
      status.report(Stat::no_memory, fmt::format("there is no room for {} bytes", size));
  });
}

// For a component, `only_memory` is false if its whole coarray is about to be deallocated. Other
// images may use the component until they come to that statement too, so its barrier cannot wait
// any longer.
void _gfortran_caf_deregister(void **token, int only_memory, int *stat, char *message,
                              std::size_t length) {
  constexpr Routine routine = "DEALLOCATE";
  static bool has_synchronised = false;
  const auto synchronise_once = [] {
    return has_synchronised = has_synchronised || synchronise(routine, *current_team);
  };
  const Status status(stat, message, length);
  if (!is_token_of_coarray(*token) || lies_in_coarray(token)) {
    if (!only_memory && !has_synchronised)
      execute(routine, Activity::management, synchronise_once);
    return deallocate_component(token);
  }
  execute(routine, Activity::management, [&] {
    if (!status.expect(synchronise_once()))
      return;
    has_synchronised = false;
    destroy(routine, coarray_of(std::exchange(*token, nullptr)));
  });
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
