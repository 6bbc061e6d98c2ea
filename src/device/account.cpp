#include "device/account.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <regex>

namespace cubrick {

Budget Budget::parse(std::string_view text) {
  static const std::regex form(R"( *(\d+(?:\.\d+)?) *(?:([kmgt])(i?b|i)?|b)? *)", std::regex::icase);
  std::cmatch parts;
  double bytes = INFINITY;
  if (text.size() < 64 && std::regex_match(text.begin(), text.end(), parts, form)) {
    std::from_chars(parts[1].first, parts[1].second, bytes);
    const bool decimal = parts[3] == "b" || parts[3] == "B";
    const std::size_t power = parts[2].matched ? std::string_view("kmgtKMGT").find(*parts[2].first) % 4 + 1 : 0;
    bytes *= std::pow(decimal ? 1000 : 1024, power);
  }
  if (bytes >= 0x1p63) {
    fail<InvalidArgument>("'{:.40}' is no size: write one such as 64MiB, 1.5GiB or 500MB", text);
  }
  return {static_cast<std::uint64_t>(std::llround(bytes))};
}

std::uint64_t Account::charge(std::uint64_t bytes) {
  std::uint64_t used = current_;
  while (bytes <= budget_ - used) {
    if (current_.compare_exchange_weak(used, used + bytes)) {
      return used + bytes;
    }
  }
  throw OverBudget(fmt::format("cannot allocate {} on {}: only {} of the budget of {} are left; free some memory, or "
                               "raise the budget",
                               exact_size(bytes), to_string(device_), exact_size(budget_ - used),
                               readable_size(budget_)),
                   used + bytes);
}

void Account::raise_peak(std::uint64_t total) {
  for (std::uint64_t peak = peak_; peak < total && !peak_.compare_exchange_weak(peak, total);) {
  }
}

MemoryUse Account::use() const {
  const std::uint64_t current = current_;
  return {current, std::max<std::uint64_t>(peak_, current)};
}

} // namespace cubrick
