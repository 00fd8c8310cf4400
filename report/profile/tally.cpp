#include "report/profile/tally.hpp"

#include <otf2/OTF2_Definitions.h>

namespace trace_run::report {
namespace {

// An uncontended lock takes far less.
constexpr Time shortest_lock_wait = 1000;

class Tally final : public Scanner {
public:
    explicit Tally(TraceView& trace)
        : trace_(trace),
          defs_(trace.definitions()),
          window_(trace.selection()),
          is_ours_(trace.is_ours()),
          files_(defs_),
          open_(defs_.locations.size()),
          has_forked_(defs_.locations.size()),
          processes_(defs_.processes.size()),
          allocation_size_(defs_.attribute("ALLOCATION_SIZE")),
          result_address_(defs_.attribute("RESULT_ADDRESS")),
          argument_address_(defs_.attribute("ARGUMENT_ADDRESS")),
          deallocation_size_(defs_.attribute("DEALLOCATION_SIZE")) {}

    void begin(const Lane& lane) override {
        if (!processes_[lane.process]) processes_[lane.process] = std::make_unique<ProcessState>();
    }

    void end(const Lane& lane) override {
        own(lane).lifetimes[{lane.location}] = {lane.first, lane.now};
    }

    void finish(Index process) override {
        const std::unique_ptr<ProcessState> state = std::move(processes_[process]);
        if (!state) return;
        for (const auto& [address, block] : state->blocks) {
            Unfreed& left = state->unfreed[{block.first}];
            ++left.blocks;
            left.bytes += block.second;
        }
        outbox.put(TallyHeading{process, state->allocations, state->allocated});
        outbox.put_entries(state->sites);
        outbox.put_entries(state->totals);
        outbox.put_entries(state->unfreed);
        outbox.put_entries(state->lifetimes);
        outbox.put_entries(state->heap_peaks);
    }

    void enter(const Lane& lane, const Call& call) override {
        Open& open = open_[lane.location].emplace_back();
        if (defs_.regions[call.region].role == OTF2_REGION_ROLE_PARALLEL) {
            open.is_workers = !has_forked_[lane.location];
            has_forked_[lane.location] = false;
        }
        if (const Event* size = lane.attribute(allocation_size_)) open.asked = size->amount;
        if (const Event* address = lane.attribute(argument_address_);
            address && lane.now < window_.to) {
            own(lane).blocks.erase(address->amount);
        }
    }

    void leave(const Lane& lane, const Call& call) override {
        Open open = open_[lane.location].back();
        open_[lane.location].pop_back();
        const Region& region = defs_.regions[call.region];
        const bool is_own_code = region.api == "user";
        const Time time = window_.share(call);
        if (lane.stack.size() > 1) open_[lane.location].back().inner += time;
        if (!window_.contains(call.enter) && time == 0) return;

        const Index site = site_of(lane, call);
        count_memory(lane, site, open);
        const bool nested = is_ours_ && (lane.is_in_mpis_own_io(defs_) || open.is_workers);
        CallTotals& sums = own(lane).totals[{lane.location, site, open.file, nested ? 1U : 0U}];
        const Time spent = is_own_code ? time - open.inner : time;
        const Time each = spent / static_cast<Time>(std::max<std::uint64_t>(call.count, 1));
        sums.calls += window_.count(call);
        sums.total += spent;
        sums.min = std::min(sums.min, each);
        sums.max = std::max(sums.max, each);
        sums.bytes_out += open.bytes_out;
        sums.bytes_in += open.bytes_in;
        if (region.activity != Activity::lock || region.releases_lock) return;
        // A critical section has its block within it.
        if (const Time waited = time - open.inner; waited >= shortest_lock_wait) {
            ++sums.waits;
            sums.wait += waited;
        }
    }

    void record(const Lane& lane, const Event& event) override {
        if (event.kind == Kind::metric) return follow_heap(lane, event);
        if (is_fork(event)) has_forked_[lane.location] = true;
        if (event.kind == Kind::io_begin) {
            own(lane).transfers.insert(
                {{event.ref, event.id}, {lane.location, event.detail == io_read}});
        }
        const bool ends_read = event.kind == Kind::io_end && end_transfer(lane, event);
        if (lane.stack.empty()) return;
        Open& open = open_[lane.location].back();
        const bool names_handle = event.kind >= Kind::io_open && event.kind <= Kind::io_end;
        if (names_handle && event.ref != none) open.file = files_.of_handles[event.ref];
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
            case Kind::io_end: count_transfer(lane, ends_read, event.amount, open); break;
            default: break;
        }
    }

private:
    struct Open {  // beside a call on the stack
        Index file = none;
        Time inner = 0;
        std::uint64_t bytes_out = 0;
        std::uint64_t bytes_in = 0;
        std::uint64_t asked = 0;  // of an allocator
        bool is_workers = false;  // a parallel region that another thread has opened
    };
    struct Transfer {
        Index location = none;
        bool is_read = false;
    };
    struct ProcessState : ProcessTally {
        std::uint64_t allocations = 0;
        std::uint64_t allocated = 0;
        // The site and the bytes of each address.
        std::unordered_map<std::uint64_t, std::pair<Index, std::uint64_t>> blocks;
        // Those in progress, by handle and matching id.
        std::multimap<std::pair<Index, std::uint64_t>, Transfer> transfers;
    };

    ProcessState& own(const Lane& lane) { return *processes_[lane.process]; }

    // One for each function, caller and line. A program's region has no call path of its own.
    Index site_of(const Lane& lane, const Call& call) {
        const CallPaths& paths = trace_.paths();
        if (defs_.regions[call.region].is_program)
            return own(lane).sites.index_of({call.region, none, none});
        const CallPath& path = paths[call.path];
        return own(lane).sites.index_of({call.region, paths[path.parent].region, path.site});
    }

    // Whether it was a read. Threads use the same ids, but one may also complete another's request.
    bool end_transfer(const Lane& lane, const Event& event) {
        auto& transfers = own(lane).transfers;
        const auto [first, last] = transfers.equal_range({event.ref, event.id});
        if (first == last) return false;
        const auto own_one = std::find_if(first, last, [&lane](const auto& entry) {
            return entry.second.location == lane.location;
        });
        return transfers.extract(own_one != last ? own_one : first).mapped().is_read;
    }

    // One wait may complete transfers on many files.
    void count_transfer(const Lane& lane, bool is_read, std::uint64_t bytes, Open& open) {
        if (defs_.regions[lane.stack.back().region].activity == Activity::io) {
            (is_read ? open.bytes_in : open.bytes_out) += bytes;
            return;
        }
        CallTotals& sums = own(lane).totals[{lane.location, site_of(lane, lane.stack.back()),
                                             std::exchange(open.file, none), 0}];
        (is_read ? sums.bytes_in : sums.bytes_out) += bytes;
    }

    void count_memory(const Lane& lane, Index site, Open& open) {
        if (lane.attributes.empty() || lane.now >= window_.to) return;
        if (const Event* size = lane.attribute(deallocation_size_)) open.bytes_in += size->amount;
        const Event* address = lane.attribute(result_address_);
        if (address == nullptr || address->amount == 0) return;
        ProcessState& heap = own(lane);
        open.bytes_out += open.asked;
        ++heap.allocations;
        heap.allocated += open.asked;
        heap.blocks[address->amount] = {site, open.asked};
    }

    void follow_heap(const Lane& lane, const Event& event) {
        const Metric& metric = defs_.metrics[event.ref];
        const bool is_heap = metric.name == "Host Memory" || metric.name == "Process memory usage";
        if (!is_heap || event.time >= window_.to) return;
        std::uint64_t& peak =
            own(lane).heap_peaks[{metric.process == none ? lane.process : metric.process}];
        peak = std::max(event.time < window_.from ? 0 : peak, event.amount);
    }

    TraceView& trace_;
    const Definitions& defs_;
    const Selection& window_;
    bool is_ours_;
    NumberedFiles files_;
    std::vector<std::vector<Open>> open_;  // of each location
    std::vector<bool> has_forked_;         // likewise
    std::vector<std::unique_ptr<ProcessState>> processes_;
    Index allocation_size_;
    Index result_address_;
    Index argument_address_;
    Index deallocation_size_;
};

}  // namespace

const Scan tally_scan("tally", std::type_identity<Tally>{});

NumberedFiles::NumberedFiles(const Definitions& definitions) {
    for (const IoHandle& handle : definitions.handles) {
        const auto id = static_cast<Index>(by_path.size());
        of_handles.push_back(handle.inner ? none
                                          : by_path.try_emplace(handle.path, id).first->second);
    }
}

}  // namespace trace_run::report
