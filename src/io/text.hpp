#pragma once

#include "core/fail.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubrick::io {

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
