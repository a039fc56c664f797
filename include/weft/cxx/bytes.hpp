// Part of <shmem.hpp>: the buffers into which values are encoded, and from which they are decoded.
#ifndef WEFT_CXX_BYTES_HPP
#define WEFT_CXX_BYTES_HPP

#include <weft/cxx/objects.hpp>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace shmem::detail {

// A short value needs no allocation.
class writer {
public:
  writer() {} // NOLINT: `= default` would let writer() zero the short buffer.
  writer(const writer &) = delete;
  writer &operator=(const writer &) = delete;

  void write(const void *source, std::size_t size) {
    if (size > capacity_ - size_)
      grow(size);
    if (size > 0)
      std::memcpy(data_ + size_, source, size);
    size_ += size;
  }
  // Seven bits to a byte, lowest first. The top bit says that more follow.
  void write_length(std::uint64_t length) {
    for (bool has_more = true; has_more; length >>= 7) {
      has_more = length >= 128;
      const auto byte = static_cast<unsigned char>(length % 128 + (has_more ? 128 : 0));
      write(&byte, 1);
    }
  }
  void clear() { size_ = 0; }

  char *data() { return data_; }
  const char *data() const { return data_; }
  std::size_t size() const { return size_; }
  std::string_view bytes() const { return {data_, size_}; }

private:
  void grow(std::size_t more) {
    const std::size_t capacity = std::max(2 * capacity_, size_ + more);
    std::unique_ptr<char[]> larger(new char[capacity]);
    std::memcpy(larger.get(), data_, size_);
    long_ = std::move(larger);
    data_ = long_.get();
    capacity_ = capacity;
  }

  char short_[256];
  std::unique_ptr<char[]> long_;
  char *data_ = short_;
  std::size_t capacity_ = sizeof short_;
  std::size_t size_ = 0;
};

// It throws std::length_error rather than read past the end.
class reader {
public:
  explicit reader(std::string_view bytes) : rest_(bytes) {}

  const char *take(std::size_t count, std::size_t size = 1) {
    require(count <= rest_.size() / size, wrong_type);
    const char *taken = rest_.data();
    rest_.remove_prefix(count * size);
    return taken;
  }
  void read(void *dest, std::size_t size) {
    if (size > 0)
      std::memcpy(dest, take(size), size);
  }
  std::uint64_t read_length() {
    std::uint64_t length = 0;
    for (int shift = 0;; shift += 7) {
      require(shift < 64, wrong_type);
      const std::uint64_t byte = static_cast<unsigned char>(*take(1));
      length |= byte % 128 << shift;
      if (byte < 128)
        return length;
    }
  }

  std::size_t left() const { return rest_.size(); }
  void finish() const { require(rest_.empty(), wrong_type); }

private:
  static constexpr const char *wrong_type =
      "shmem: a value is being read as another type than it was sent as";

  std::string_view rest_;
};

} // namespace shmem::detail

#endif
