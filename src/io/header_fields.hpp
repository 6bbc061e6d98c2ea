#pragma once

#include "io/text.hpp"

#include <initializer_list>
#include <map>
#include <set>

namespace cubrick::io {

/// The fields of a text header. Names match whatever their letter case and spaces.
class HeaderFields {
public:
  void add(std::string_view name, std::string_view value) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20;
    bytes_ += name.size() + value.size() + sizeof(decltype(values_)::value_type);
    if (bytes_ > most_bytes) {
      throw FileError("its header is over 16 MiB long");
    }
    const auto [entry, added] = values_.emplace(key(name), trimmed(value));
    if (!added && entry->second != trimmed(value)) {
      contradicted_.insert(entry->first);
    }
  }

  /// The value under the first of these names that is present.
  [[nodiscard]] std::optional<std::string_view> find(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (const auto entry = values_.find(key(name)); entry != values_.end()) {
        if (contradicted_.contains(entry->first)) {
          fail<FileError>("its header gives '{}' twice, with different values", name);
        }
        return entry->second;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string_view required(std::string_view name) const {
    if (const auto value = find({name})) {
      return *value;
    }
    fail<FileError>("its header lacks the field '{}'", name);
  }

  template <class T> [[nodiscard]] T number(std::string_view name, T otherwise) const {
    const auto value = find({name});
    return value ? parse_number<T>(*value, name) : otherwise;
  }

private:
  static std::string key(std::string_view name) {
    std::string compact = lowercase(trimmed(name));
    std::erase(compact, ' ');
    return compact;
  }

  std::map<std::string, std::string> values_;
  std::set<std::string> contradicted_;
  std::size_t bytes_ = 0;
};

inline std::size_t axis_count(const HeaderFields& fields, std::string_view name) {
  constexpr int most = 16;
  const int count = parse_number<int>(fields.required(name), name);
  if (count < 1 || count > most) {
    fail<FileError>("its {} is {}, where 1 to {} is due", name, count, most);
  }
  return count;
}

} // namespace cubrick::io
