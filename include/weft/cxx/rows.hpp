// Part of <shmem.hpp>: one PE's elements of a container.
//
// Any remote call may run handlers, and those may change the container that the program is
// iterating over. So unlike the standard containers, these keep their rows in place, and their
// iterators valid, for as long as anyone iterates.
#ifndef WEFT_CXX_ROWS_HPP
#define WEFT_CXX_ROWS_HPP

#include <weft/cxx/futures.hpp>

#include <algorithm>
#include <set>
#include <vector>

namespace shmem::detail {

// Like a std::deque, but its blocks are large. The list of blocks then stays in the cache.
template <class Row>
class row_list {
public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Row &operator[](std::size_t index) { return blocks_[index / block][index % block].row; }
  const Row &operator[](std::size_t index) const {
    return blocks_[index / block][index % block].row;
  }
  Row &back() { return (*this)[size_ - 1]; }

  template <class... Arguments>
  Row &emplace_back(Arguments &&...arguments) {
    if (size_ == blocks_.size() * block)
      blocks_.emplace_back().reserve(block);
    blocks_[size_ / block].emplace_back(std::in_place, std::forward<Arguments>(arguments)...);
    return (*this)[size_++];
  }
  // One empty block is kept, or a size that hovers at a block's end would keep allocating.
  void pop_back() {
    blocks_[--size_ / block].pop_back();
    blocks_.resize(std::min(blocks_.size(), size_ / block + 2));
  }
  void clear() { *this = {}; }

private:
  // It keeps a bool from the special form of std::vector.
  struct cell {
    template <class... Arguments>
    explicit cell(std::in_place_t, Arguments &&...arguments)
        : row(std::forward<Arguments>(arguments)...) {}
    Row row;
  };

  static constexpr std::size_t block = sizeof(Row) <= 256 ? 1024 : 16;

  std::vector<std::vector<cell>> blocks_;
  std::size_t size_ = 0;
};

template <class Rows>
class local_part;

template <class Row>
struct rows {
  template <class Self>
  static local_part<Self> part(Self &store) {
    return local_part<Self>(store);
  }

  std::size_t size() const { return all.size() - erased.size(); }
  void require_no_iteration() const {
    if (iterations > 0)
      throw std::logic_error("shmem: a container cannot be cleared, loaded or sorted while a "
                             "result of its local() exists");
  }

  row_list<Row> all;
  std::set<std::size_t> erased; // While someone iterated.
  mutable int iterations = 0;
};

// The program sees only the keys of a set.
template <class Row>
Row &shown(Row &row) {
  return row;
}
template <class Key>
const Key &shown(std::pair<const Key, nothing> &row) {
  return row.first;
}
template <class Key>
const Key &shown(const std::pair<const Key, nothing> &row) {
  return row.first;
}

// A range of the rows that were there when it was made, less any that have been erased since.
template <class Rows>
class local_part {
public:
  class iterator {
  public:
    using iterator_category = std::forward_iterator_tag;
    using reference = decltype(detail::shown(std::declval<Rows &>().all[0]));
    using pointer = std::remove_reference_t<reference> *;
    using value_type = std::remove_cv_t<std::remove_reference_t<reference>>;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    iterator(Rows *rows, std::size_t index, std::size_t end) : rows_(rows), at_(index), end_(end) {
      while (at_ < end_ && !rows_->erased.empty() && rows_->erased.count(at_) > 0)
        ++at_;
    }

    reference operator*() const { return detail::shown(rows_->all[at_]); }
    pointer operator->() const { return std::addressof(**this); }
    iterator &operator++() { return *this = iterator(rows_, at_ + 1, end_); }
    iterator operator++(int) { return std::exchange(*this, iterator(rows_, at_ + 1, end_)); }
    bool operator==(const iterator &other) const { return at_ == other.at_; }
    bool operator!=(const iterator &other) const { return at_ != other.at_; }

  private:
    Rows *rows_ = nullptr;
    std::size_t at_ = 0;
    std::size_t end_ = 0;
  };

  explicit local_part(Rows &rows) : rows_(rows), end_(rows.all.size()), size_(rows.size()) {
    ++rows_.iterations;
  }
  local_part(const local_part &) = delete;
  local_part &operator=(const local_part &) = delete;
  ~local_part() { --rows_.iterations; }

  iterator begin() const { return {&rows_, 0, end_}; }
  iterator end() const { return {&rows_, end_, end_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

private:
  Rows &rows_;
  std::size_t end_;
  std::size_t size_;
};

} // namespace shmem::detail

#endif
