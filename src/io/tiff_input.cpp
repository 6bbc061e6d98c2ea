#include "io/tiff_input.hpp"

#include "core/byte_size.hpp"

#include <algorithm>

namespace cubrick::io {

tmsize_t TiffInput::read(std::span<std::byte> target) noexcept try {
  const std::uint64_t left = less_or_zero(size(), position_);
  target = target.first(std::min(target.size(), left));
  if (target.empty() || target.size() >= block_.size()) {
    file_.read_at(position_, target);
  } else {
    if (position_ < block_start_ || position_ + target.size() > block_end_) {
      const std::span block = std::span(block_).first(std::min(block_.size(), left));
      block_start_ = block_end_ = position_;
      file_.read_at(position_, block);
      block_end_ += block.size();
    }
    std::copy_n(&block_[position_ - block_start_], target.size(), target.begin());
  }
  position_ += target.size();
  return std::ssize(target);
} catch (...) {
  return -1;
}

TIFF* TiffInput::open(TIFFOpenOptions* options) {
  const auto read = [](thandle_t self, void* target, tmsize_t bytes) {
    return static_cast<TiffInput*>(self)->read({static_cast<std::byte*>(target), static_cast<std::size_t>(bytes)});
  };
  const auto seek = [](thandle_t self, toff_t offset, int whence) -> toff_t {
    TiffInput& input = *static_cast<TiffInput*>(self);
    const toff_t start = whence == SEEK_END ? input.size() : input.position_;
    return input.position_ = whence == SEEK_SET ? offset : start + offset;
  };
  // Unmapped. Strips stay whole, and their places are read when needed.
  return TIFFClientOpenExt(
      "", "rmcD", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; }, [](thandle_t self) -> toff_t { return static_cast<TiffInput*>(self)->size(); },
      nullptr, nullptr, options);
}

} // namespace cubrick::io
