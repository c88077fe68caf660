/* Sets that can be joined: each item has a parent, and the root of a set is its own. */
#pragma once

static inline int root_of(int *parent, int item) {
  while (parent[item] != item) item = parent[item] = parent[parent[item]];
  return item;
}
