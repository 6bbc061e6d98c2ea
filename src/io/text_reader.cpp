#include "io/text_reader.hpp"

#include <cubrick/error.hpp>

#include <algorithm>

namespace cubrick::io {

bool TextReader::read_until(std::string_view separators, std::string& piece) {
  constexpr std::size_t longest_piece = std::size_t{1} << 20;
  piece.clear();
  for (;;) {
    if (unread_.empty()) {
      unread_ = std::string_view(block_).substr(0, source_->read(std::as_writable_bytes(std::span(block_))));
    }
    if (unread_.empty()) {
      return !piece.empty();
    }
    const std::size_t length = std::min(unread_.find_first_of(separators), unread_.size());
    const std::size_t used = std::min(length + 1, unread_.size());
    piece += unread_.substr(0, length);
    unread_.remove_prefix(used);
    position_ += used;
    if (piece.size() > longest_piece) {
      throw FileError("it has a line of over 1 MiB where text is due");
    }
    if (used > length) {
      return true;
    }
  }
}

std::optional<std::string> TextReader::line() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const bool first = position_ == 0;
  std::string text;
  if (!read_until("\n", text)) {
    return std::nullopt;
  }
  if (text.ends_with('\r')) {
    text.pop_back();
  }
  if (first && text.contains('\r')) {
    throw FileError("its lines end in a bare carriage return: save it with Unix or Windows line ends");
  }
  return first && text.starts_with(byte_order_mark) ? text.substr(byte_order_mark.size()) : text;
}

std::string TextReader::word() {
  std::string text;
  while (read_until(" \t\r\n\f\v,", text) && text.empty()) {
  }
  return text;
}

} // namespace cubrick::io
