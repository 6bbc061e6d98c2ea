#pragma once

#include "core/fail.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubrick::io {

constexpr std::string_view kBlanks = " \t\r\n\f\v";

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// ASCII only, so the locale does not matter.
inline std::string lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return lower;
}

/// The pieces between runs of separators.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators = kBlanks) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

/// Throws FileError, naming `field`, unless the whole text is a T.
template <class T> T parse_number(std::string_view text, std::string_view field) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  T number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    fail<FileError>("'{:.40}' in its {} is not a valid {}", text, field, std::is_integral_v<T> ? "integer" : "number");
  }
  return number;
}

/// Throws FileError, naming `field`, unless the text is `count` numbers.
template <class T>
std::vector<T> parse_numbers(std::string_view text, std::size_t count, std::string_view field,
                             std::string_view separators = kBlanks) {
  std::vector<T> numbers;
  for (const std::string_view piece : split(text, separators)) {
    numbers.push_back(parse_number<T>(piece, field));
  }
  if (numbers.size() != count) {
    fail<FileError>("its {} has {} numbers where {} are due", field, numbers.size(), count);
  }
  return numbers;
}

} // namespace cubrick::io
