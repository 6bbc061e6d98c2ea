#pragma once

#include "core/fail.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubrick::io {

/// Throws FileError, naming `field`, unless the whole text is a T.
template <class T> T parse_number(std::string_view text, std::string_view field) {
  if (const std::optional<T> number = number_in<T>(text)) {
    return *number;
  }
  fail<FileError>("'{:.40}' in its {} is not a valid {}", text, field, std::is_integral_v<T> ? "integer" : "number");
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
