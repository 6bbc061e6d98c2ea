#pragma once

#include "mpi/seams.hpp"
#include "mpi/share.hpp"

namespace cubrick::mpi {

/// A rank's part of an isosurface, and how its vertices are numbered among all.
class Weld {
public:
  /// Collective. `sink` gets the rank's own vertices and triangles, in numbers that only this understands. `room` is as
  /// for stream_patch.
  Weld(Share& share, double level, const IsosurfaceOptions& options, const surface::PieceSink& sink,
       const Monitor& monitor, std::uint64_t room = UINT64_MAX);

  /// With the counts of the whole mesh.
  [[nodiscard]] const SurfaceReport& report() const { return report_; }
  [[nodiscard]] std::uint64_t first_vertex() const { return first_vertex_; }

  [[nodiscard]] Vec3<std::uint64_t> numbered(const Triangle& triangle) const {
    const auto at = [&](std::uint32_t number) {
      return number < own_vertices_ ? first_vertex_ + number : numbers_[UINT32_MAX - number];
    };
    return {at(triangle.x), at(triangle.y), at(triangle.z)};
  }

  /// Numbered among the own vertices, followed by those of ask_owners().
  [[nodiscard]] Triangle local(const Triangle& triangle) const {
    const auto own = static_cast<std::uint32_t>(own_vertices_);
    const auto at = [&](std::uint32_t number) { return number < own ? number : own + (UINT32_MAX - number); };
    return {at(triangle.x), at(triangle.y), at(triangle.z)};
  }

  /// Collective. What `of_own(number)` gives on their owners, for the vertices that this rank only uses.
  template <class T, class OfOwn> [[nodiscard]] std::vector<T> ask_owners(OfOwn of_own) const {
    std::vector<std::vector<T>> answers;
    std::vector<T> in_order;
    group_.together([&] {
      for (const std::vector<std::uint32_t>& numbers : asked_) {
        answers.emplace_back(std::from_range, numbers | std::views::transform(of_own));
      }
      in_order.resize(owners_.size());
    });
    answers = group_.trade(std::move(answers));
    for (const auto& [owner, answer] : std::views::zip(owners_, in_order) | std::views::reverse) {
      answer = answers[owner].back();
      answers[owner].pop_back();
    }
    return in_order;
  }

private:
  void match(const Share& share, Seams seams);

  Group& group_;
  SurfaceReport report_;
  std::uint64_t own_vertices_ = 0;
  std::uint64_t first_vertex_ = 0;
  /// For each vertex that this rank wants.
  std::vector<int> owners_;
  std::vector<std::uint64_t> numbers_;
  /// The own vertices that each rank wants.
  std::vector<std::vector<std::uint32_t>> asked_;
};

} // namespace cubrick::mpi
