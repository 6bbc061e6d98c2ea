#include "io/gzip_output.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"

namespace cubrick::io {

GzipOutput::GzipOutput(OutputFile& file) : file_(file), tables_(ISAL_DEF_LVL2_DEFAULT), block_(kMiB) {
  isal_deflate_init(stream_.get());
  stream_->gzip_flag = IGZIP_GZIP;
  stream_->level = 2;
  stream_->level_buf = tables_.data();
  stream_->level_buf_size = static_cast<std::uint32_t>(tables_.size());
}

void GzipOutput::deflate() {
  stream_->next_out = block_.data();
  stream_->avail_out = static_cast<std::uint32_t>(block_.size());
  if (const int status = isal_deflate(stream_.get()); status != COMP_OK) {
    fail<FileError>("cannot write '{}': compressing failed with ISA-L's code {}", file_.path().string(), status);
  }
  file_.write(std::as_bytes(std::span(block_.data(), stream_->next_out)));
}

void GzipOutput::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto offered = static_cast<std::uint32_t>(std::min<std::size_t>(bytes.size(), kGiB));
    stream_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
    stream_->avail_in = offered;
    deflate();
    bytes = bytes.subspan(offered - stream_->avail_in);
  }
}

void GzipOutput::finish() {
  stream_->end_of_stream = 1;
  while (stream_->internal_state.state != ZSTATE_END) {
    deflate();
  }
}

} // namespace cubrick::io
