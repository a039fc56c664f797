#include "coarrays/accessor.hpp"

#include "coarrays/compiler.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace weft::coarrays {
namespace {

using Getter = void(const void *arguments, const int *caller, void *result, int *must_free,
                    void *coarray, const void *token, std::size_t offset,
                    std::size_t *result_length, const std::size_t *coarray_length);
using Setter = void(const void *arguments, const int *caller, void *coarray, const void *value,
                    const void *token, std::size_t offset, const std::size_t *coarray_length,
                    const std::size_t *value_length);
using Tester = void(const void *arguments, const int *caller, int *result, void *coarray,
                    const void *token, std::size_t offset);

// The program's constructors add these, in the same order on every image.
struct Compiled {
  int hash;
  void (*function)();
};
std::vector<Compiled> &accessors = *new std::vector<Compiled>;

template <class Signature>
Signature *function_at(int index) {
  return reinterpret_cast<Signature *>(accessors.at(index).function);
}

struct AccessorHead {
  std::uint64_t coarray;
  std::size_t length;
  std::size_t section_offset;
  int index;
  int caller;
};

// Pairs of small subscripts also make large numbers, but seldom ones near the program's memory.
bool is_mapped_address(std::uintptr_t word) {
  const auto near_top = reinterpret_cast<std::uintptr_t>(&accessors);
  const bool is_plausible = word >= near_top / 2 || (word >= 4_MiB && word < 4_GiB);
  unsigned char is_resident = 0;
  return is_plausible &&
         mincore(reinterpret_cast<void *>(round_down(word, getpagesize())), 1, &is_resident) == 0;
}

} // namespace

void Value::write_to(Writer &writer, Block storage) const {
  writer.add(bytes_of(std::array{size, length}));
  writer.add(array ? array->bytes() : Bytes());
  writer.add_elements(array ? Section(*array, 0) : Section(scalar, {Type::derived, 0, bytes()}),
                      std::move(storage));
}

Value Value::read_from(Reader &reader, Descriptor &storage) {
  const auto [size, length] = reader.next<std::array<std::size_t, 2>>();
  const Bytes array = reader.next();
  auto *elements = const_cast<std::byte *>(reader.next_elements().data());
  if (array.empty())
    return {nullptr, elements, size, length};
  std::memcpy(&storage, array.data(), array.size());
  storage.point_at(elements);
  return {&storage, nullptr, size, length};
}

Found::Found(bool is_array, std::size_t size, std::size_t length)
    : value{is_array ? &array_ : nullptr, nullptr, size, length} {
  if (is_array)
    array_ = {};
}

Block Found::release() {
  if (!std::exchange(must_free, false))
    return {};
  return Block(value.array ? array_.data : value.scalar);
}

void Found::hold(const Value &array, Block elements) {
  array_ = Descriptor::copy_of(*array.array);
  array_.data = elements.release();
  value = {&array_, nullptr, array.size, array.length};
  must_free = true;
}

void Accessor::add(int hash, void (*function)()) { accessors.push_back({hash, function}); }

int Accessor::index_for(int hash, const void *caller) {
  const auto nearest = std::ranges::min_element(accessors, {}, [&](const Compiled &each) {
    const auto distance =
        reinterpret_cast<std::intptr_t>(each.function) - reinterpret_cast<std::intptr_t>(caller);
    return each.hash == hash ? std::abs(distance) : INTPTR_MAX;
  });
  if (nearest == accessors.end() || nearest->hash != hash)
    throw Error("gfortran has not registered the function that makes this access");
  return static_cast<int>(nearest - accessors.begin());
}

void Accessor::write_to(Writer &errand) const {
  errand.add(bytes_of(AccessorHead{coarray.id, length_,
                                   section_ ? offset_in(coarray.memory, section_->data) : 0, index_,
                                   caller_}));
  errand.add(section_ ? section_->bytes() : Bytes());
  errand.add(arguments_);
}

Accessor Accessor::read_from(Reader &errand, Descriptor &storage) {
  const auto &head = errand.next<AccessorHead>();
  const Coarray &coarray = coarray_with_id(head.coarray);
  const Bytes section = errand.next();
  std::ranges::copy(section, reinterpret_cast<std::byte *>(&storage));
  storage.data = coarray.memory.data() + head.section_offset;
  Accessor accessor(head.index, coarray, section.empty() ? nullptr : &storage, errand.next(),
                    &head.length);
  accessor.caller_ = head.caller;
  return accessor;
}

void *Accessor::argument_for(std::byte *copy, Descriptor &storage) const {
  if (!section_)
    return copy;
  storage = Descriptor::copy_of(*section_);
  storage.data = copy + offset_in(coarray.memory, section_->data);
  return &storage;
}

bool Accessor::get(std::byte *copy, Value &value) const {
  Descriptor storage;
  int must_free = false;
  function_at<Getter>(index_)(
      arguments_.data(), &caller_, value.array ? static_cast<void *>(value.array) : &value.scalar,
      &must_free, argument_for(copy, storage), &coarray, 0, &value.length, &length_);
  return must_free;
}

void Accessor::set(std::byte *copy, const Value &value) const {
  Descriptor storage;
  // The lengths that a function takes follow each other, with no gap for one that it lacks.
  function_at<Setter>(index_)(
      arguments_.data(), &caller_, argument_for(copy, storage),
      value.array ? static_cast<void *>(value.array) : value.scalar, &coarray, 0,
      coarray.shape.type == Type::character ? &length_ : &value.length, &value.length);
}

// This function takes an allocatable array by its descriptor, and any other array by its address.
// Version 15 takes a scalar by its address too. Later ones take the address of a pointer to it, and
// a descriptor begins with such a pointer.
bool Accessor::is_allocated() const {
  Descriptor shape = coarray.shape;
  const bool is_scalar = shape.rank == 0 && coarray.memory.size() <= shape.element_size;
  if (is_scalar && !coarray.is_of_intrinsic_type() && gfortran_version() == 0)
    throw Error("ALLOCATED needs the compiler's version; do not strip the section .comment");
  const bool takes_address = is_scalar ? gfortran_version() == 15 : shape.rank == 0;
  int result = false;
  function_at<Tester>(index_)(arguments_.data(), &caller_, &result,
                              takes_address ? static_cast<void *>(shape.data) : &shape, &coarray,
                              0);
  return result;
}

bool Accessor::may_hold_address() const {
  if (arguments_.size() < Descriptor::size_with(1))
    return false;
  for (Bytes rest = arguments_; const auto word = take<std::uintptr_t>(rest);)
    if (is_mapped_address(*word))
      return true;
  return false;
}

} // namespace weft::coarrays
