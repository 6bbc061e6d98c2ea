#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/gzip_output.hpp"
#include "io/volume_headers.hpp"
#include "stream/pipeline.hpp"
#include "volume/access.hpp"
#include "volume/monitor.hpp"

namespace cubrick {
namespace {

/// Hands on the values of a dense view as float64, a few at a time.
template <class Put> void put_scaled(const VolumeView& layers, Put put) {
  constexpr std::size_t run = 1 << 15;
  with_voxel_type(layers.info.type, [&]<class T>(T) {
    std::vector<double> values;
    for (const auto stored :
         std::span(reinterpret_cast<const T*>(layers.data), layers.info.voxels()) | std::views::chunk(run)) {
      values.resize(stored.size());
      std::ranges::transform(stored, values.begin(), [&](T voxel) { return layers.info.value(voxel); });
      put(std::as_bytes(std::span(values)));
    }
  });
}

} // namespace

VolumeFormat volume_format_of(const std::filesystem::path& path) {
  constexpr std::array endings{".nii", ".nii.gz", ".nrrd", ".npy"};
  const auto* found =
      std::ranges::find_if(endings, [&](const char* ending) { return has_extension(path.native(), {ending}); });
  if (found == endings.end()) {
    fail<InvalidArgument>("cannot save a volume as '{}': give a .nii, .nii.gz, .nrrd or .npy file", path.string());
  }
  return static_cast<VolumeFormat>(found - endings.begin());
}

VolumeInfo write_volume(const Context& context, const VolumeSource& source, const std::filesystem::path& path,
                        const Monitor& monitor) {
  using namespace stream;
  validate(source);
  const VolumeFormat format = volume_format_of(path);
  const io::VolumeHeader header = io::header_for(source.info(), format);
  const bool scales = header.info.slope != source.info().slope || header.info.intercept != source.info().intercept;

  io::OutputFile file(path);
  std::optional<io::GzipOutput> gzip;
  const auto put = [&](std::span<const std::byte> bytes) { gzip ? gzip->write(bytes) : file.write(bytes); };
  if (format == VolumeFormat::gzipped_nifti) {
    gzip.emplace(file);
  }
  put(std::as_bytes(std::span(header.bytes)));
  if (format == VolumeFormat::nrrd) {
    gzip.emplace(file);
  }
  const VolumeSink sink(source.info().type, [&](std::int64_t /*first_layer*/, const VolumeView& layers) {
    scales ? put_scaled(layers, put) : put(std::span(layers.data, layers.info.bytes()));
  });

  Stage stage{.in_place = is_resident(source, context.device()) && source.memory()->dense()};
  stage.result_unit = layer_bytes(source.info());
  Copier copier(context, [&] { throw_if_stopped(monitor); });
  Pipeline(context, source, stage)
      .run([&](const Slab& slab, Outbox&) { copier.write(slab.view, sink, slab.layers.first); }, monitor);
  if (gzip) {
    gzip->finish();
  }
  file.commit();
  return header.info;
}

} // namespace cubrick
