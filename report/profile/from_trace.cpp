// A function's id is its region, and a thread's its location.
#include "report/profile/from_trace.hpp"

#include <map>

#include "report/reading/flat_map.hpp"
#include "support/profile_schema.hpp"

namespace trace_run::report {
namespace {

// An uncontended lock takes far less.
constexpr Time shortest_lock_wait = 1000;

struct CallTotals {
    std::uint64_t calls = 0;
    Time total = 0;
    Time min = Selection::far;
    Time max = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t waits = 0;
    Time wait = 0;
};

struct Heap {
    std::uint64_t allocations = 0;
    std::uint64_t allocated = 0;
    std::optional<std::uint64_t> peak;
    std::unordered_map<std::uint64_t, std::pair<Index, std::uint64_t>> blocks;  // site and bytes
};

class Tally final : public Visitor {
public:
    explicit Tally(Trace& trace)
        : trace_(trace),
          defs_(trace.definitions()),
          window_(trace.selection()),
          is_ours_(trace.is_ours()),
          lanes_(defs_.locations.size()),
          heaps_(defs_.processes.size()),
          allocation_size_(defs_.attribute("ALLOCATION_SIZE")),
          result_address_(defs_.attribute("RESULT_ADDRESS")),
          argument_address_(defs_.attribute("ARGUMENT_ADDRESS")),
          deallocation_size_(defs_.attribute("DEALLOCATION_SIZE")) {
        for (const IoHandle& handle : defs_.handles) {
            const auto id = static_cast<Index>(files_.size());
            files_of_handles_.push_back(
                handle.inner ? none : files_.try_emplace(handle.path, id).first->second);
        }
    }

    void begin(const Lane& lane) override { lanes_[lane.location].first = lane.first; }
    void end(const Lane& lane) override { lanes_[lane.location].last = lane.now; }

    void enter(const Lane& lane, const Call& /*call*/) override {
        Open& open = lanes_[lane.location].open.emplace_back();
        if (const Event* size = lane.attribute(allocation_size_)) open.asked = size->amount;
        if (const Event* address = lane.attribute(argument_address_);
            address && lane.now < window_.to) {
            heaps_[lane.process].blocks.erase(address->amount);
        }
    }

    void leave(const Lane& lane, const Call& call) override {
        Open open = lanes_[lane.location].open.back();
        lanes_[lane.location].open.pop_back();
        const Region& region = defs_.regions[call.region];
        const bool is_own_code = region.api == "user";
        const Time time = window_.share(call);
        if (lane.stack.size() > 1) lanes_[lane.location].open.back().inner += time;
        if (!window_.contains(call.enter) && time == 0) return;

        const Index site = site_of(call);
        count_memory(lane, site, open);
        const bool nested = is_ours_ && region.api == "io" && lane.stack.size() > 1 &&
                            defs_.regions[lane.stack.end()[-2].region].is_mpi;
        CallTotals& sums = totals_[{lane.location, site, open.file, nested ? 1U : 0U}];
        const Time own = is_own_code ? time - open.inner : time;
        const Time each = own / static_cast<Time>(std::max<std::uint64_t>(call.count, 1));
        sums.calls += window_.count(call);
        sums.total += own;
        sums.min = std::min(sums.min, each);
        sums.max = std::max(sums.max, each);
        sums.bytes_out += open.bytes_out;
        sums.bytes_in += open.bytes_in;
        if (region.activity == Activity::lock && !region.releases_lock &&
            each >= shortest_lock_wait) {
            ++sums.waits;
            sums.wait += own;
        }
    }

    void record(const Lane& lane, const Event& event) override {
        if (event.kind == Kind::metric) return follow_heap(lane, event);
        if (event.kind == Kind::io_begin) {
            is_read_[{lane.process, event.ref, static_cast<Index>(event.id)}] =
                event.detail == io_read;
        }
        if (lane.stack.empty()) return;
        Open& open = lanes_[lane.location].open.back();
        const bool names_handle = event.kind >= Kind::io_open && event.kind <= Kind::io_end;
        if (names_handle && event.ref != none) open.file = files_of_handles_[event.ref];
        if (!window_.contains(event.time)) return;
        switch (event.kind) {
            case Kind::send: open.bytes_out += event.amount; break;
            case Kind::receive: open.bytes_in += event.amount; break;
            case Kind::collective_end:
            case Kind::collective_complete:
            case Kind::rma_put:
            case Kind::rma_get:
            case Kind::rma_atomic:
                open.bytes_out += event.amount;
                open.bytes_in += event.extra;
                break;
            case Kind::io_end: count_transfer(lane, event, open); break;
            default: break;
        }
    }

    void store(support::Database& database) const {
        store_places(database);
        store_sites(database);
        support::Statement row = database.prepare("INSERT INTO files VALUES (?, ?)");
        for (const auto& [path, id] : files_) row.run(id, path);
        row = database.prepare(R"(
            INSERT INTO totals (thread, site, file, nested, calls, timed_calls, total_ns,
                                min_ns, max_ns, bytes_out, bytes_in, waits, wait_ns)
            VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12))");
        for (const auto& [key, sums] : totals_) {
            row.run(key[0], key[1], known(key[2]), key[3], sums.calls, sums.total, sums.min,
                    sums.max, sums.bytes_out, sums.bytes_in, sums.waits, sums.wait);
        }
    }

private:
    struct Open {  // beside a call on the stack
        Index file = none;
        Time inner = 0;
        std::uint64_t bytes_out = 0;
        std::uint64_t bytes_in = 0;
        std::uint64_t asked = 0;  // of an allocator
    };
    struct LaneState {
        Time first = 0;
        Time last = 0;
        std::vector<Open> open;
    };

    // One for each function, caller and line. A program's region has no call path of its own.
    Index site_of(const Call& call) {
        const CallPaths& paths = trace_.paths();
        if (defs_.regions[call.region].is_program)
            return sites_.index_of({call.region, none, none});
        const CallPath& path = paths[call.path];
        return sites_.index_of({call.region, paths[path.parent].region, path.site});
    }

    // One wait may complete transfers on many files.
    void count_transfer(const Lane& lane, const Event& event, Open& open) {
        const bool is_read = is_read_[{lane.process, event.ref, static_cast<Index>(event.id)}];
        if (defs_.regions[lane.stack.back().region].activity == Activity::io) {
            (is_read ? open.bytes_in : open.bytes_out) += event.amount;
            return;
        }
        CallTotals& sums =
            totals_[{lane.location, site_of(lane.stack.back()), std::exchange(open.file, none), 0}];
        (is_read ? sums.bytes_in : sums.bytes_out) += event.amount;
    }

    void count_memory(const Lane& lane, Index site, Open& open) {
        if (lane.attributes.empty() || lane.now >= window_.to) return;
        if (const Event* size = lane.attribute(deallocation_size_)) open.bytes_in += size->amount;
        const Event* address = lane.attribute(result_address_);
        if (address == nullptr || address->amount == 0) return;
        Heap& heap = heaps_[lane.process];
        open.bytes_out += open.asked;
        ++heap.allocations;
        heap.allocated += open.asked;
        heap.blocks[address->amount] = {site, open.asked};
    }

    void follow_heap(const Lane& lane, const Event& event) {
        const Metric& metric = defs_.metrics[event.ref];
        const bool is_heap = metric.name == "Host Memory" || metric.name == "Process memory usage";
        if (!is_heap || event.time >= window_.to) return;
        Heap& heap = heaps_[metric.process == none ? lane.process : metric.process];
        const std::uint64_t before = event.time < window_.from ? 0 : heap.peak.value_or(0);
        heap.peak = std::max(before, event.amount);
    }

    void store_places(support::Database& database) const {
        support::Statement row = database.prepare(R"(
            INSERT INTO nodes (id, name, clock, clock_offset_ns, clock_drift_ppb)
            VALUES (?, ?, '', 0, 0))");
        for (Index node = 0; node < defs_.nodes.size(); ++node)
            row.run(node, defs_.nodes[node].name);
        row = database.prepare(R"(
            INSERT INTO threads (id, process, tid, kind, name, location, start_ns, end_ns)
            VALUES (?, ?, 0, ?, ?, ?, ?, ?))");
        for (Index index = 0; index < defs_.locations.size(); ++index) {
            const Location& place = defs_.locations[index];
            row.run(index, place.process, defs_.is_main_thread(index) ? "main" : "created",
                    place.name, place.id, lanes_[index].first, lanes_[index].last);
        }
        for (Index process = 0; process < defs_.processes.size(); ++process)
            store_process(database, process);
    }

    void store_process(support::Database& database, Index id) const {
        const Process& process = defs_.processes[id];
        database
            .prepare(R"(
            INSERT INTO processes (id, rank, node, pid, parent_pid, program, command, start_ns, end_ns,
                                   ending)
            VALUES (?, ?, ?, 0, 0, ?, '', 0, 0, 'unknown'))")
            .run(id, process.rank, process.node, process.name);
        const Heap& heap = heaps_[id];
        if (!heap.peak && heap.allocations == 0) return;
        std::map<Index, std::pair<std::uint64_t, std::uint64_t>> by_site;  // blocks and bytes
        std::uint64_t unfreed = 0;
        for (const auto& [address, block] : heap.blocks) {
            ++by_site[block.first].first;
            by_site[block.first].second += block.second;
            unfreed += block.second;
        }
        database
            .prepare(R"(
            UPDATE processes SET allocations = ?, allocated_bytes = ?, peak_heap_bytes = ?,
                                 unfreed_blocks = ?, unfreed_bytes = ? WHERE id = ?)")
            .run(heap.allocations, heap.allocated, heap.peak, heap.blocks.size(), unfreed, id);
        support::Statement row = database.prepare(
            "INSERT INTO unfreed (process, site, blocks, bytes, estimated) VALUES (?, ?, ?, ?, 0)");
        for (const auto& [site, left] : by_site) row.run(id, site, left.first, left.second);
    }

    void store_sites(support::Database& database) const {
        support::Statement row =
            database.prepare("INSERT INTO functions (id, name, api, role) VALUES (?, ?, ?, '')");
        for (Index id = 0; id < defs_.regions.size(); ++id) {
            row.run(id, defs_.regions[id].name, defs_.regions[id].api);
        }
        row = database.prepare(R"(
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

    Trace& trace_;
    const Definitions& defs_;
    const Selection& window_;
    bool is_ours_;
    std::vector<LaneState> lanes_;
    std::vector<Heap> heaps_;
    std::map<std::string_view, Index> files_;
    std::vector<Index> files_of_handles_;
    FlatMap<3, bool> is_read_;       // by process, handle and matching id
    FlatMap<3, bool> sites_;         // by region, caller and line
    FlatMap<4, CallTotals> totals_;  // by location, site, file, and whether under MPI-IO
    Index allocation_size_;
    Index result_address_;
    Index argument_address_;
    Index deallocation_size_;
};

}  // namespace

support::Database profile_of(Trace& trace) {
    // Each process in the order of time, because one thread may free what another allocated.
    return profile_of(trace, [&trace](Visitor& tally) {
        trace.read(Trace::Order::nearly_time, Trace::Scope::chosen, {&tally});
    });
}

support::Database profile_of(Trace& trace, const std::function<void(Visitor&)>& read) {
    Tally tally(trace);
    read(tally);
    if (trace.is_ours()) {
        trace.note(
            "with --from or --to the totals are those of the events, without the calls that "
            "were only counted; trace-run --every-call records all");
    }
    support::Database database;
    database.execute(std::string(support::profile_schema) + "BEGIN;");
    tally.store(database);
    database.execute("COMMIT");
    return database;
}

}  // namespace trace_run::report
