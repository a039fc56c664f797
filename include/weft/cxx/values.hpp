// Part of <shmem.hpp>: messages and collectives that carry whole values, of any type and size.
#ifndef WEFT_CXX_VALUES_HPP
#define WEFT_CXX_VALUES_HPP

#include <weft/cxx/collectives.hpp>
#include <weft/cxx/encoding.hpp>
#include <weft/cxx/messages.hpp>

#include <cerrno>
#include <cstdio>

namespace shmem {

namespace detail {

// A receiver must know a message's size. So a value's first message is short, and begins with the
// size of the whole. A second one has whatever did not fit.
inline constexpr std::size_t first_message_size = SHMEMX_EAGER_SIZE;

template <class T>
void send_encoded(const team &on, const T &value, int pe, int tag) {
  writer out;
  encode(out, std::uint64_t{0});
  detail::encode(out, value);
  const std::uint64_t size = out.size();
  std::memcpy(out.data(), &size, sizeof size);
  send(on, out.bytes().substr(0, first_message_size), pe, tag);
  if (size > first_message_size)
    send(on, out.bytes().substr(first_message_size), pe, tag);
}

template <class T>
T recv_encoded(const team &on, int pe, int tag, int *sender = nullptr) {
  std::string bytes(first_message_size, '\0');
  const status first = recv(on, bytes, pe, tag);
  std::uint64_t size = 0;
  std::memcpy(&size, bytes.data(), sizeof size);
  require(size >= sizeof size && first.size == std::min<std::uint64_t>(size, bytes.size()),
          "shmem::recv_value: the message did not come from send_value");
  bytes.resize(size);
  if (size > first.size)
    shmemx_team_recv(on.get(), &bytes[first.size], size - first.size, first.pe, tag, nullptr);
  if (sender)
    *sender = first.pe;
  return decode_whole<T>(std::string_view(bytes).substr(sizeof size));
}

template <class T>
void broadcast_encoded(const team &over, T &value, int root) {
  writer out;
  if (over.my_pe() == root)
    detail::encode(out, value);
  std::array size{out.size()};
  broadcast(over, size, root);
  if (over.my_pe() == root)
    return broadcast(over, out, root);
  std::string bytes(size[0], '\0');
  broadcast(over, bytes, root);
  value = decode_whole<T>(bytes);
}

template <class T>
std::vector<T> decode_each(std::string_view bytes, int count) {
  reader in(bytes);
  std::vector<T> values;
  values.reserve(count);
  while (count-- > 0)
    values.push_back(decode<T>(in));
  in.finish();
  return values;
}

template <class T>
std::vector<T> gather_encoded(const team &over, const T &value) {
  writer out;
  detail::encode(out, value);
  const std::size_t pes = over.n_pes();
  std::string all(is_plain<T> ? pes * out.size() : shmem::reduce<op::sum>(over, out.size()), '\0');
  if constexpr (is_plain<T>)
    fcollect(over, all, out.bytes());
  else
    collect(over, all.data(), out.bytes());
  return decode_each<T>(all, over.n_pes());
}

// `encode_for` is given a writer and each PE in turn.
template <class Encode>
received<char> exchange_encoded(const team &over, Encode encode_for) {
  writer out;
  std::vector<std::size_t> starts{0};
  for (int pe = 0; pe < over.n_pes(); ++pe) {
    encode_for(out, pe);
    starts.push_back(out.size());
  }
  std::vector<std::string_view> parts(over.n_pes());
  for (std::size_t pe = 0; pe < parts.size(); ++pe)
    parts[pe] = out.bytes().substr(starts[pe], starts[pe + 1] - starts[pe]);
  return shmem::exchange(over, parts);
}

// Its messages cannot be taken for the program's.
inline team twin_of(const team &original) { return original.split_strided(0, 1, original.n_pes()); }

} // namespace detail

template <class T>
WEFT_OVERLOAD void send_value(const team &on, const T &value, int pe, int tag = 0) {
  const detail::user_call call;
  detail::send_encoded(on, value, pe, tag);
}
template <class T>
WEFT_OVERLOAD void send_value(const T &value, int pe) {
  shmem::send_value(team::world(), value, pe);
}

// `sender` is for a receive from any_pe.
template <class T>
WEFT_OVERLOAD T recv_value(const team &on, int pe, int tag = 0, int *sender = nullptr) {
  const detail::user_call call;
  return detail::recv_encoded<T>(on, pe, tag, sender);
}
template <class T>
WEFT_OVERLOAD T recv_value(int pe, int *sender = nullptr) {
  return recv_value<T>(team::world(), pe, 0, sender);
}

template <class T>
WEFT_OVERLOAD void broadcast_value(const team &over, T &value, int root) {
  const detail::user_call call;
  detail::broadcast_encoded(over, value, root);
}

// Each PE's value, in the team's order.
template <class T>
WEFT_OVERLOAD std::vector<T> gather_values(const team &over, const T &value) {
  const detail::user_call call;
  return detail::gather_encoded(over, value);
}

// The same on the root, and nothing on the other PEs.
template <class T>
WEFT_OVERLOAD std::vector<T> gather_values(const team &over, const T &value, int root) {
  const detail::user_call call;
  if (root < 0 || root >= over.n_pes())
    throw std::out_of_range("shmem::gather_values: the root is not in the team");
  const auto all = detail::exchange_encoded(over, [&](detail::writer &out, int pe) {
    if (pe == root)
      detail::encode(out, value);
  });
  return detail::decode_each<T>({all.data(), all.size()}, over.my_pe() == root ? over.n_pes() : 0);
}

// `outgoing` has a value for each PE. The result has a value from each PE.
template <class T>
WEFT_OVERLOAD std::vector<T> exchange_values(const team &over, const std::vector<T> &outgoing) {
  const detail::user_call call;
  detail::require(outgoing.size() == static_cast<std::size_t>(over.n_pes()),
                  "shmem::exchange_values: there must be a value for each PE");
  const auto all = detail::exchange_encoded(
      over, [&](detail::writer &out, int pe) { detail::encode<T>(out, outgoing[pe]); });
  return detail::decode_each<T>({all.data(), all.size()}, over.n_pes());
}

// The team's first PE writes each PE's text to its standard output. It holds one at a time.
WEFT_OVERLOAD void print_in_order(const team &over, const std::string &text) {
  const detail::user_call call;
  const team twin = detail::twin_of(over);
  if (twin.my_pe() != 0)
    return detail::send_encoded(twin, text, 0, 0);
  bool has_failed = false;
  for (int pe = 0; pe < twin.n_pes(); ++pe) {
    const std::string part = pe == 0 ? text : detail::recv_encoded<std::string>(twin, pe, 0);
    has_failed |= std::fwrite(part.data(), 1, part.size(), stdout) != part.size();
  }
  if (std::fflush(stdout) != 0 || has_failed)
    throw std::system_error(errno, std::generic_category(), "shmem::print_in_order");
}

} // namespace shmem

#endif
