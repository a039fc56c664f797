// Counts the words of a file or a folder. It loads a checkpoint if there is one, adds the new
// counts, and saves the checkpoint.
//
//   oshc++ -std=c++17 -O2 word_count.cpp -o word_count
//   oshrun -np 4 ./word_count first.txt counts && oshrun -np 3 ./word_count second.txt counts
#include <shmem.hpp>

#include <algorithm>
#include <iostream>

// Takes the next word off the front of the text. The word is empty if there are no more.
static std::string_view take_word(std::string_view &text) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  const auto start = std::find_if_not(text.begin(), text.end(), is_space);
  const auto end = std::find_if(start, text.end(), is_space);
  const std::string_view word = text.substr(start - text.begin(), end - start);
  text.remove_prefix(end - text.begin());
  return word;
}

int main(int argc, char **argv) try {
  const shmem::runtime runtime;
  if (argc != 3)
    throw std::invalid_argument("usage: word_count TEXT CHECKPOINT");

  shmem::dist_counter<std::string> counts;
  counts.load_if_saved(argv[2]);
  shmem::for_each_line(argv[1], [&](std::string_view line) {
    for (auto word = take_word(line); !word.empty(); word = take_word(line))
      counts.add(word);
  });
  counts.save(argv[2]);

  const auto total = counts.total();
  const auto distinct = counts.size();
  const auto commonest = counts.top(5);
  if (shmem::my_pe() == 0) {
    std::cout << total << " words, of which " << distinct << " are distinct\n";
    for (const auto &[word, count] : commonest)
      std::cout << count << ' ' << word << '\n';
  }
} catch (const std::exception &error) {
  std::cerr << std::string("word_count: ") + error.what() + '\n';
  return 1;
}
