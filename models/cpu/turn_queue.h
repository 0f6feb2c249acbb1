#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "models/core/units.h"

namespace meshvp::cpu {

/// When each core next acts, with the earliest on top; a tie goes to the lower rank.
///
/// It is a tournament tree. Unlike a heap's, its updates have no branch to mispredict, and harts that run in step
/// touch neighbouring nodes.
class TurnQueue {
 public:
  struct Turn {
    Time time = kNever;
    std::uint64_t rank = 0;

    [[nodiscard]] bool before(const Turn& other) const {
      return time != other.time ? time < other.time : rank < other.rank;
    }
  };

  /// Makes room for the ranks below `count`.
  void reserve(std::size_t count) {
    while (leaves() < count) {
      const std::vector<Turn> old{nodes_.begin() + static_cast<std::ptrdiff_t>(leaves()), nodes_.end()};
      nodes_.assign(2 * nodes_.size(), {});
      for (const Turn& turn : old) {
        if (turn.time != kNever) set(turn);
      }
    }
  }

  /// Its time is kNever if no core is waiting.
  [[nodiscard]] const Turn& top() const { return nodes_[1]; }
  void pop() { set({kNever, top().rank}); }

  void set(Turn turn) {
    auto time = static_cast<std::uint64_t>(turn.time.count());
    std::uint64_t rank = turn.rank;
    std::size_t node = leaves() + rank;
    for (nodes_[node] = turn; node > 1; nodes_[node /= 2] = {Time{time}, rank}) {
      const Turn& rival = nodes_[node ^ 1];
      const auto rival_time = static_cast<std::uint64_t>(rival.time.count());
      const std::uint64_t beaten = -static_cast<std::uint64_t>(rival_time < time + node % 2);
      rank ^= (rank ^ rival.rank) & beaten;
      time = std::min(time, rival_time);
    }
  }

 private:
  [[nodiscard]] std::size_t leaves() const { return nodes_.size() / 2; }

  std::vector<Turn> nodes_ = std::vector<Turn>(2);
};

}  // namespace meshvp::cpu
