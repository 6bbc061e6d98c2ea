#pragma once

#include "support/devices.hpp"

namespace cubrick::test {

inline Box layer_box(const Index3& size, std::int64_t first, std::int64_t count) {
  return {{0, 0, first}, {size.x, size.y, count}};
}

/// Serves a view through a function, which first tells `on_read` the layers.
inline VolumeSource
served(const VolumeView& view, const std::function<void(const Range&)>& on_read = [](const Range&) {}) {
  return {view.info, [=](std::int64_t first, const MutableVolumeView& layers) {
            on_read({first, layers.info.size.z});
            copy(host(), view.cropped(layer_box(view.info.size, first, layers.info.size.z)), layers);
          }};
}

} // namespace cubrick::test
