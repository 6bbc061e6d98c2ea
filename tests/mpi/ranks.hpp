#pragma once

#include "support/field.hpp"
#include "support/files.hpp"
#include "support/random.hpp"
#include "support/sources.hpp"

#include <cubrick/mpi.hpp>

// Every rank makes the same seeded inputs, and checks against one process's results. No check may leave a test early,
// or the other ranks would wait.
namespace cubrick::test {

using mpi::DistributedVolume;

inline int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

inline bool is_last_rank() { return own_rank() + 1 == rank_count(); }

/// All ranks' elements, rank after rank.
template <class T> std::vector<T> from_all_ranks(const std::vector<T>& own) {
  std::vector<T> all;
  for (int rank = 0; rank < rank_count(); ++rank) {
    std::vector<T> part = own;
    std::uint64_t count = own.size();
    MPI_Bcast(&count, 1, MPI_UINT64_T, rank, MPI_COMM_WORLD);
    part.resize(count);
    MPI_Bcast(part.data(), static_cast<int>(count * sizeof(T)), MPI_BYTE, rank, MPI_COMM_WORLD);
    all.append_range(part);
  }
  return all;
}

/// The first rank's temporary directory.
class SharedDirectory {
public:
  SharedDirectory() : path_(from_all_ranks<char>({std::from_range, own_rank() == 0 ? own_.path().string() : ""})) {}
  SharedDirectory(const SharedDirectory&) = delete;
  SharedDirectory& operator=(const SharedDirectory&) = delete;
  ~SharedDirectory() { MPI_Barrier(MPI_COMM_WORLD); }

  [[nodiscard]] std::filesystem::path path() const { return {path_.begin(), path_.end()}; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path() / name; }

private:
  TemporaryDirectory own_;
  std::vector<char> path_;
};

/// One box for each rank, in no order. Cuts fall anywhere, so some boxes are thin, and some ranks get none.
inline std::vector<Box> uneven_boxes(const Index3& size, Random& random) {
  std::vector<Box> boxes{{{}, size}};
  while (std::cmp_less(boxes.size(), rank_count())) {
    Box& front = boxes[random.below(std::ssize(boxes))];
    Box back = front;
    const auto axis = std::array{&Index3::x, &Index3::y, &Index3::z}.at(random.below(3));
    back.size.*axis = random.below(front.size.*axis + (front == Box{} ? 1 : 0));
    front.size.*axis -= back.size.*axis;
    back.origin.*axis += front.size.*axis;
    boxes.insert(boxes.begin() + random.below(std::ssize(boxes) + 1), product(back.size) > 0 ? back : Box{});
  }
  return boxes;
}

/// Small whole numbers, so that levels can tie, in any type and place. Floats may have holes.
inline Volume random_volume(const Index3& size, Random& random) {
  VolumeInfo info{size, random.type(), random.matrix()};
  info.slope = random.below(3) == 0 ? -0.5 : 1;
  info.intercept = info.slope < 0 ? 6 : 0;
  Volume volume(host(), info);
  const bool has_holes = random.below(2) == 0;
  with_voxel_type(info.type, [&]<class T>(T) {
    for (T& voxel : std::span(reinterpret_cast<T*>(volume.modify().data), info.voxels())) {
      voxel =
          has_holes && random.below(20) == 0 ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(random.below(9));
    }
  });
  return volume;
}

class OverRanks : public OnEachDevice {
protected:
  /// Each rank holds only its own box, on its device.
  DistributedVolume adopted(const VolumeView& whole, const std::vector<Box>& boxes) {
    const Box& box = boxes[own_rank()];
    const std::optional<VolumeView> own =
        box == Box{} ? std::nullopt : std::optional(held_.emplace_back(context(), whole.cropped(box)).view());
    return DistributedVolume::adopt(MPI_COMM_WORLD, context(), whole.info, box.origin, own);
  }

  [[nodiscard]] DistributedVolume split(const VolumeSource& whole) const {
    return DistributedVolume::split(MPI_COMM_WORLD, context(), whole);
  }

  /// In turn: uneven boxes, streamed slabs and loaded ones.
  DistributedVolume spread(const VolumeView& whole, Random& random, int turn) {
    if (turn % 4 < 2) {
      return adopted(whole, uneven_boxes(whole.info.size, random));
    }
    return turn % 4 == 2 ? split(served(whole)) : split(whole).load();
  }

private:
  std::vector<Volume> held_;
};

} // namespace cubrick::test
