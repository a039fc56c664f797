// Part of <shmem.hpp>: archives for the cereal library, which encodes maps, sets and the program's
// own classes. cereal's binary archives go through a stream, which costs more than a call does.
#ifndef WEFT_CXX_CEREAL_HPP
#define WEFT_CXX_CEREAL_HPP

// A program that has no use for cereal must not get its warnings.
#pragma GCC system_header

#include <weft/cxx/bytes.hpp>

#if __has_include(<cereal/cereal.hpp>) && defined(__cpp_rtti)

#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

// The functions have the names that cereal looks for.
namespace shmem::detail::archives {

struct saver : cereal::OutputArchive<saver, cereal::AllowEmptyClassElision> {
  explicit saver(writer &out) : OutputArchive(this), out(out) {}
  writer &out;
};

struct loader : cereal::InputArchive<loader, cereal::AllowEmptyClassElision> {
  explicit loader(reader &in) : InputArchive(this), in(in) {}
  reader &in;
};

} // namespace shmem::detail::archives

CEREAL_SETUP_ARCHIVE_TRAITS(shmem::detail::archives::loader, shmem::detail::archives::saver)

namespace shmem::detail::archives {

template <class Archive, class T>
std::enable_if_t<is_one_of<Archive, saver, loader>> serialize(Archive &archive,
                                                              cereal::NameValuePair<T> &named) {
  archive(named.value);
}
template <class Archive, class T>
std::enable_if_t<is_one_of<Archive, saver, loader>> serialize(Archive &archive,
                                                              cereal::SizeTag<T> &tag) {
  archive(tag.size);
}

template <class T>
void save(saver &archive, const cereal::BinaryData<T> &block) {
  archive.out.write(block.data, block.size);
}
template <class T>
void load(loader &archive, cereal::BinaryData<T> &block) {
  archive.in.read(block.data, block.size);
}

template <class T>
struct describes_itself
    : std::disjunction<cereal::traits::has_member_serialize<T, saver>,
                       cereal::traits::has_member_versioned_serialize<T, saver>,
                       cereal::traits::has_non_member_serialize<T, saver>,
                       cereal::traits::has_non_member_versioned_serialize<T, saver>,
                       cereal::traits::has_member_save<T, saver>,
                       cereal::traits::has_member_versioned_save<T, saver>,
                       cereal::traits::has_member_save_minimal<T, saver>> {};

// A plain structure needs no serialize function here either.
template <class T>
constexpr bool is_copied_as_bytes =
    std::is_arithmetic_v<T> || std::conjunction_v<std::is_class<T>, std::is_trivially_copyable<T>,
                                                  std::negation<describes_itself<T>>>;

template <class Archive, class T>
std::enable_if_t<std::is_same_v<Archive, saver> && is_copied_as_bytes<T>> save(Archive &archive,
                                                                               const T &value) {
  archive.out.write(&value, size_of<T>);
}
template <class Archive, class T>
std::enable_if_t<std::is_same_v<Archive, loader> && is_copied_as_bytes<T>> load(Archive &archive,
                                                                                T &value) {
  archive.in.read(&value, size_of<T>);
}

template <class T>
constexpr bool is_installed = true;
template <class T>
constexpr bool knows = cereal::traits::is_output_serializable<T, saver>::value;

template <class T>
void save_with_cereal(writer &out, const T &value) {
  saver archive(out);
  archive(value);
}
template <class T>
void load_with_cereal(reader &in, T &value) {
  loader archive(in);
  archive(value);
}

} // namespace shmem::detail::archives

#else

namespace shmem::detail::archives {

// It is a template so that an assertion of it fails only for a type that needs cereal.
template <class T>
constexpr bool is_installed = false;
template <class T>
constexpr bool knows = false;

template <class T>
void save_with_cereal(writer &out, const T &value);
template <class T>
void load_with_cereal(reader &in, T &value);

} // namespace shmem::detail::archives

#endif
#endif
