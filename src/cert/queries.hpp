#pragma once

#include "cert/body.hpp"
#include "cert/grid.hpp"

// Queues queries on a context. Every pointer is to memory on its device.
namespace cubrick::cert {

constexpr int kMotionNumbers = sizeof(Motion) / sizeof(double);

struct Batch {
  static constexpr int kOrderWords = 4;

  const Context& context;
  SetView<kAnyDimension> set;
  const double* queries;
  void* results;
  std::size_t count;
  /// Null, or `kOrderWords` for each query, in which to sort them by place. The lanes of a warp then read the same
  /// faces.
  std::uint32_t* order;
};

void locate_batch(const Batch& batch);
void cover_batch(const Batch& batch);
void certify_batch(const Batch& batch, const BodyView& body);
void check_batch(const Batch& batch, std::uint32_t region, const Vec3d* vertices, int vertex_count);

/// On the calling thread.
[[nodiscard]] CertVerdict certify_on_host(const SetView<kAnyDimension>& set, const BodyView& body,
                                          const Motion& motion);

void normalize_faces(const Context& context, const double* given, std::size_t count, int dimension, double* unit);

[[nodiscard]] QueryShape shape_of_batch(const Context& context, std::size_t count);

} // namespace cubrick::cert
