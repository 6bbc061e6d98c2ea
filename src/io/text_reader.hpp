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
  /// The next run of characters between blanks or commas. Empty at the end.
  std::string word();
  [[nodiscard]] std::uint64_t position() const { return position_; }

private:
  /// Moves the text before the next separator to `piece`. Returns false if the source had ended.
  bool read_until(std::string_view separators, std::string& piece);

  std::unique_ptr<ByteSource> source_;
  std::string block_ = std::string(std::size_t{16} << 10, '\0');
  std::string_view unread_;
  std::uint64_t position_ = 0;
};

} // namespace cubrick::io
