#include "io/frames.hpp"

#include "core/fail.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace cubrick::io {
namespace {

/// Passes on one of every `runs` runs of bytes.
class Picker final : public ByteSource {
public:
  Picker(std::unique_ptr<ByteSource> source, std::size_t run, std::size_t runs, std::size_t chosen)
      : source_(std::move(source)), run_(run), period_(run * runs), before_(run * chosen) {}

  std::size_t read(std::span<std::byte> target) override {
    for (std::span left = target; !left.empty();) {
      const std::size_t periods = within_run_ == 0 ? std::min(left.size() / run_, kBlockBytes / period_) : 0;
      left = left.subspan(periods > 0 ? read_periods(periods, left) : read_within_run(left));
    }
    return target.size();
  }

  [[nodiscard]] std::uint64_t most_bytes_left() const override { return source_->most_bytes_left(); }

private:
  static constexpr std::size_t kBlockBytes = 64 << 10;

  std::size_t read_periods(std::size_t count, std::span<std::byte> target) {
    block_.resize(count * period_);
    source_->read(block_);
    gather(&block_[before_], period_, run_, count, target.data());
    return count * run_;
  }

  std::size_t read_within_run(std::span<std::byte> target) {
    if (within_run_ == 0) {
      source_->skip(before_);
    }
    const std::size_t bytes = source_->read(target.first(std::min(target.size(), run_ - within_run_)));
    within_run_ = (within_run_ + bytes) % run_;
    if (within_run_ == 0) {
      source_->skip(period_ - before_ - run_);
    }
    return bytes;
  }

  std::unique_ptr<ByteSource> source_;
  std::size_t run_;
  std::size_t period_;
  std::size_t before_;
  std::size_t within_run_ = 0;
  std::vector<std::byte> block_;
};

[[noreturn]] void fail_to_choose(Frame frame, const FileAxes& axes) {
  std::string held;
  std::size_t named = 0;
  for (const FileAxis& axis : axes) {
    if (!axis.is_spatial() && axis.length > 1) {
      held += fmt::format("{}{} {}", named++ > 0 ? " for each of " : "", axis.length, axis.counts);
    }
  }
  const std::string problem = frame ? fmt::format("it has no frame {}, as it", *frame) : "it";
  const std::int64_t frames = count_frames(axes);
  if (frames == 1) {
    fail<FileError>("{} holds a single volume", problem);
  }
  fail<FileError>("{} holds {}{}: choose one with --frame, from 0 to {}", problem, held,
                  named > 1 ? fmt::format(", which make {} frames", frames) : "", frames - 1);
}

} // namespace

std::int64_t count_numbers(const FileAxes& axes) {
  constexpr std::int64_t most = std::int64_t{1} << 56;
  std::int64_t count = 1;
  for (const FileAxis& axis : axes) {
    if (axis.length < 1) {
      fail<FileError>("its header is inconsistent: an axis cannot be {} long", axis.length);
    }
    if (axis.length > most / count) {
      throw FileError("its sizes are past the limits: together they make over 2^56 numbers");
    }
    count *= axis.length;
  }
  return count;
}

std::int64_t count_frames(const FileAxes& axes) {
  return count_numbers({std::from_range, axes | std::views::filter(std::not_fn(&FileAxis::is_spatial))});
}

std::vector<std::int64_t> place_of(Frame frame, const FileAxes& axes) {
  const std::int64_t frames = count_frames(axes);
  if (frame ? *frame < 0 || *frame >= frames : frames > 1) {
    fail_to_choose(frame, axes);
  }
  std::vector<std::int64_t> place;
  std::int64_t left = frame.value_or(0);
  for (const FileAxis& axis : axes) {
    const std::int64_t choices = axis.is_spatial() ? 1 : axis.length;
    place.push_back(left % choices);
    left /= choices;
  }
  return place;
}

std::unique_ptr<ByteSource> pick_frame(std::unique_ptr<ByteSource> array, std::int64_t number_bytes,
                                       const FileAxes& axes, std::span<const std::int64_t> place) {
  std::int64_t stride = number_bytes * count_numbers(axes);
  for (const auto& [axis, index] : std::views::zip(axes, place) | std::views::reverse) {
    stride /= axis.length;
    if (!axis.is_spatial() && axis.length > 1) {
      array = std::make_unique<Picker>(std::move(array), stride, axis.length, index);
    }
  }
  return array;
}

void gather(const std::byte* from, std::size_t period, std::size_t run, std::size_t count, std::byte* to) {
  const auto copy_runs = [=](auto bytes) {
    for (std::size_t at = 0; at < count; ++at) {
      std::memcpy(to + at * bytes, from + at * period, bytes);
    }
  };
  switch (period == run ? 0 : run) { // A copy of a constant size is one instruction.
  case 0: std::memcpy(to, from, count * run); break;
  case 1: copy_runs(std::integral_constant<std::size_t, 1>()); break;
  case 2: copy_runs(std::integral_constant<std::size_t, 2>()); break;
  case 4: copy_runs(std::integral_constant<std::size_t, 4>()); break;
  default: copy_runs(run);
  }
}

} // namespace cubrick::io
