#include "device/account.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace cubrick {

namespace {

/// The bytes in a unit such as "mib", or NaN.
double bytes_in(const std::string& unit) {
  if (unit.empty() || unit == "b") {
    return 1;
  }
  const std::size_t power = std::string_view("kmgt").find(unit.front()) + 1;
  const std::string rest = unit.substr(1);
  const bool known = power > 0 && (rest.empty() || rest == "i" || rest == "ib" || rest == "b");
  return known ? std::pow(rest == "b" ? 1000 : 1024, power) : NAN;
}

} // namespace

Budget Budget::parse(std::string_view text) {
  const std::string_view size = trimmed(text);
  double amount = NAN;
  const char* unit = std::from_chars(size.begin(), size.end(), amount, std::chars_format::fixed).ptr;
  const double bytes = amount * bytes_in(lowercase(trimmed({unit, size.end()})));
  if (std::isnan(bytes) || bytes < 0 || bytes >= 0x1p63) {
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
