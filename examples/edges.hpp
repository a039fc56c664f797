// For the graph examples: an edge list, with the numbers of two vertices on each line. Blank lines
// are skipped, and so are comments, which begin with # or %.
#pragma once

#include <shmem.hpp>

#include <charconv>

using Vertex = std::uint64_t;

inline bool is_separator(char letter) { return letter == ' ' || letter == '\t' || letter == ','; }

inline void skip_separators(std::string_view &text) {
  while (!text.empty() && is_separator(text.front()))
    text.remove_prefix(1);
}

inline Vertex take_vertex(std::string_view &text) {
  skip_separators(text);
  Vertex vertex = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), vertex);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || !(text.empty() || is_separator(text.front())))
    throw std::invalid_argument("an edge must be the numbers of two vertices");
  return vertex;
}

// Each edge is given to one PE's `visit`.
template <class Visit>
void for_each_edge(const std::string &path, Visit visit) {
  shmem::for_each_line(path, [&](std::string_view line) {
    skip_separators(line);
    if (line.empty() || line.front() == '#' || line.front() == '%')
      return;
    const Vertex from = take_vertex(line);
    const Vertex to = take_vertex(line);
    visit(from, to);
  });
}
