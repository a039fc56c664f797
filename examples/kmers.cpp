// Counts the k-mers of a FASTA file, on top of those in a checkpoint, and writes that anew.
//
//   oshc++ -std=c++17 -O2 kmers.cpp -o kmers
//   oshrun -np 4 ./kmers 21 first.fa counts && oshrun -np 3 ./kmers 21 second.fa counts
//
// Each k-mer belongs to one PE, which counts it in an ordinary hash table. Only PE 0's host need
// see the files. A checkpoint is pairs of words: a k-mer behind a marker bit, and its count.
#include <shmem.hpp>

#include <array>
#include <cctype>
#include <filesystem>
#include <iostream>
#include <string_view>
#include <unordered_map>

using Entry = std::array<uint64_t, 2>;
static const shmem::team world = shmem::team::world();

// Visits the k-mers that begin in this PE's lines: those that begin in its share of the file.
template <class Visit>
static void for_each_kmer(const shmem::file &fasta, int k, Visit visit) {
  const uint64_t share = fasta.size() / world.n_pes() + 1, first = share * world.my_pe();
  uint64_t at = first > 0 ? first - 1 : 0, kmer = 0, marker = uint64_t{1} << 2 * k;
  bool skips = first > 0, begins_line = first == 0, is_past = false;
  int run = 0, more = k - 1; // A k-mer may end in the next PE's lines.
  std::vector<char> text(1 << 20);
  while (const size_t size = fasta.read(at, text))
    for (const char letter : std::string_view(text.data(), size)) {
      is_past |= begins_line && at >= first + share;
      if (begins_line && (skips = letter == '>' || letter == ';') && letter == '>')
        run = 0;
      begins_line = letter == '\n' || letter == '\r', at++;
      if (is_past && (run == 0 || more == 0))
        return;
      if (skips || std::isspace(static_cast<unsigned char>(letter)) != 0)
        continue;
      const size_t base = std::string_view("ACGTacgt").find(letter);
      run = base == std::string_view::npos ? 0 : std::min(run + 1, k), more -= is_past;
      kmer = (kmer << 2 | base % 4) % marker;
      if (run == k)
        visit(marker | kmer);
    }
}

int main(int argc, char **argv) try {
  const shmem::runtime runtime;
  const int k = argc == 4 ? std::atoi(argv[1]) : 0;
  if (k < 1 || k > 31)
    throw std::invalid_argument("usage: kmers K FASTA CHECKPOINT, with K from 1 to 31");

  std::unordered_map<uint64_t, uint64_t> counts;
  const shmem::remote add_here([&](uint64_t kmer, uint64_t count) { counts[kmer] += count; });
  const auto add = [&, pes = world.n_pes()](uint64_t kmer, uint64_t count = 1) {
    add_here(static_cast<int>((kmer * 0x9e3779b97f4a7c15 >> 32) % pes), kmer, count);
  };

  shmem::symmetric_array<uint64_t> sums(2);
  sums[0] = world.my_pe() == 0 && std::filesystem::exists(argv[3]);
  if (shmem::broadcast(world, sums, 0); sums[0] != 0) {
    shmem::file checkpoint(world, argv[3], shmem::file::read_only);
    std::vector<Entry> entries(checkpoint.size() / sizeof(Entry) / world.n_pes() + 1);
    entries.resize(checkpoint.read(world.my_pe() * entries.size() * sizeof(Entry), entries));
    for (const auto [kmer, count] : entries)
      kmer >> 2 * k == 1 ? add(kmer, count)
                         : throw std::invalid_argument("a checkpoint of another K");
    shmem::call_barrier();
  }
  shmem::file fasta(world, argv[2], shmem::file::read_only);
  for_each_kmer(fasta, k, add);
  shmem::call_barrier();
  fasta.close();

  std::vector<Entry> entries;
  sums[0] = counts.size(), sums[1] = 0;
  for (const auto [kmer, count] : counts)
    entries.push_back({kmer, count}), sums[1] += count;
  shmem::file(world, argv[3], shmem::file::replace).append(entries);
  shmem::reduce<shmem::op::sum>(world, sums, sums);
  if (world.my_pe() == 0)
    std::cout << sums[1] << " k-mers, of which " << sums[0] << " are distinct\n";
} catch (const std::exception &error) {
  std::cerr << "kmers: " << error.what() << '\n';
  return 1;
}
