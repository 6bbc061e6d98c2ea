#pragma once

#include "io/byte_source.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cubrick::io {

/// Reads lines or words from a source, and counts the bytes that it has used.
class TextReader {
public:
  explicit TextReader(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  /// The next line without its end, be that LF or CRLF, and without a byte-order mark. Nothing at the end.
  std::optional<std::string> line();
  /// Passes over a line, whatever it holds. Returns false at the end.
  bool skip_line();
  /// The next run of characters between blanks or commas, valid until the next call. Empty at the end.
  std::string_view word();
  [[nodiscard]] std::uint64_t position() const { return position_; }

private:
  /// The text before the next separator, or nothing if the source has ended.
  template <class IsSeparator> std::optional<std::string_view> read_until(IsSeparator is_separator);

  std::unique_ptr<ByteSource> source_;
  std::string block_ = std::string(std::size_t{16} << 10, '\0');
  std::string_view unread_;
  /// Text that runs on from one block to the next.
  std::string joined_;
  std::uint64_t position_ = 0;
};

} // namespace cubrick::io
