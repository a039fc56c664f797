// Part of <shmem.hpp>: messages.
#ifndef WEFT_CXX_MESSAGES_HPP
#define WEFT_CXX_MESSAGES_HPP

#include <weft/cxx/objects.hpp>

#include <optional>

namespace shmem {

inline constexpr int any_pe = SHMEMX_ANY_PE;

// A status gives a message's size in bytes.
template <class Range>
WEFT_OVERLOAD void send(const Range &source, int pe) {
  shmemx_send(std::data(source), detail::bytes_in(source), pe);
}

template <class Range>
WEFT_OVERLOAD void send(const team &on, const Range &source, int pe, int tag = 0) {
  shmemx_team_send(on.get(), std::data(source), detail::bytes_in(source), pe, tag);
}

template <class Range>
WEFT_OVERLOAD request request_send(Range &source, int pe) {
  return request(shmemx_request_send(std::data(source), detail::bytes_in(source), pe));
}

template <class Range>
WEFT_OVERLOAD request request_send(const team &on, Range &source, int pe, int tag = 0) {
  return request(
      shmemx_team_request_send(on.get(), std::data(source), detail::bytes_in(source), pe, tag));
}

template <class Range>
WEFT_OVERLOAD status recv(Range &&dest, int pe) {
  status message;
  shmemx_recv(std::data(dest), detail::bytes_in(dest), pe, &message);
  return message;
}

template <class Range>
WEFT_OVERLOAD status recv(const team &on, Range &&dest, int pe, int tag = 0) {
  status message;
  shmemx_team_recv(on.get(), std::data(dest), detail::bytes_in(dest), pe, tag, &message);
  return message;
}

template <class Range>
WEFT_OVERLOAD request request_recv(Range &dest, int pe) {
  return request(shmemx_request_recv(std::data(dest), detail::bytes_in(dest), pe));
}

template <class Range>
WEFT_OVERLOAD request request_recv(const team &on, Range &dest, int pe, int tag = 0) {
  return request(
      shmemx_team_request_recv(on.get(), std::data(dest), detail::bytes_in(dest), pe, tag));
}

WEFT_OVERLOAD std::optional<status> probe(int pe) {
  status message;
  return shmemx_probe(pe, &message) != 0 ? std::optional(message) : std::nullopt;
}

WEFT_OVERLOAD std::optional<status> probe(const team &on, int pe, int tag = 0) {
  status message;
  return shmemx_team_probe(on.get(), pe, tag, &message) != 0 ? std::optional(message)
                                                             : std::nullopt;
}

} // namespace shmem

#endif
