// Counts the k-mers of a FASTA file. A k-mer is a run of K bases within one sequence of DNA or RNA.
// The program loads a checkpoint if there is one, adds the new counts, and saves the checkpoint.
//
//   oshc++ -std=c++17 -O2 kmers.cpp -o kmers
//   oshrun -np 4 ./kmers 21 first.fa counts && oshrun -np 3 ./kmers 21 second.fa counts
#include <shmem.hpp>

#include <cctype>
#include <iostream>

using Counts = shmem::dist_counter<std::string>;

// Marks an uncertain base, or the start of a new sequence. K-mers that contain it are skipped.
constexpr char gap = 'N';

static char base_of(char letter) {
  const auto capital = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (std::string_view("ACGTU").find(capital) != std::string_view::npos)
    return capital == 'U' ? 'T' : capital;
  if (std::string_view("NRYSWKMBDHVX-.*").find(capital) != std::string_view::npos)
    return gap;
  throw std::invalid_argument(std::string("this is not FASTA: a sequence has '") + letter + "'");
}

static std::string bases_of(std::string_view line) {
  if (line.empty() || line.front() == ';')
    return "";
  if (line.front() == '>')
    return {gap};
  if (line.front() == '@')
    throw std::invalid_argument("this is FASTQ or SAM; convert it to FASTA first");
  std::string bases;
  for (const char letter : line)
    if (letter != ' ' && letter != '\t')
      bases += base_of(letter);
  return bases;
}

static void count_kmers_in(std::string_view bases, std::size_t k, Counts &counts) {
  for (std::size_t start = 0; start + k <= bases.size(); ++start) {
    const std::string_view kmer = bases.substr(start, k);
    if (kmer.find(gap) == std::string_view::npos)
      counts.add(kmer);
  }
}

// A k-mer may run on from one line to the next, and so from one PE's lines to another's.
static void count_file(const std::string &path, std::size_t k, Counts &counts) {
  const std::size_t overlap = k - 1;
  const auto end_of_both = [&](const std::string &earlier, const std::string &later) {
    const std::string both = earlier + later;
    return both.substr(both.size() - std::min(both.size(), overlap));
  };

  std::string first_bases;
  std::string last_bases;
  shmem::for_each_line(path, [&](std::string_view line) {
    const std::string bases = bases_of(line);
    count_kmers_in(last_bases + bases, k, counts);
    first_bases += bases.substr(0, overlap - first_bases.size());
    last_bases = end_of_both(last_bases, bases);
  });

  const std::string on_lower_pes = shmem::exscan(shmem::team::world(), last_bases, end_of_both);
  count_kmers_in(on_lower_pes + first_bases, k, counts);
}

int main(int argc, char **argv) try {
  const shmem::runtime runtime;
  const long length = argc == 4 ? std::atol(argv[1]) : 0;
  if (length < 1)
    throw std::invalid_argument("usage: kmers K FASTA CHECKPOINT, with K from 1 up");
  const auto k = static_cast<std::size_t>(length);

  Counts counts;
  counts.load_if_saved(argv[3]);
  for (const auto &[kmer, count] : counts.top(1))
    if (kmer.size() != k)
      throw std::invalid_argument(std::string(argv[3]) + " is a checkpoint of another K");
  count_file(argv[2], k, counts);
  counts.save(argv[3]);

  const auto total = counts.total();
  const auto distinct = counts.size();
  if (shmem::my_pe() == 0)
    std::cout << total << " k-mers, of which " << distinct << " are distinct\n";
} catch (const std::exception &error) {
  std::cerr << std::string("kmers: ") + error.what() + '\n';
  return 1;
}
