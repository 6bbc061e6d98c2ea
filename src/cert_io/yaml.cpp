#include "cert_io/yaml.hpp"

#include <set>

namespace cubrick::io {
namespace {

class Parser {
public:
  explicit Parser(std::string_view text) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(std::to_address(text.begin())),
                                 text.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { yaml_parser_delete(&parser_); }

  /// Null at the end.
  std::shared_ptr<yaml_document_t> next_document() {
    const std::shared_ptr<yaml_document_t> document(new yaml_document_t{}, [](yaml_document_t* old) {
      yaml_document_delete(old);
      delete old;
    });
    if (yaml_parser_load(&parser_, document.get()) == 0) {
      const char* problem = parser_.problem != nullptr ? parser_.problem : "there is not enough memory";
      if (parser_.error == YAML_READER_ERROR) {
        fail<FileError>("byte {}: it is not valid UTF-8 text: {}", parser_.problem_offset, problem);
      }
      fail<FileError>("line {}: it is not valid YAML: {}", parser_.problem_mark.line + 1, problem);
    }
    return yaml_document_get_root_node(document.get()) != nullptr ? document : nullptr;
  }

private:
  yaml_parser_t parser_{};
};

/// libyaml takes time for each open bracket at each token.
void require_shallow(std::string_view text) {
  constexpr int deepest = 1000;
  int depth = 0;
  for (const char c : text) {
    depth = std::max(depth + static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}'), 0);
    if (depth > deepest) {
      fail<FileError>("it has over {} open brackets", deepest);
    }
  }
}

} // namespace

YamlDocument::YamlDocument(std::string_view text) {
  require_shallow(text);
  Parser parser(text);
  document_ = parser.next_document();
  if (!document_) {
    throw FileError("it holds no data");
  }
  while (const auto another = parser.next_document()) {
    if (const yaml_node_t& node = *yaml_document_get_root_node(another.get());
        node.type != YAML_SCALAR_NODE || node.data.scalar.length > 0) {
      YamlNode(another.get(), 1).refuse("a second YAML document begins: save each in its own file");
    }
  }
}

std::string_view YamlNode::text() const {
  if (node_->type != YAML_SCALAR_NODE) {
    refuse("a list or a map stands where one value is due");
  }
  return {reinterpret_cast<const char*>(node_->data.scalar.value), node_->data.scalar.length};
}

double YamlNode::number() const {
  std::optional<double> number = number_in(text());
  if (!number) { // YAML has a dot before "inf" and "nan".
    std::string word = lowercase(text());
    number = (word.ends_with(".inf") || word == ".nan") ? number_in(word.erase(word.size() - 4, 1)) : std::nullopt;
  }
  if (!number) {
    refuse("'{:.40}' is not a number", text());
  }
  return *number;
}

std::vector<YamlNode> YamlNode::items() const {
  if (node_->type == YAML_SCALAR_NODE && (text().empty() || text() == "~" || text() == "null")) {
    return {};
  }
  if (node_->type != YAML_SEQUENCE_NODE) {
    refuse("a list is due");
  }
  const std::span indices(node_->data.sequence.items.start, node_->data.sequence.items.top);
  return {std::from_range, indices | std::views::transform([&](int index) { return YamlNode(document_, index); })};
}

std::vector<double> YamlNode::numbers() const {
  return {std::from_range, items() | std::views::transform(&YamlNode::number)};
}

std::vector<std::pair<YamlNode, YamlNode>> YamlNode::entries() const {
  if (!is_map()) {
    refuse("a map of names and values is due");
  }
  std::vector<std::pair<YamlNode, YamlNode>> all;
  std::set<std::string_view> keys;
  for (const yaml_node_pair_t& pair : std::span(node_->data.mapping.pairs.start, node_->data.mapping.pairs.top)) {
    const YamlNode key(document_, pair.key);
    if (key.text() == "<<" && key.node_->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
      key.refuse("merge keys are not supported: write the values out");
    }
    if (!keys.insert(key.text()).second) {
      key.refuse("'{:.60}' comes twice", key.text());
    }
    all.emplace_back(key, YamlNode(document_, pair.value));
  }
  return all;
}

std::optional<YamlNode> YamlNode::find(std::string_view key) const {
  for (const auto& [name, value] : entries()) {
    if (name.text() == key) {
      return value;
    }
  }
  return std::nullopt;
}

YamlNode YamlNode::at(std::string_view key) const {
  const std::optional<YamlNode> value = find(key);
  if (!value) {
    refuse("'{}' is missing", key);
  }
  return *value;
}

std::vector<YamlNode> YamlNode::items_at(std::string_view key) const {
  const std::optional<YamlNode> list = find(key);
  return list ? list->items() : std::vector<YamlNode>{};
}

} // namespace cubrick::io
