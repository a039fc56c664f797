// Finds the connected components of a graph. The edges are added to the graph in a checkpoint, if
// there is one, and the checkpoint is saved anew.
//
//   oshc++ -std=c++17 -O2 components.cpp -o components
//   oshrun -np 4 ./components first.txt graph && oshrun -np 3 ./components second.txt graph
//
// This is union-find. Each component is a tree, whose root is the component's lowest vertex and is
// its own parent. The edges themselves are not kept.
#include "edges.hpp"

#include <iostream>

using Parents = shmem::dist_map<Vertex, std::optional<Vertex>>;

static void add_edges(Parents &parents, const std::string &path) {
  // Merges the trees of `vertex` and `lower`, where lower <= vertex.
  const shmem::visitor<void(Vertex)> join(
      parents, [&](Vertex vertex, std::optional<Vertex> &parent, Vertex lower) {
        const Vertex old_parent = parent.value_or(vertex);
        parent = std::min(old_parent, lower);
        if (old_parent == lower || vertex == lower)
          return;
        if (old_parent == vertex)
          parents.visit(lower, join, lower); // This gives `lower` an entry if it has none.
        else
          parents.visit(std::max(old_parent, lower), join, std::min(old_parent, lower));
      });

  // This ends with a call barrier, so all the visits have run when it returns.
  for_each_edge(path, [&](Vertex from, Vertex to) {
    parents.visit(std::max(from, to), join, std::min(from, to));
  });
}

// Replaces each parent by the grandparent. Returns whether that has changed any.
static bool shorten_paths(Parents &parents) {
  std::vector<Vertex> asked;
  for (const auto &[vertex, parent] : parents.local())
    asked.push_back(*parent);
  const auto grandparents = parents.lookup(asked);

  bool has_changed = false;
  auto grandparent = grandparents.begin();
  for (auto &[vertex, parent] : parents.local()) {
    has_changed = has_changed || parent != **grandparent;
    parent = **grandparent;
    ++grandparent;
  }
  return shmem::reduce(shmem::team::world(), has_changed, std::logical_or());
}

int main(int argc, char **argv) try {
  const shmem::runtime runtime;
  if (argc != 3)
    throw std::invalid_argument("usage: components EDGES CHECKPOINT");

  Parents parents;
  parents.load_if_saved(argv[2]);
  add_edges(parents, argv[1]);
  while (shorten_paths(parents)) {
  }
  parents.save(argv[2]);

  shmem::dist_counter<Vertex> sizes;
  parents.for_each([&](Vertex, const std::optional<Vertex> &root) { sizes.add(*root); });
  const auto vertices = parents.size();
  const auto components = sizes.size();
  const auto largest = sizes.top(3);
  if (shmem::my_pe() == 0) {
    std::cout << vertices << " vertices in " << components << " components\n";
    for (const auto &[root, size] : largest)
      std::cout << size << " vertices are joined to vertex " << root << '\n';
  }
} catch (const std::exception &error) {
  std::cerr << std::string("components: ") + error.what() + '\n';
  return 1;
}
