// Runs some steps of PageRank, and saves a checkpoint. If the checkpoint exists already, the steps
// go on from there, and the edges are not read.
//
//   oshc++ -std=c++17 -O2 pagerank.cpp -o pagerank
//   oshrun -np 4 ./pagerank links.txt 10 ranks && oshrun -np 3 ./pagerank links.txt 10 ranks
//
// A Page is a class of the program's own, so saving it needs the cereal library.
#include "edges.hpp"

#include <iomanip>
#include <iostream>

struct Page {
  double rank = 1; // The mean over all pages stays 1.
  std::vector<Vertex> links;

  template <class Archive>
  void serialize(Archive &archive) {
    archive(rank, links);
  }
};

using Pages = shmem::dist_map<Vertex, Page>;

static void read_links(Pages &pages, const std::string &path) {
  const shmem::visitor add_link(pages,
                                [](Vertex, Page &page, Vertex to) { page.links.push_back(to); });
  const shmem::visitor mention(pages, [](Vertex, Page &) {});
  for_each_edge(path, [&](Vertex from, Vertex to) {
    pages.visit(from, add_link, to);
    pages.visit(to, mention);
  });
}

// Each page shares its rank among its links. A page with no links shares it among all pages.
static void step(Pages &pages) {
  constexpr double damping = 0.85;
  shmem::dist_map<Vertex, double> incoming;
  double unlinked = 0;
  pages.for_each([&](Vertex, const Page &page) {
    if (page.links.empty())
      unlinked += page.rank;
    for (const Vertex to : page.links)
      incoming.update(to, page.rank / static_cast<double>(page.links.size()));
  });
  unlinked = shmem::reduce(shmem::team::world(), unlinked, std::plus());
  const double for_each_page = unlinked / static_cast<double>(pages.size());

  // Both maps hash their keys alike, so a page's incoming rank is on the page's own PE.
  pages.for_each([&](Vertex vertex, Page &page) {
    const double *linked = incoming.find_local(vertex);
    page.rank = 1 - damping + damping * (for_each_page + (linked ? *linked : 0));
  });
}

int main(int argc, char **argv) try {
  const shmem::runtime runtime;
  const int steps = argc == 4 ? std::atoi(argv[2]) : 0;
  if (steps < 1)
    throw std::invalid_argument("usage: pagerank EDGES STEPS CHECKPOINT, with at least one step");

  Pages pages;
  if (!pages.load_if_saved(argv[3]))
    read_links(pages, argv[1]);
  for (int done = 0; done < steps; ++done)
    step(pages);
  pages.save(argv[3]);

  const auto count = pages.size();
  const auto best = pages.top(5, [](Vertex, const Page &page) { return page.rank; });
  if (shmem::my_pe() == 0) {
    std::cout << count << " pages\n" << std::fixed << std::setprecision(6);
    for (const auto &[vertex, page] : best)
      std::cout << "page " << vertex << " has rank " << page.rank << '\n';
  }
} catch (const std::exception &error) {
  std::cerr << std::string("pagerank: ") + error.what() + '\n';
  return 1;
}
