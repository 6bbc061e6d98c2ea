#include "device/backend.hpp"
#include "hash/passes.hpp"
#include "hash/schedule_cpu.hpp"
#include "parallel/positions.hpp"

#ifdef __CUDACC__
#include "hash/partition_cuda.cuh"
#endif

#include <cubrick/error.hpp>
#include <cubrick/for_each.hpp>

namespace cubrick::hash {
namespace {

template <class Key, class Value> using BulkTable = detail::Table<Key, Value, Sharing::bulk>;

/// Calls `use(table)` with the layout's types.
template <class Use> auto with_table(HashLayout layout, const TableView& view, Use use) {
  const auto with_key = [&]<class Key>(Key) {
    switch (layout.value_bytes) {
    case 0: return use(BulkTable<Key, detail::NoValue>(view));
    case 4: return use(BulkTable<Key, std::uint32_t>(view));
    default: return use(BulkTable<Key, std::uint64_t>(view));
    }
  };
  return layout.key_bytes == 4 ? with_key(std::uint32_t{}) : with_key(std::uint64_t{});
}

/// Calls `use(table, pairs)`.
template <class Use> auto with_pairs(const Target& target, const Batch& batch, Use use) {
  return with_table(target.layout, target.view, [&]<class Table>(const Table& table) {
    return use(table,
               Pairs<Table>{static_cast<const Table::Key*>(batch.keys), static_cast<const Table::Value*>(batch.values),
                            static_cast<std::int64_t>(batch.count)});
  });
}

template <class Table, class Step>
Tally tally([[maybe_unused]] const Context& context, const Table& table, const Pairs<Table>& pairs, const Step& step) {
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    return pairs.count > 0 ? tally_on_gpu(context, table, pairs, step) : Tally{};
  }
#endif
  return run_on_cpu(table, pairs, step);
}

/// The same without a result, so that a GPU need not be waited for.
template <class Table, class Step>
void queue([[maybe_unused]] const Context& context, const Table& table, const Pairs<Table>& pairs, const Step& step) {
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    for_each(context, pairs.count, OnKey<Table, Step>{table, pairs, step});
    return;
  }
#endif
  run_on_cpu(table, pairs, step);
}

template <class Table> void elect(const Context& context, const Election<Table>& election) {
  queue(context, election.table, election.pairs, OpenElection<Table>{election});
  for_each(context, election.pairs.count, Bid<Table>{election});
  for_each(context, election.pairs.count, Judge<Table>{election});
}

/// For the keys of the batch that have none.
template <class Table>
void give_ids(const Context& context, const Table& table, const Pairs<Table>& pairs, std::uint32_t first_id) {
  Buffer<std::uint32_t> slots(context, pairs.count);
  Buffer<std::uint32_t> winners(context, pairs.count);
  elect<Table>(context, {table, pairs, slots.data(), first_id});
  const auto count = static_cast<std::int64_t>(copy_unequal(context, slots, kNoSlot, winners));
  for_each(context, count, GiveId<Table>{table, winners.data(), first_id});
}

template <class Table>
Tally insert_keys(const Context& context, const Table& table, const Pairs<Table>& pairs, Room room) {
  const auto run = [&](auto step) {
    return step.in_order ? run_in_order(table, pairs, step) : tally(context, table, pairs, step);
  };
  const bool in_order = !context.device().is_cuda() && pairs.values != nullptr;
  return room >= Room::uncertain
             ? run(Insert<Table, true>{in_order, false})
             : run(Insert<Table, false>{in_order, room == Room::untouched && pairs.chosen == nullptr});
}

template <class Table>
bool insert_pairs(const Context& context, const Table& table, const Pairs<Table>& pairs, Room room,
                  std::uint32_t& size) {
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    const Partition<Table> partition(context, table, pairs, room);
    const Tally rest = insert_keys(context, table, partition.left(), room);
    size += partition.added() + rest.counted;
    if constexpr (Table::kHasValues) {
      if (rest.repeated) { // The threads came in no order, so which value is the last has yet to be settled.
        Buffer<std::uint32_t> slots(context, partition.left().count);
        const Election<Table> election{table, partition.left(), slots.data(), Election<Table>::kLastWins};
        elect(context, election);
        for_each(context, election.pairs.count, StoreWinner<Table>{election});
      }
    }
    return rest.refused;
  }
#endif
  const Tally all = insert_keys(context, table, pairs, room);
  size += all.counted;
  return all.refused;
}

template <class Table>
bool number_keys(const Context& context, const Table& table, const Pairs<Table>& pairs, Room room,
                 detail::TableCounts& counts) {
  const Tally all = insert_keys(context, table, pairs, room);
  const auto withdraw = [&] {
    for_each(context, table.all_slots(), Withdraw<Table>{table, counts.size});
    counts.erased += all.counted;
  };
  if (all.refused && room == Room::on_trial) {
    withdraw();
  } else if (all.counted > 0) {
    try {
      give_ids(context, table, pairs, counts.size);
    } catch (const OutOfMemory&) {
      withdraw();
      throw;
    }
    counts.size += all.counted;
  }
  return all.refused;
}

struct alignas(16) Chunk {
  std::uint64_t halves[2];
};

struct Reset {
  Header* header;
  Chunk* chunks;

  CUBRICK_INLINE void operator()(std::int64_t at) const {
    chunks[at] = {UINT64_MAX, UINT64_MAX};
    if (at == 0) {
      *header = {};
    }
  }
};

struct WriteCounts {
  detail::TableCounts* target;
  detail::TableCounts counts;

  CUBRICK_INLINE void operator()(std::int64_t /*only*/) const { *target = counts; }
};

} // namespace

std::size_t slot_bytes(HashLayout layout) {
  return with_table(layout, {}, []<class Table>(const Table&) { return sizeof(typename Table::Slot); });
}

void reset(const Target& table) {
  const std::size_t bytes =
      table.view.slot_count * slot_bytes(table.layout) + std::size_t{detail::kSideBuckets} * detail::kBucketBytes;
  for_each(table.context, static_cast<std::int64_t>(bytes / sizeof(Chunk)),
           Reset{reinterpret_cast<Header*>(table.view.counts), static_cast<Chunk*>(table.view.slots)});
}

void write_counts(const Target& table, detail::TableCounts counts) {
  for_each(table.context, 1, WriteCounts{table.view.counts, counts});
}

bool insert(const Target& table, const Batch& batch, Room room, detail::TableCounts& counts) {
  return with_pairs(table, batch, [&]<class Table>(const Table& typed, const Pairs<Table>& pairs) {
    if constexpr (std::is_same_v<typename Table::Value, std::uint32_t>) {
      if (table.layout.numbered) {
        return number_keys(table.context, typed, pairs, room, counts);
      }
    }
    return insert_pairs(table.context, typed, pairs, room, counts.size);
  });
}

std::size_t count_absent(const Target& table, const Batch& batch) {
  return with_pairs(table, batch, [&]<class Table>(const Table& typed, const Pairs<Table>& pairs) {
    return tally(table.context, typed, pairs, Find<Table>{}).counted;
  });
}

Buffer<std::int64_t> positions_of_absent(const Target& table, const Batch& batch) {
  Buffer<std::uint8_t> found(table.context, batch.count);
  find(table, batch, nullptr, found.data());
  return positions_of(table.context, found, 0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the steps write it
void find(const Target& table, const Batch& batch, void* values, std::uint8_t* found) {
  with_pairs(table, batch, [&]<class Table>(const Table& typed, const Pairs<Table>& pairs) {
    queue(table.context, typed, pairs,
          Find<Table>{static_cast<Table::Value*>(values), found, table.layout.numbered ? UINT32_MAX : 0});
  });
}

std::size_t erase(const Target& table, const Batch& batch) {
  return with_pairs(table, batch, [&]<class Table>(const Table& typed, const Pairs<Table>& pairs) {
    return tally(table.context, typed, pairs, Erase<Table>{}).counted;
  });
}

void list(const Target& table, std::size_t size, void* keys, void* values) {
  with_table(table.layout, table.view, [&]<class Table>(const Table& typed) {
    Buffer<std::uint8_t> taken(table.context, typed.all_slots());
    for_each(table.context, typed.all_slots(), FlagTaken<Table>{typed, taken.data()});
    const Buffer<std::int64_t> slots = positions_of(table.context, taken, 1);
    for_each(table.context, static_cast<std::int64_t>(std::min(size, slots.size())),
             Gather<Table>{typed, slots.data(), static_cast<Table::Key*>(keys), static_cast<Table::Value*>(values)});
  });
}

void sweep_in_place(const Target& table) {
  with_table(table.layout, table.view, [&]<class Table>(const Table& typed) {
    std::uint32_t* const flag = &reinterpret_cast<Header*>(table.view.counts)->moved;
    for (std::uint32_t moved = 1; moved != 0;) {
      moved = 0;
      table.context.backend().copy_in(flag, &moved, sizeof moved);
      for_each(table.context, table.view.slot_count, MoveCloser<Table>{typed, flag});
      table.context.backend().copy_out(&moved, flag, sizeof moved);
    }
    for_each(table.context, typed.all_slots(), EmptyErased<Table>{typed});
  });
}

void copy_entries(const Target& from, const TableView& to) {
  with_table(from.layout, from.view, [&]<class Table>(const Table& typed) {
    for_each(from.context, typed.all_slots(), CopyEntry<Table>{typed, Table(to)});
  });
}

} // namespace cubrick::hash
