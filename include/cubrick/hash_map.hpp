#pragma once

#include <cubrick/detail/hash_store.hpp>
#include <cubrick/hash_ref.hpp>

// Hash containers on a context's device. Their calls need no nvcc, take arrays on that device, and run in the order of
// the context's stream. A call that returns a value waits for it. Threads may share the const calls.
namespace cubrick {
namespace detail {

template <HashKey Key, class Ref> class HashOwner {
public:
  [[nodiscard]] const Context& context() const { return store_.context(); }
  [[nodiscard]] std::size_t size() const { return store_.size(); }
  /// The most keys that it holds without growing.
  [[nodiscard]] std::size_t capacity() const { return store_.capacity(); }

  /// Raises the capacity to at least this, or in a table that does not grow, to just this. Sweeps out erased slots if
  /// there are many.
  void reserve(std::size_t capacity) { store_.reserve(capacity); }
  void clear() { store_.clear(); }

  /// For a kernel on the context's stream, or for_each. It never grows the table, and is valid until the owner ends
  /// or its capacity changes.
  [[nodiscard]] Ref ref() { return Ref(store_.lend()); }

  /// Sets each flag to 1 or 0.
  void contains(Items<const Key> keys, Items<std::uint8_t> found) const {
    require_operands(context(), "look keys up", {{"keys", keys}, {"flags", found}});
    store_.find(keys.data(), keys.size(), nullptr, found.data());
  }

protected:
  HashOwner(const Context& context, HashLayout layout, std::size_t capacity, HashOptions options)
      : store_(context, layout, capacity, options) {}

  [[nodiscard]] HashStore& store() { return store_; }
  [[nodiscard]] const HashStore& store() const { return store_; }

  /// Returns how many keys it took out.
  std::size_t erase(Items<const Key> keys) {
    require_operands(context(), "erase keys", {{"keys", keys}});
    return store_.erase(keys.data(), keys.size());
  }

private:
  HashStore store_;
};

} // namespace detail

template <HashKey Key> class HashSet : public detail::HashOwner<Key, HashSetRef<Key>> {
  using Base = detail::HashOwner<Key, HashSetRef<Key>>;

public:
  explicit HashSet(const Context& context, std::size_t capacity = 0, HashOptions options = {})
      : Base(context, {sizeof(Key), 0}, capacity, options) {}

  using Base::erase;

  Inserted insert(Items<const Key> keys) {
    detail::require_operands(this->context(), "insert keys", {{"keys", keys}});
    return this->store().insert(keys.data(), nullptr, keys.size());
  }

  /// In no stated order.
  [[nodiscard]] Buffer<Key> list() const {
    Buffer<Key> keys(this->context(), this->size());
    this->store().list(keys.data(), nullptr);
    return keys;
  }
};

template <HashKey Key, HashValue Value> class HashMap : public detail::HashOwner<Key, HashMapRef<Key, Value>> {
  using Base = detail::HashOwner<Key, HashMapRef<Key, Value>>;

public:
  struct Entries {
    Buffer<Key> keys;
    Buffer<Value> values;
  };

  explicit HashMap(const Context& context, std::size_t capacity = 0, HashOptions options = {})
      : Base(context, {sizeof(Key), sizeof(Value)}, capacity, options) {}

  using Base::erase;

  /// As if each pair were assigned in turn: a key ends with the last of its values.
  Inserted insert(Items<const Key> keys, Items<const Value> values) {
    detail::require_operands(this->context(), "insert keys", {{"keys", keys}, {"values", values}});
    return this->store().insert(keys.data(), values.data(), keys.size());
  }

  /// A key that is absent gets a flag of 0, and a value of all zero bits.
  void find(Items<const Key> keys, Items<Value> values, Items<std::uint8_t> found) const {
    detail::require_operands(this->context(), "look keys up", {{"keys", keys}, {"values", values}, {"flags", found}});
    this->store().find(keys.data(), keys.size(), values.data(), found.data());
  }

  /// In no stated order.
  [[nodiscard]] Entries list() const {
    const std::size_t count = this->size();
    Entries entries{{this->context(), count}, {this->context(), count}};
    this->store().list(entries.keys.data(), entries.values.data());
    return entries;
  }
};

/// Gives each distinct key an id: 0, 1, 2 and so on. Nothing can be erased, so the ids stay dense.
template <HashKey Key> class IdMap : public detail::HashOwner<Key, IdMapRef<Key>> {
  using Base = detail::HashOwner<Key, IdMapRef<Key>>;

public:
  explicit IdMap(const Context& context, std::size_t capacity = 0, HashOptions options = {})
      : Base(context, {sizeof(Key), sizeof(std::uint32_t), true}, capacity, options) {}

  /// New keys are numbered in the order in which they first appear.
  Inserted insert(Items<const Key> keys) {
    detail::require_operands(this->context(), "insert keys", {{"keys", keys}});
    return this->store().insert(keys.data(), nullptr, keys.size());
  }

  /// A key that is absent gets kNoId.
  void find(Items<const Key> keys, Items<std::uint32_t> ids) const {
    detail::require_operands(this->context(), "look keys up", {{"keys", keys}, {"ids", ids}});
    this->store().find(keys.data(), keys.size(), ids.data(), nullptr);
  }

  /// The key of each id.
  [[nodiscard]] Buffer<Key> list() const {
    Buffer<Key> keys(this->context(), this->size());
    this->store().list(keys.data(), nullptr);
    return keys;
  }
};

} // namespace cubrick
