#include <cubrick/volume.hpp>

#include "stream/pipeline.hpp"
#include "volume/range.hpp"

#include <algorithm>

namespace cubrick {

std::optional<ValueRange> value_range(const Context& context, const VolumeSource& source, const Monitor& monitor) {
  using namespace stream;
  validate(source);
  Stage stage{.in_place = is_resident(source, context.device())};
  stage.reserve = [&](const SlabShape&) { return context.device().is_cuda() ? cuda::kExtremesScratchBytes : 0; };
  Extremes<double> stored;
  Pipeline(context, source, stage)
      .run([&](const Slab& slab, Outbox&) { stored = stored.merged(find_extremes(context, slab.view)); }, monitor);
  if (stored.min > stored.max) {
    return std::nullopt;
  }
  const auto [min, max] = std::minmax({source.info().value(stored.min), source.info().value(stored.max)});
  return ValueRange{min, max};
}

} // namespace cubrick
