#include "io/text_reader.hpp"

#include "core/text.hpp"

#include <cubrick/error.hpp>

#include <algorithm>

namespace cubrick::io {

template <class IsSeparator> std::optional<std::string_view> TextReader::read_until(IsSeparator is_separator) {
  constexpr std::size_t longest_piece = std::size_t{1} << 20;
  joined_.clear();
  for (;;) {
    if (unread_.empty()) {
      unread_ = std::string_view(block_).substr(0, source_->read(std::as_writable_bytes(std::span(block_))));
    }
    if (unread_.empty()) {
      return joined_.empty() ? std::nullopt : std::optional<std::string_view>(joined_);
    }
    const std::string_view piece(unread_.begin(), std::ranges::find_if(unread_, is_separator));
    const bool ends = piece.size() < unread_.size();
    const std::size_t used = piece.size() + (ends ? 1 : 0);
    unread_.remove_prefix(used);
    position_ += used;
    if (ends) {
      return joined_.empty() ? piece : std::string_view(joined_ += piece);
    }
    joined_ += piece;
    if (joined_.size() > longest_piece) {
      throw FileError("it has a line of over 1 MiB where text is due");
    }
  }
}

std::optional<std::string> TextReader::line() {
  const bool first = position_ == 0;
  std::optional<std::string_view> text = read_until([](char c) { return c == '\n'; });
  if (!text) {
    return std::nullopt;
  }
  text->remove_suffix(text->ends_with('\r') ? 1 : 0);
  if (first && text->contains('\r')) {
    throw FileError("its lines end in a bare carriage return: save it with Unix or Windows line ends");
  }
  if (first && (text->starts_with("\xFF\xFE") || text->starts_with("\xFE\xFF"))) {
    throw FileError("it is UTF-16 text: save it as UTF-8 or ASCII");
  }
  return std::string(first ? unmarked(*text) : *text);
}

bool TextReader::skip_line() {
  return read_until([](char c) { return c == '\n'; }).has_value();
}

std::string_view TextReader::word() {
  std::optional<std::string_view> text;
  do {
    text = read_until([](char c) { return c == ' ' || c == ',' || (c >= '\t' && c <= '\r'); });
  } while (text && text->empty());
  return text.value_or("");
}

} // namespace cubrick::io
