#pragma once

#include "cert_io/formats.hpp"

#include <yaml.h>

namespace cubrick::io {

/// A node of a YamlDocument. Asking it for what it is not throws FileError, with its line.
class YamlNode {
public:
  YamlNode(yaml_document_t* document, int index)
      : document_(document), node_(yaml_document_get_node(document, index)) {}

  [[nodiscard]] bool is_map() const { return node_->type == YAML_MAPPING_NODE; }
  [[nodiscard]] std::string_view text() const;
  [[nodiscard]] double number() const;
  /// A null is an empty list.
  [[nodiscard]] std::vector<YamlNode> items() const;
  [[nodiscard]] std::vector<double> numbers() const;
  /// Keys and values, in order. No key may repeat.
  [[nodiscard]] std::vector<std::pair<YamlNode, YamlNode>> entries() const;
  [[nodiscard]] std::optional<YamlNode> find(std::string_view key) const;
  [[nodiscard]] YamlNode at(std::string_view key) const;
  /// The list under a key, which may be missing.
  [[nodiscard]] std::vector<YamlNode> items_at(std::string_view key) const;

  [[nodiscard]] std::size_t line() const { return node_->start_mark.line + 1; }
  template <class... Args> [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail<FileError>("line {}: {}", line(), fmt::format(format, std::forward<Args>(args)...));
  }

private:
  yaml_document_t* document_;
  const yaml_node_t* node_;
};

/// The one document of a text.
class YamlDocument {
public:
  explicit YamlDocument(std::string_view text);

  [[nodiscard]] YamlNode root() const { return {document_.get(), 1}; }

private:
  std::shared_ptr<yaml_document_t> document_;
};

} // namespace cubrick::io
