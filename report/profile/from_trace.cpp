// A function's id is its region, and a thread's its location.
#include "report/profile/from_trace.hpp"

#include "support/profile_schema.hpp"

namespace trace_run::report {
namespace {

support::Database empty_profile() {
    support::Database database;
    database.execute(std::string(support::profile_schema) + "BEGIN;");
    return database;
}

}  // namespace

EventTotals::EventTotals(Trace& trace)
    : trace_(trace),
      defs_(trace.definitions()),
      database_(empty_profile()),
      lifetimes_(defs_.locations.size()),
      heaps_(defs_.processes.size()) {}

void EventTotals::collect(Inbox& inbox) {
    const auto& heading = inbox.take<TallyHeading>();
    Heap& heap = heaps_[heading.process];
    heap.allocations = heading.allocations;
    heap.allocated = heading.allocated;
    std::vector<Index> sites;
    inbox.take_entries<Key<3>, bool>(
        [&](const Key<3>& key, bool) { sites.push_back(sites_.index_of(key)); });
    support::Statement row = database_.prepare(R"(
        INSERT INTO totals (thread, site, file, nested, calls, timed_calls, total_ns,
                            min_ns, max_ns, bytes_out, bytes_in, waits, wait_ns)
        VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12))");
    inbox.take_entries<Key<4>, CallTotals>([&](const Key<4>& key, const CallTotals& sums) {
        row.run(key[0], sites[key[1]], known(key[2]), key[3], sums.calls, sums.total, sums.min,
                sums.max, sums.bytes_out, sums.bytes_in, sums.waits, sums.wait);
    });
    row = database_.prepare(
        "INSERT INTO unfreed (process, site, blocks, bytes, estimated) VALUES (?, ?, ?, ?, 0)");
    inbox.take_entries<Key<1>, Unfreed>([&](const Key<1>& key, const Unfreed& left) {
        row.run(heading.process, sites[key[0]], left.blocks, left.bytes);
        heap.unfreed.blocks += left.blocks;
        heap.unfreed.bytes += left.bytes;
    });
    inbox.take_entries<Key<1>, Lifetime>(
        [&](const Key<1>& key, const Lifetime& lifetime) { lifetimes_[key[0]] = lifetime; });
    inbox.take_entries<Key<1>, std::uint64_t>([&](const Key<1>& key, std::uint64_t peak) {
        heaps_[key[0]].peak = std::max(heaps_[key[0]].peak.value_or(0), peak);
    });
}

void EventTotals::store_places() {
    support::Statement row = database_.prepare(R"(
        INSERT INTO nodes (id, name, clock, clock_offset_ns, clock_drift_ppb)
        VALUES (?, ?, '', 0, 0))");
    for (Index node = 0; node < defs_.nodes.size(); ++node) row.run(node, defs_.nodes[node].name);
    row = database_.prepare(R"(
        INSERT INTO threads (id, process, tid, kind, name, location, start_ns, end_ns)
        VALUES (?, ?, 0, ?, ?, ?, ?, ?))");
    for (Index index = 0; index < defs_.locations.size(); ++index) {
        const Location& place = defs_.locations[index];
        // A location of metrics or ranges has no time of its own.
        const Lifetime life = place.kind == Location::Kind::other ? Lifetime{} : lifetimes_[index];
        row.run(index, place.process, defs_.is_main_thread(index) ? "main" : "created", place.name,
                place.id, life.first, life.last);
    }
    row = database_.prepare(R"(
        INSERT INTO processes (id, rank, node, pid, parent_pid, program, command, start_ns, end_ns,
                               ending)
        VALUES (?, ?, ?, 0, 0, ?, '', 0, 0, 'unknown'))");
    support::Statement update = database_.prepare(R"(
        UPDATE processes SET allocations = ?, allocated_bytes = ?, peak_heap_bytes = ?,
                             unfreed_blocks = ?, unfreed_bytes = ? WHERE id = ?)");
    for (Index id = 0; id < defs_.processes.size(); ++id) {
        const Process& process = defs_.processes[id];
        row.run(id, process.rank, process.node, process.name);
        const Heap& heap = heaps_[id];
        if (!heap.peak && heap.allocations == 0) continue;
        update.run(heap.allocations, heap.allocated, heap.peak, heap.unfreed.blocks,
                   heap.unfreed.bytes, id);
    }
    row = database_.prepare("INSERT INTO files VALUES (?, ?)");
    const NumberedFiles files(defs_);
    for (const auto& [path, id] : files.by_path) row.run(id, path);
}

void EventTotals::store_sites() {
    support::Statement row =
        database_.prepare("INSERT INTO functions (id, name, api, role) VALUES (?, ?, ?, '')");
    for (Index id = 0; id < defs_.regions.size(); ++id) {
        row.run(id, defs_.regions[id].name, defs_.regions[id].api);
    }
    row = database_.prepare(R"(
            INSERT INTO sites (id, function, module, address, caller, source_file, source_line)
            VALUES (?, ?, '', 0, nullif(?, ''), nullif(?, ''), nullif(?, 0)))");
    const std::string no_name;
    Index id = 0;
    for (const auto& entry : sites_) {
        const auto [region, caller, line] = entry.first;
        const SourceLine source = line == none ? SourceLine{} : defs_.sources[line];
        // Without debug information, our traces give the caller in place of the file.
        const bool has_line = source.line != 0;
        const std::string& name = caller != none ? defs_.regions[caller].name
                                  : has_line     ? no_name
                                                 : source.file;
        row.run(id++, region, name, has_line ? source.file : no_name, source.line);
    }
}

support::Database EventTotals::finish() {
    store_places();
    store_sites();
    database_.execute("COMMIT");
    return std::move(database_);
}

support::Database profile_of(Trace& trace) {
    EventTotals totals(trace);
    // Each process in the order of time, because one thread may free what another allocated.
    trace.read(Trace::Order::nearly_time, Trace::Scope::chosen, {}, {&totals});
    return totals.finish();
}

}  // namespace trace_run::report
