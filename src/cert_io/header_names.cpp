#include "cert_io/header_names.hpp"

namespace cubrick::io {
namespace {

/// What a name such as "x", "qw1", "orientationW" or "Z (mm)" stands for.
struct Meaning {
  char axis = '?';
  bool is_orientation = false;

  explicit Meaning(std::string_view name) {
    constexpr std::array<std::string_view, 10> prefixes{"", "q", "p", "t", "r", "o", "pos", "position", "start", "end"};
    constexpr std::array<std::string_view, 3> turns{"quat", "rot", "ori"};
    std::string spaced;
    for (const char letter : name) {
      const bool starts_word = letter >= 'A' && letter <= 'Z' && !spaced.empty() && spaced.back() >= 'a';
      spaced.append(starts_word ? " " : "").push_back(letter);
    }
    const std::string lower = lowercase(spaced);
    for (const std::string_view word : split(lower, " _.-:/()[]0123456789")) {
      const bool is_turn = std::ranges::any_of(turns, [&](std::string_view turn) { return word.starts_with(turn); });
      is_orientation = is_orientation || is_turn || (word.starts_with('q') && word.size() <= 2);
      if (axis == '?' && std::string_view("xyzw").contains(word.back()) &&
          (is_turn || std::ranges::contains(prefixes, word.substr(0, word.size() - 1)))) {
        axis = word.back();
      }
    }
  }
};

} // namespace

std::optional<std::vector<std::size_t>> places_named(std::span<const std::string_view> names, const Columns& groups) {
  const std::vector<Meaning> meanings(names.begin(), names.end());
  const auto is_known = [](const Meaning& meaning) { return meaning.axis != '?' || meaning.is_orientation; };
  if (groups.front().contains('?') || 2 * std::ranges::count_if(meanings, is_known) < std::ssize(names)) {
    return std::nullopt;
  }
  const bool has_quaternions = std::ranges::contains(groups, "xyzw");
  std::vector<std::size_t> places;
  for (const std::string& group : groups) {
    const std::size_t first = places.size();
    const std::span given = std::span(meanings).subspan(first, group.size());
    const bool is_whole = std::ranges::is_permutation(given, group, {}, &Meaning::axis);
    const bool is_quaternion = group.contains('w');
    for (const auto [meaning, due] : std::views::zip(given, group)) {
      const bool is_open = is_quaternion && meaning.is_orientation;
      const bool is_other_axis = !is_whole && meaning.axis != due && (meaning.axis != '?' || is_open);
      if (is_other_axis || (has_quaternions && !is_quaternion && meaning.is_orientation)) {
        fail<FileError>("column {} is called '{:.40}', where {}{} is due", places.size() + 1, names[places.size()],
                        is_quaternion ? "q" : "", due);
      }
      places.push_back(first + group.find(is_whole ? meaning.axis : due));
    }
  }
  return places;
}

} // namespace cubrick::io
