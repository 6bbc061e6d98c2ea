#pragma once

#include "surface/brick_sides.hpp"
#include "surface/cursor.hpp"
#include "surface/threshold.hpp"
#include "surface/vertices.hpp"

#include <cubrick/mesh.hpp>

#include <memory>

namespace cubrick::surface {

struct Totals {
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  /// Whether classifying met a non-finite voxel.
  bool has_holes = false;
};

/// Which bit array a classification fills.
enum class Mark : std::uint8_t { inside, holes };

/// One isosurface in the making. The passes only read it; what they write lies behind `scratch`.
struct Job {
  Context context;
  VolumeView volume;
  Threshold threshold;
  Placement placement;
  Scratch scratch;
  BrickSides sides;

  [[nodiscard]] std::uint32_t* words(Mark mark) const { return mark == Mark::holes ? scratch.holes : scratch.inside; }
  /// XOR with this turns "stored below the limit" into "inside".
  [[nodiscard]] std::uint32_t flip(Mark mark) const { return mark == Mark::holes || threshold.inside_is_low ? 0 : ~0U; }
};

/// How a back end schedules the three passes over a job.
class Passes {
public:
  Passes() = default;
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;
  virtual ~Passes() = default;

  /// Reads the volume once into one bit a voxel, finds the active words and numbers their vertices and
  /// triangles. If there are holes and no array marks them yet, only `has_holes` is meaningful.
  virtual Totals count(Mark mark) = 0;
  /// `end` is the cursor after the last word.
  virtual Cursor advance(const Advance& search, const Cursor& end) = 0;
  /// Queues the filling of a part that is not empty.
  virtual void emit(const MeshPart& part) = 0;
};

} // namespace cubrick::surface

namespace cubrick::cpu {
std::unique_ptr<surface::Passes> make_passes(const surface::Job& job);
/// Returns whether it met a non-finite voxel.
bool classify(const surface::Job& job, surface::Mark mark);
} // namespace cubrick::cpu

namespace cubrick::cuda {
std::unique_ptr<surface::Passes> make_passes(const surface::Job& job);
std::size_t schedule_bytes(const surface::WordGrid& grid);

/// Counters that the kernels of one job share, in device memory.
struct alignas(8) Progress {
  /// Set to the job's serial number on meeting a non-finite voxel, which saves clearing it first.
  /// Old contents that match by chance only cost time.
  std::uint32_t holes_in_job;
  /// What counting adds up: the length of its queue, and the totals. Classifying clears them.
  std::uint32_t groups;
  unsigned long long vertices;
  unsigned long long triangles;
};

/// Queues the pass.
void classify(const surface::Job& job, surface::Mark mark, Progress* progress, std::uint32_t job_serial);
} // namespace cubrick::cuda
