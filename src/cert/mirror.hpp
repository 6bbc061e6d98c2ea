#pragma once

#include "cert/contents.hpp"
#include "cert/grid.hpp"

#include <mutex>

namespace cubrick::cert {

/// The finished certificates on a device, with their index. It catches up when a query comes.
class Mirror {
public:
  /// The view stays valid for as long as the index is held, and the set does not change.
  struct Snapshot {
    SetView<kAnyDimension> view;
    std::shared_ptr<const Index> index;
  };

  explicit Mirror(Context context) : context_(std::move(context)) {}

  [[nodiscard]] const Context& context() const { return context_; }
  void reserve(const Contents& contents, std::size_t certificates, std::size_t faces);
  /// For when certificates have gone.
  void forget();
  [[nodiscard]] Snapshot prepare(const Contents& contents, Search search, std::size_t queries);

private:
  void catch_up(const Contents& contents);
  [[nodiscard]] bool index_pays(std::size_t unindexed, std::size_t queries);

  Context context_;
  std::mutex mutex_;
  Buffer<double> given_;
  Buffer<double> unit_;
  Buffer<std::uint32_t> starts_;
  std::size_t size_ = 0;
  std::shared_ptr<const Index> index_;
  /// The regions that queries have tried one by one since the index was built.
  double tried_ = 0;
};

} // namespace cubrick::cert
