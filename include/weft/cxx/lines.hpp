// Part of <shmem.hpp>: reading text in parallel.
//
// The files are taken as one run of bytes, of which each reading PE has an even share. A line
// belongs to the PE in whose share it begins.
#ifndef WEFT_CXX_LINES_HPP
#define WEFT_CXX_LINES_HPP

#include <weft/cxx/checkpoints.hpp>

#include <filesystem>

namespace shmem {

namespace detail {

// Its path, size and time of last change.
using text_file = std::tuple<std::string, std::uint64_t, std::int64_t>;

inline text_file look_at(const std::filesystem::path &path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    throw error ? std::system_error(error, path.string())
                : std::system_error(std::make_error_code(std::errc::invalid_argument),
                                    path.string() + " is neither a file nor a folder");
  return {path.string(), std::filesystem::file_size(path),
          std::filesystem::last_write_time(path).time_since_epoch().count()};
}

// In the order of their paths. Names that begin with a dot are left out.
inline std::vector<text_file> list_files(const std::filesystem::path &path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
    return {look_at(path)};
  std::vector<text_file> files;
  const auto follows_links = std::filesystem::directory_options::follow_directory_symlink;
  for (std::filesystem::recursive_directory_iterator next(path, follows_links), end; next != end;
       ++next)
    if (next->path().filename().native().front() == '.')
      next.disable_recursion_pending();
    else if (!next->is_directory())
      files.push_back(look_at(next->path()));
  std::sort(files.begin(), files.end());
  return files;
}

// A host may lack the files, or have others under their names. One file is taken as the sample,
// since every PE's asking about every file would swamp a file server.
inline bool are_visible(const std::vector<text_file> &files) try {
  const auto largest = std::max_element(files.begin(), files.end(), [](auto &left, auto &right) {
    return std::get<1>(left) < std::get<1>(right);
  });
  return largest == files.end() || look_at(std::get<0>(*largest)) == *largest;
} catch (const std::system_error &) {
  return false;
}

// The lines that begin in a range of one file.
class line_reader {
public:
  line_reader(std::string path, std::uint64_t size, std::uint64_t begin, std::uint64_t end)
      : path_(std::move(path)), size_(size), end_(end), file_(std::fopen(path_.c_str(), "rbe")) {
    if (!file_)
      throw std::system_error(errno, std::generic_category(), path_);
    std::setbuf(file_.get(), nullptr);
    const std::uint64_t text = find_start_of_text();
    if (begin <= text) {
      seek(text);
      return;
    }
    // Only the byte before the range tells whether a line begins with the range.
    seek(begin - 1);
    while (offset_ < end_ && unread_.find('\n') == unread_.npos) {
      consume(unread_.size());
      read_more();
    }
    consume(std::min(unread_.find('\n'), unread_.size() - 1) + 1);
  }

  // Without its ending. It is valid until the next call.
  std::optional<std::string_view> next() {
    if (offset_ >= end_)
      return std::nullopt;
    std::size_t length = unread_.find('\n');
    while (length == unread_.npos) {
      const std::size_t searched = unread_.size();
      length = read_more() ? unread_.find('\n', searched) : searched;
    }
    std::string_view line = unread_.substr(0, length);
    last_line_ = offset_;
    consume(std::min(length + 1, unread_.size()));
    if (!line.empty() && line.back() == '\r')
      line.remove_suffix(1);
    return line;
  }

  // As in "edges.txt:12: ". It must count from the file's start, so it is only for an error.
  std::string place_of_last_line() {
    std::uint64_t number = 1;
    for (seek(0); offset_ < last_line_ && read_more(); consume(unread_.size())) {
      const std::string_view before = unread_.substr(0, last_line_ - offset_);
      number += std::count(before.begin(), before.end(), '\n');
    }
    return path_ + ":" + std::to_string(number) + ": ";
  }

private:
  static constexpr std::size_t read_size = std::size_t{128} << 10;
  static void close(std::FILE *file) { std::fclose(file); }

  // The text follows any byte-order mark.
  std::uint64_t find_start_of_text() {
    using namespace std::string_view_literals;
    constexpr std::pair<std::string_view, const char *> refused[] = {
        {"\x1f\x8b", "compressed with gzip"},
        {"BZh91AY&SY", "compressed with bzip2"},
        {"\3757zXZ\0"sv, "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
        {"PK\3\4", "compressed with zip"},
        {"\xff\xfe", "UTF-16"},
        {"\xfe\xff", "UTF-16"}};
    std::string start(16, '\0');
    start.resize(std::fread(start.data(), 1, start.size(), file_.get()));
    for (const auto &[mark, format] : refused)
      if (start.rfind(mark, 0) == 0)
        throw std::invalid_argument(path_ + " is " + format + "; convert it to plain text first");
    return start.rfind("\xef\xbb\xbf", 0) == 0 ? 3 : 0;
  }

  void seek(std::uint64_t offset) {
    if (fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) != 0)
      throw std::system_error(errno, std::generic_category(), path_);
    offset_ = offset;
    unread_ = {};
  }

  void consume(std::size_t size) {
    unread_.remove_prefix(size);
    offset_ += size;
  }

  // Returns false at the end of the file. Each read doubles a long line, which keeps moving it
  // cheap.
  bool read_more() {
    const std::size_t kept = unread_.size();
    const std::size_t wanted =
        std::min<std::uint64_t>(std::max(read_size, kept), size_ - offset_ - kept);
    if (kept > 0)
      std::memmove(buffer_.data(), unread_.data(), kept);
    buffer_.resize(std::max(buffer_.size(), kept + wanted));
    if (std::fread(&buffer_[kept], 1, wanted, file_.get()) != wanted)
      throw std::ferror(file_.get()) != 0
          ? std::system_error(errno, std::generic_category(), path_)
          : std::system_error(std::make_error_code(std::errc::io_error),
                              path_ + " has become shorter while it was being read");
    unread_ = {buffer_.data(), kept + wanted};
    return wanted > 0;
  }

  std::string path_;
  std::uint64_t size_;
  std::uint64_t end_;
  owner<std::FILE *, close> file_;
  std::string buffer_;
  std::string_view unread_;
  std::uint64_t offset_ = 0; // Of the unread bytes in the file.
  std::uint64_t last_line_ = 0;
};

struct text_share {
  std::vector<text_file> files;
  std::uint64_t begin = 0; // These count through all the files.
  std::uint64_t end = 0;
};

// Collective over the job. PE 0 decides which files there are.
inline text_share share_out(const std::string &path) {
  const team world = team::world();
  text_share share;
  first_failure failure;
  if (my_pe() == 0)
    failure.attempt([&] { share.files = list_files(path); });
  failure.throw_everywhere();
  broadcast_encoded(world, share.files, 0);

  const bool reads = my_pe() == 0 || are_visible(share.files);
  const std::vector<bool> readers = gather_encoded(world, reads);
  const std::uint64_t rank = std::count(readers.begin(), readers.begin() + my_pe(), true);
  const std::uint64_t count = std::count(readers.begin(), readers.end(), true);
  std::uint64_t total = 0;
  for (const text_file &each : share.files)
    total += std::get<1>(each);
  share.begin = start_of_share(total, rank, count);
  share.end = reads ? start_of_share(total, rank + 1, count) : share.begin;
  return share;
}

template <class Visit>
void visit_lines(line_reader lines, Visit &visit) {
  while (const std::optional<std::string_view> line = lines.next()) {
    try {
      if constexpr (std::is_invocable_v<Visit &, std::string_view>)
        visit(*line);
      else
        visit(std::string(*line));
    } catch (...) {
      failure thrown = failure::current();
      thrown.text.insert(0, lines.place_of_last_line());
      std::rethrow_exception(thrown.exception());
    }
  }
}

template <class Visit>
void visit_share(const text_share &share, Visit &visit) {
  std::uint64_t start = 0;
  for (const auto &[path, size, time] : share.files) {
    const std::uint64_t begin = std::max(share.begin, start),
                        end = std::min(share.end, start + size);
    if (begin < end)
      visit_lines(line_reader(path, size, begin - start, end - start), visit);
    start += size;
  }
}

} // namespace detail

// Collective over the job, with a call_barrier() before and after. Gives each line of a file, or of
// the files in a folder, to one PE's `visit`. Lower PEs get earlier lines. If `visit` throws on any
// PE, this throws on all, with the file and the line in front of the text.
template <class Visit>
WEFT_OVERLOAD void for_each_line(const std::string &path, Visit visit) {
  constexpr bool takes_line = std::disjunction_v<std::is_invocable<Visit &, std::string_view>,
                                                 std::is_invocable<Visit &, std::string>>;
  static_assert(takes_line, "for_each_line needs a function of a std::string_view");
  detail::text_share share;
  {
    const detail::user_call call;
    shmemx_call_barrier();
    share = detail::share_out(path);
  }
  detail::first_failure failure;
  if constexpr (takes_line)
    failure.attempt([&] { detail::visit_share(share, visit); });
  const detail::user_call call;
  shmemx_call_barrier();
  failure.throw_everywhere();
}

} // namespace shmem

#endif
