// Gather and release over a host's tree (see Shape): 2 d rounds of m bytes, for a depth d of about
// log8 n. Only a cache's first rank exchanges lines with another cache, and only a NUMA node's
// first with another node. The 2 (n - 1) messages are far fewer than dissemination's n log2 n.
#include "collectives/algorithms.hpp"
#include "node/copy.hpp"

namespace weft::collectives {

void gather_on_host(Group &host, MutableBytes value, const Reduction &merge) {
  const Scratch theirs(value.size());
  for (const int child : host.shape().children) {
    host.receive(child, theirs.bytes());
    merge(value, value.data(), theirs.data());
  }
  host.send(host.shape().parent, value);
}

// The farthest children come last in the list, and have the most still to do.
void release_on_host(Group &host, MutableBytes value) {
  host.receive(host.shape().parent, value);
  const std::vector<int> &children = host.shape().children;
  for (auto child = children.rbegin(); child != children.rend(); ++child)
    host.send(*child, value);
}

void barrier_tree(Group &group, MutableBytes value, const Reduction &merge) {
  gather_on_host(group, value, merge);
  release_on_host(group, value);
}

void reduce_tree(Group &group, MutableBytes dest, Bytes source, const Reduction &reduction) {
  node::copy(dest.data(), source);
  barrier_tree(group, dest, reduction);
}

} // namespace weft::collectives
