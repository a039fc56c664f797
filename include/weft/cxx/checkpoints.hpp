// Part of <shmem.hpp>: the file that a container is saved in. Every later release must open it.
//
//   header    the magic text, and then five words; see `header`
//   blocks    encoded elements, end to end, about 1 MiB in each block
//   index     the name of the element type, and a `block` for each, encoded as a pair
//
// Words have 64 bits, and are little-endian. The file does not show how many PEs wrote it.
#ifndef WEFT_CXX_CHECKPOINTS_HPP
#define WEFT_CXX_CHECKPOINTS_HPP

#include <weft/cxx/failures.hpp>
#include <weft/cxx/files.hpp>
#include <weft/cxx/type_names.hpp>

namespace shmem {

class checkpoint_error : public std::runtime_error {
public:
  enum cause_type { foreign, truncated, corrupt, newer_version, other_type };

  checkpoint_error(cause_type cause, const std::string &text)
      : std::runtime_error(text), cause_(cause) {}
  cause_type cause() const { return cause_; }

private:
  cause_type cause_;
};

namespace detail {

// Where a PE's even share of so many things begins.
inline std::uint64_t start_of_share(std::uint64_t total, std::uint64_t pe, std::uint64_t pes) {
  return total / pes * pe + std::min(pe, total % pes);
}

namespace checkpoint {

inline constexpr std::string_view magic = "WEFTDATA";
inline constexpr std::uint64_t version = 1;
inline constexpr std::size_t block_size = std::size_t{1} << 20;

// Each step is one-to-one, so a change within any one word always changes the result.
inline std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t sum = bytes.size() + 1;
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    sum ^= sum >> 32;
  }
  return sum;
}

// Later versions keep this layout, so that a damaged number is not taken for a newer version.
struct header {
  std::uint64_t expected_checksum() const {
    return checkpoint::checksum({reinterpret_cast<const char *>(&version), 4 * sizeof version});
  }

  std::array<char, 8> magic;
  std::uint64_t version;
  std::uint64_t file_size;
  std::uint64_t index_offset;
  std::uint64_t index_checksum;
  std::uint64_t checksum; // Of the four words before it.
};

struct block {
  std::uint64_t first; // How many elements come before its own, in the order of the PEs.
  std::uint64_t count;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t checksum;
};

using index = std::pair<std::string, std::vector<block>>;

// In each round, every PE writes its next block. Returns this PE's blocks, and moves `end` on.
template <class Range>
std::vector<block> write_blocks(const file &saved, const Range &own, std::uint64_t &end,
                                first_failure &failure) {
  const team world = team::world();
  std::array<std::uint64_t, 1> first{0};
  sum_exscan(world, first, std::array<std::uint64_t, 1>{own.size()});
  std::vector<block> blocks;
  writer out;
  for (auto next = own.begin();; out.clear()) {
    std::uint64_t count = 0;
    failure.attempt([&] {
      for (; next != own.end() && out.size() < block_size; ++next, ++count)
        detail::encode(out, *next);
    });
    if (shmem::reduce<op::max>(world, count) == 0)
      return blocks;
    const std::vector<std::size_t> sizes = gather_encoded(world, out.size());
    const std::uint64_t offset = std::accumulate(sizes.begin(), sizes.begin() + my_pe(), end);
    end = std::accumulate(sizes.begin(), sizes.end(), end);
    saved.write(offset, out.bytes());
    if (count > 0)
      blocks.push_back({first[0], count, offset, out.size(), checksum(out.bytes())});
    first[0] += count;
  }
}

inline void write_index(const file &saved, const index &contents, std::uint64_t offset) {
  writer out;
  encode(out, contents);
  header head{{}, version, offset + out.size(), offset, checksum(out.bytes()), 0};
  magic.copy(head.magic.data(), magic.size());
  head.checksum = head.expected_checksum();
  saved.write(offset, out.bytes());
  saved.write(0, std::array{head});
}

// Collective over the job. `own` is this PE's elements, whose type is T.
template <class T, class Range>
void save(const std::string &path, const Range &own) {
  file saved(team::world(), path, file::replace);
  first_failure failure;
  std::uint64_t end = sizeof(header);
  const std::vector<block> own_blocks = write_blocks(saved, own, end, failure);
  failure.throw_everywhere();

  index contents{type_name<T>(), {}};
  for (const std::vector<block> &blocks : gather_values(team::world(), own_blocks, 0))
    contents.second.insert(contents.second.end(), blocks.begin(), blocks.end());
  if (my_pe() == 0)
    write_index(saved, contents, end);
  saved.close();
}

// Everything here is collective over the job, and throws on every PE or on none.
class opened {
public:
  explicit opened(std::string path)
      : path_(std::move(path)), file_(team::world(), path_, file::read_only) {}

  // This PE's even share of the elements, in their order.
  template <class T>
  std::vector<T> read_share() {
    const auto [type, blocks] = read_index(read_header());
    if (type != type_name<T>())
      refuse(checkpoint_error::other_type,
             "holds elements of type " + type + ", and not of " + type_name<T>());
    const std::uint64_t total = blocks.empty() ? 0 : blocks.back().first + blocks.back().count;
    const std::uint64_t begin = start_of_share(total, my_pe(), n_pes());
    const std::uint64_t end = start_of_share(total, my_pe() + 1, n_pes());

    std::vector<T> share;
    damage found = none;
    first_failure failure;
    failure.attempt([&, &blocks = blocks] {
      share.reserve(end - begin);
      for (const block &each : blocks)
        if (found == none && begin < end && each.first < end && begin < each.first + each.count)
          found = read_block(each, begin, end, share);
    });
    failure.throw_everywhere();
    if (const int worst = shmem::reduce<op::max>(team::world(), int{found});
        worst == wrong_checksum)
      refuse(checkpoint_error::corrupt, "is corrupt: its data does not match its checksum");
    else if (worst == wrong_layout)
      refuse(checkpoint_error::other_type, "was saved with another definition of " + type);
    return share;
  }

private:
  enum damage { none, wrong_layout, wrong_checksum };

  [[noreturn]] void refuse(checkpoint_error::cause_type cause, const std::string &text) {
    file_.close();
    throw checkpoint_error(cause, path_ + " " + text);
  }

  std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    bytes.resize(file_.read(offset, bytes));
    return bytes;
  }
  std::string read_for_all(std::uint64_t offset, std::size_t size) const {
    std::string bytes;
    first_failure failure;
    if (my_pe() == 0)
      failure.attempt([&] { bytes = read(offset, size); });
    failure.throw_everywhere();
    broadcast_encoded(team::world(), bytes, 0);
    return bytes;
  }

  header read_header() {
    const std::string bytes = read_for_all(0, sizeof(header));
    header head{};
    std::memcpy(&head, bytes.data(), bytes.size());
    const bool has_magic = bytes.compare(0, magic.size(), magic.substr(0, bytes.size())) == 0;
    const bool is_sound = head.checksum == head.expected_checksum();
    const std::string size = std::to_string(file_.size());

    if (!has_magic && !is_sound)
      refuse(checkpoint_error::foreign, "is not a checkpoint of Weft's");
    if (bytes.size() < sizeof head)
      refuse(checkpoint_error::truncated, "is truncated: it has only " + size + " bytes");
    if (!has_magic || !is_sound)
      refuse(checkpoint_error::corrupt, "is corrupt: its header does not match its checksum");
    if (head.version > version)
      refuse(checkpoint_error::newer_version, "has version " + std::to_string(head.version) +
                                                  " of the format, and needs a newer Weft");
    if (const bool is_short = file_.size() < head.file_size; file_.size() != head.file_size)
      refuse(is_short ? checkpoint_error::truncated : checkpoint_error::corrupt,
             (is_short ? "is truncated: it has " : "is corrupt: it has ") + size +
                 " bytes, but was saved with " + std::to_string(head.file_size));
    return head;
  }

  index read_index(const header &head) {
    const std::string bytes = read_for_all(head.index_offset, head.file_size - head.index_offset);
    if (checksum(bytes) != head.index_checksum)
      refuse(checkpoint_error::corrupt, "is corrupt: its index does not match its checksum");
    return decode_whole<index>(bytes);
  }

  // Adds those of its elements whose numbers are from `begin` up to `end`.
  template <class T>
  damage read_block(const block &wanted, std::uint64_t begin, std::uint64_t end,
                    std::vector<T> &share) const {
    const std::string bytes = read(wanted.offset, wanted.size);
    if (checksum(bytes) != wanted.checksum)
      return wrong_checksum;
    try {
      reader in(bytes);
      for (std::uint64_t number = wanted.first; number < wanted.first + wanted.count; ++number)
        if (T element = decode<T>(in); begin <= number && number < end)
          share.push_back(std::move(element));
      return in.left() == 0 ? none : wrong_layout;
    } catch (const std::length_error &) {
      return wrong_layout;
    }
  }

  std::string path_;
  file file_;
};

} // namespace checkpoint
} // namespace detail
} // namespace shmem

#endif
