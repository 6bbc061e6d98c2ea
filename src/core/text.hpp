#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cubrick {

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

/// Whether a name ends in one of the endings, which are in lower case, in any letter case.
inline bool has_extension(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [lower = lowercase(name)](auto ending) { return lower.ends_with(ending); });
}

/// Nothing unless the whole text is a T. A floating-point one may be "nan" or "inf".
template <class T = double, class... Base> std::optional<T> number_in(std::string_view text, Base... base) {
  text.remove_prefix(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
  T number{};
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number, base...);
  return error == std::errc{} && end == std::to_address(text.end()) ? std::optional(number) : std::nullopt;
}

/// Without UTF-8's byte-order mark.
inline std::string_view unmarked(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

} // namespace cubrick
