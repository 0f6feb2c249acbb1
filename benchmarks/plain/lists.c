// Pointer chasing: a hash table with long chains.
#include "benchmarks/plain.h"

enum { kNodes = 1 << 16, kBuckets = 1 << 11, kSearches = 4000000 };

struct Node {
  struct Node* next;
  uint32_t key;
  uint32_t hits;
};

static struct Node nodes[kNodes];
static struct Node* buckets[kBuckets];

uint64_t run(void) {
  uint64_t seed = 2;
  size_t used = 0;
  uint64_t sum = 0;
  for (int search = 0; search < kSearches; ++search) {
    const uint32_t key = next_random(&seed) % kNodes;
    struct Node** link = &buckets[key % kBuckets];
    while (*link != NULL && (*link)->key != key) link = &(*link)->next;
    if (*link == NULL) {
      *link = &nodes[used++];
      (*link)->key = key;
    }
    sum += ++(*link)->hits;
  }
  return sum;
}
