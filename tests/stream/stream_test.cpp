#include "core/byte_size.hpp"
#include "core/descriptor.hpp"
#include "support/field.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/properties.hpp"
#include "support/sources.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <future>

namespace cubrick::test {
namespace {

using Voxels = Field<std::int32_t>;

/// Each voxel's neighbours `radius` layers below and above, weighted so that a swap would show.
Voxels stencil(const Voxels& field, std::int64_t radius, const Range& layers) {
  return Voxels::of({field.size.x, field.size.y, layers.count}, [&](const Index3& at) {
    const auto value = [&](std::int64_t z) {
      return field[{at.x, at.y, std::clamp<std::int64_t>(z, 0, field.size.z - 1)}];
    };
    return value(layers.first + at.z - radius) + 1000 * value(layers.first + at.z + radius);
  });
}

class Streaming : public OnEachDevice {
protected:
  /// Works on the host, so that it needs no kernel.
  static auto apply_stencil(const Context& context, std::int64_t radius) {
    return [=](const Chunk& chunk) {
      EXPECT_EQ(chunk.input.device, context.device());
      EXPECT_TRUE(chunk.input.dense() && chunk.output.dense());
      EXPECT_EQ(chunk.output.info.index_to_world.column(3).z, chunk.owned.first);
      const Range inner{chunk.owned.first - chunk.layers.first, chunk.owned.count};
      copy(context, stencil(Voxels::read(context, chunk.input), radius, inner).view(), chunk.output);
    };
  }

  /// Checks one source with a function for a sink.
  void expect_stencil_of(const VolumeSource& source, const Context& context) {
    std::vector<std::int32_t> received;
    const VolumeSink sink(VoxelType::int32, [&](std::int64_t first, const VolumeView& layers) {
      EXPECT_EQ(first * size.x * size.y, std::ssize(received));
      std::ranges::copy(Voxels::read(host(), layers).values, std::back_inserter(received));
    });
    EXPECT_GT(stream_chunks(context, source, apply_stencil(context, 1), sink, {.overlap = 2}).chunks, 3);
    EXPECT_EQ(received, stencil(field, 1, {0, size.z}).values);
    EXPECT_EQ(context.memory_use().current, 0);
  }

  static constexpr Index3 size{33, 20, 61};
  static constexpr std::uint64_t layer = 4 * size.x * size.y;
  Voxels field = Voxels::random(size, 0, 999, 1);
  const VolumeSink discard{VoxelType::int32, [](std::int64_t, const VolumeView&) {}};
};

TEST_P(Streaming, GivesTheSameResultForAnyBudgetSourceAndSink) {
  EXPECT_TRUE(rc::check([&] {
    const Index3 extent{*rc::gen::inRange(1, 20), *rc::gen::inRange(1, 9), *rc::gen::inRange(1, 60)};
    const std::int64_t radius = *rc::gen::inRange(0, 4);
    const Voxels input = Voxels::random(extent, 0, 999, *rc::gen::arbitrary<unsigned>());
    Volume from(*rc::gen::element(host(), context()), input.view());
    Volume to(*rc::gen::element(host(), context()), from.info());
    const MutableVolumeView target = *rc::gen::arbitrary<bool>() ? from.modify() : to.modify();
    const VolumeSource source = *rc::gen::arbitrary<bool>() ? served(input.view()) : from.view();
    const auto run = [&](const Context& limited) {
      stream_chunks(limited, source, apply_stencil(limited, radius), target,
                    {.overlap = 2 * radius, .scratch_bytes = 1});
    };
    const std::uint64_t smallest = budget_needed_by([&] { run(budget_of(0)); });
    run(budget_of(smallest + *rc::gen::inRange(0, 3) * *rc::gen::inRange<std::int64_t>(0, from.info().bytes() + 1)));
    RC_ASSERT(Voxels::read(context(), target).values == stencil(input, radius, {0, extent.z}).values);
  }));
}

TEST_P(Streaming, ReadsPlainMappedAndCompressedFiles) {
  const TemporaryDirectory directory;
  const std::string bytes = "odd" + std::string(reinterpret_cast<const char*>(field.values.data()), layer * size.z);
  const VolumeInfo info = field.view().info;
  const Context small = budget_of(30 * layer);
  expect_stencil_of(open_raw(directory.write("a.raw", bytes), info, 3), small);
  expect_stencil_of(open_raw(directory.write("a.raw.GZ", gzip(bytes)), info, 3), small);

  const Descriptor file(open((directory / "a.raw").c_str(), O_RDONLY | O_CLOEXEC));
  void* mapped = mmap(nullptr, bytes.size(), PROT_READ, MAP_SHARED, file.get(), 0);
  expect_stencil_of({info, static_cast<const std::byte*>(mapped) + 3, info.dense_strides()}, small);
  munmap(mapped, bytes.size());

  const VolumeSource cut = open_raw(directory.write("cut.raw.gz", gzip(bytes.substr(0, 50 * layer))), info, 3);
  EXPECT_FAILS(FileError, stream_chunks(small, cut, [](const Chunk&) {}), "cut.raw.gz");
}

TEST_P(Streaming, ReadsEachLayerOnceAndReportsProgress) {
  std::int64_t next = 0;
  std::vector<double> shares;
  const auto count = [&](const Range& layers) { EXPECT_EQ(std::exchange(next, layers.end()), layers.first); };
  const StreamReport report =
      stream_chunks(context(), served(field.view(), count), [](const Chunk&) {}, {}, {.overlap = 4, .most_layers = 10},
                    {[&](double done) { shares.push_back(done); }});
  EXPECT_EQ(next, size.z);
  EXPECT_EQ(report.chunks, 10);
  EXPECT_EQ(shares.size(), 10);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
}

TEST_P(Streaming, ReadsAndWritesWhileItComputes) {
  std::promise<void> read;
  std::promise<void> computing;
  const auto arrives = [](std::promise<void>& event) {
    return event.get_future().wait_for(std::chrono::seconds(60)) == std::future_status::ready;
  };
  const VolumeSink sink(VoxelType::int32,
                        [&](std::int64_t first, const VolumeView&) { EXPECT_TRUE(first > 0 || arrives(computing)); });
  const auto compute = [&](const Chunk& chunk) {
    EXPECT_TRUE(chunk.layers.first > 0 || arrives(read));
    chunk.layers.first == 10 ? computing.set_value() : void();
  };
  stream_chunks(context(),
                served(field.view(), [&](const Range& layers) { layers.first == 10 ? read.set_value() : void(); }),
                compute, sink, {.most_layers = 10});
}

TEST_P(Streaming, LeavesTheScratchThatWasAskedFor) {
  const Context small = budget_of(40 * layer);
  const auto compute = [&](const Chunk& chunk) {
    const Buffer<char> scratch(small, 5000 + 3 * layer * chunk.layers.count);
  };
  EXPECT_NO_THROW(stream_chunks(small, served(field.view()), compute, discard,
                                {.scratch_bytes = 5000, .scratch_bytes_per_layer = 3 * layer}));
  EXPECT_GT(small.memory_use().peak, 30 * layer);
}

TEST_P(Streaming, WhenNoLayerFitsItSaysWhatWould) {
  int reads = 0;
  const auto run = [&](std::uint64_t budget) {
    return stream_chunks(budget_of(budget), served(field.view(), [&](const Range&) { ++reads; }), [](const Chunk&) {},
                         discard, {.overlap = 2});
  };
  const std::uint64_t smallest = budget_needed_by([&] { run(layer); });
  EXPECT_FAILS(OverBudget, run(smallest - 1), "smallest that would do is " + std::to_string(smallest));
  EXPECT_EQ(reads, 0);
  EXPECT_EQ(run(smallest).layers_per_chunk, 3);
}

TEST_P(Streaming, TheFirstErrorStopsItAndFreesEverything) {
  for (const std::string stage : {"read", "compute", "write", "progress"}) {
    for (const std::int64_t at : {0, 30, 60}) {
      std::atomic<std::int64_t> computed = 0;
      const auto reach = [&](const char* name, std::int64_t end) {
        if (name == stage && end > at) {
          throw std::domain_error(stage + " failed");
        }
      };
      const auto compute = [&](const Chunk& chunk) { reach("compute", computed = chunk.layers.end()); };
      const VolumeSink sink(VoxelType::int32, [&](std::int64_t first, const VolumeView& layers) {
        reach("write", first + layers.info.size.z);
      });
      EXPECT_FAILS(std::domain_error,
                   stream_chunks(context(),
                                 served(field.view(), [&](const Range& layers) { reach("read", layers.end()); }),
                                 compute, sink, {.most_layers = 5}, {[&](double) { reach("progress", computed); }}),
                   stage + " failed");
      EXPECT_LE(computed, at + 15);
      EXPECT_EQ(context().memory_use().current, 0);
    }
  }
  expect_stencil_of(served(field.view()), budget_of(30 * layer));
}

TEST_P(Streaming, CanBeCancelled) {
  const std::stop_source stop;
  int chunks = 0;
  const auto compute = [&](const Chunk&) { ++chunks == 3 && stop.request_stop(); };
  const Monitor monitor{.stop = stop.get_token()};
  EXPECT_THROW(stream_chunks(context(), served(field.view()), compute, discard, {.most_layers = 5}, monitor),
               Cancelled);
  EXPECT_EQ(chunks, 3);
  EXPECT_THROW(std::ignore = Volume(context(), field.view(), monitor), Cancelled);
  EXPECT_THROW(std::ignore = isosurface(context(), field.view(), 1, {}, monitor), Cancelled);
  EXPECT_EQ(context().memory_use().current, 0);
}

TEST_P(Streaming, ASourceMayWaitForAnotherThreadThatUsesTheContext) {
  const auto wait_for_other = [&](const Range&) {
    const auto round_trip = [&] { return Buffer<std::int32_t>(context(), field.values).to_host(); };
    EXPECT_EQ(std::async(std::launch::async, round_trip).get(), field.values);
  };
  EXPECT_EQ(Voxels::read(context(), Volume(context(), served(field.view(), wait_for_other)).view()).values,
            field.values);
}

TEST_P(Streaming, AFileOutlastsAChangeOfDirectory) {
  const TemporaryDirectory directory;
  const std::filesystem::path start = std::filesystem::current_path();
  std::filesystem::current_path(directory.write("a.raw", "12345678").parent_path());
  const VolumeSource source = open_raw("a.raw", {{2, 2, 2}, VoxelType::uint8});
  std::filesystem::current_path(start);
  for (int job = 0; job < 2; ++job) {
    EXPECT_EQ(value_range(context(), source).value_or(ValueRange{}).max, '8');
  }
}

TEST_P(Streaming, RefusesWhatCannotWork) {
  const auto run = [&](const VolumeSink& sink, const StreamOptions& options = {}) {
    return stream_chunks(context(), field.view().cropped(layer_box(size, 0, 30)), [](const Chunk&) {}, sink, options);
  };
  const MutableVolumeView memory = view_of(field.values.data(), size);
  EXPECT_FAILS(InvalidArgument, run({}, {.overlap = -1}), "negative");
  EXPECT_FAILS(InvalidArgument, run({}, {.overlap = 4, .most_layers = 4}), "thicker");
  EXPECT_FAILS(InvalidArgument, run({}, {.scratch_bytes_per_layer = UINT64_MAX}), "scratch");
  EXPECT_FAILS(InvalidArgument, run(memory), "size differs");
  EXPECT_FAILS(InvalidArgument, run(memory.cropped(layer_box(size, 1, 30))), "overlaps");
  EXPECT_FAILS(InvalidArgument, run({VoxelType::int32, {}}), "empty");
  EXPECT_FAILS(InvalidArgument, stream_chunks(context(), field.view(), {}), "empty");
  EXPECT_EQ(run({}, {.overlap = INT64_MAX}).chunks, 1);
}

TEST_P(Streaming, WholeVolumesTakeTheSamePathInManyPieces) {
  const auto large = Voxels::of({301, 200, 190}, [](const Index3& at) { return at.x + 301 * (at.y + 200 * at.z); });
  const Box inner{{1, 2, 3}, {299, 190, 180}};
  const Volume resident(context(), served(large.view()));
  EXPECT_TRUE(Voxels::read(context(), resident.view()).values == large.values);
  const std::vector<std::int32_t> due = Voxels::read(host(), large.view().cropped(inner)).values;
  EXPECT_TRUE(Voxels::read(context(), resident.view().cropped(inner)).values == due);
  EXPECT_TRUE(Voxels::read(context(), Volume(context(), large.view().cropped(inner)).view()).values == due);
  EXPECT_EQ(value_range(budget_of(kMiB), served(large.view())).value_or(ValueRange{}).max, large.values.back());
}

TEST_P(Streaming, TheStencilExampleAgreesWithItsReference) {
  const Process::Result result = Process("cubrick-stencil", {GetParam()}).finish();
  EXPECT_EQ(result.status, 0) << result.errors;
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "chunks on " + to_string(device()), result.output);
}

ON_EACH_DEVICE(Streaming);

} // namespace
} // namespace cubrick::test
