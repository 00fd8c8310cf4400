#include "report/gpu/sums.hpp"

#include "report/gpu/launches.hpp"

namespace trace_run::report {
namespace {

constexpr std::string_view gpu_totals_query = R"(
    SELECT name, sum(count), sum(total_ns), min(min_ns), max(max_ns), sum(bytes), kind
    FROM gpu_totals JOIN chosen_processes ON chosen_processes.id = gpu_totals.process
    GROUP BY name, kind
)";

constexpr std::string_view call_totals_query = R"(
    SELECT functions.name, sum(calls), sum(total_ns), min(CASE WHEN timed_calls > 0 THEN min_ns END),
           max(max_ns), functions.api
    FROM own_totals JOIN functions ON functions.id = own_totals.function
    WHERE calls > 0 AND functions.role != 'overhead'
    GROUP BY functions.name, functions.api
)";

enum TotalsField {
    name_field,
    count_field,
    total_field,
    min_field,
    max_field,
    extra_field,
    kind_field
};

void take_totals(StatisticsByName& all, const support::Statement& row) {
    const auto number = [&](int field) { return static_cast<std::uint64_t>(row.integer(field)); };
    entry_for(all, row.text(name_field))
        .set_totals(number(count_field), number(total_field), number(min_field), number(max_field));
}

// nsys's OS runtime is the C library and pthreads.
StatisticsByName* calls_of(HostSums& sums, std::string_view api) {
    if (api == "cuda" || api == "hip") return &sums.cuda_calls;
    return api == "osrt" || api == "io" || api == "pthread" ? &sums.system_calls : nullptr;
}

void add_work(GpuSums& sums, const GpuOperation& work, const Selection& window) {
    const bool starts_inside = window.contains(work.start);
    const bool is_whole = starts_inside && work.end <= window.to;
    const auto time =
        static_cast<std::uint64_t>(is_whole ? work.duration : window.overlap(work.start, work.end));
    if (work.kind == GpuOperation::Kind::kernel)
        return entry_for(sums.kernels, work.name).add(time);
    entry_for(sums.memory_times, work.name).add(time);
    if (starts_inside) entry_for(sums.memory_sizes, work.name).add(work.bytes);
}

class CallSummer final : public Visitor {
public:
    CallSummer(const Trace& trace, HostSums& sums)
        : trace_(trace), sums_(sums), is_ours_(trace.is_ours()) {}

    void begin(const Lane& lane) override {
        const Location& location = trace_.definitions().locations[lane.location];
        const bool is_thread = location.kind == Location::Kind::thread;
        entries_.assign(
            location.kind != Location::Kind::stream ? trace_.definitions().regions.size() : 0,
            nullptr);
        ranges_ =
            is_thread || location.ranges_of != none ? &sums_.pushed_ranges : &sums_.started_ranges;
    }

    void leave(const Lane& lane, const Call& call) override {
        const Selection& window = trace_.selection();
        if (entries_.empty() || !window.touches(call.enter, call.leave)) return;
        if (is_ours_ && lane.is_in_mpis_own_io(trace_.definitions())) return;
        Statistics*& entry = entries_[call.region];
        if (entry == nullptr) {
            const Region& region = trace_.definitions().regions[call.region];
            StatisticsByName* all = is_nvtx_range(region) ? ranges_ : calls_of(sums_, region.api);
            if (all == nullptr) return;
            entry = &entry_for(*all, region.name);
        }
        const auto time = static_cast<std::uint64_t>(window.share(call));
        if (call.count == 1) return entry->add(time);
        entry->count += window.count(call);
        entry->total += time;
    }

private:
    const Trace& trace_;
    HostSums& sums_;
    bool is_ours_;
    StatisticsByName* ranges_ = nullptr;
    std::vector<Statistics*> entries_;  // by region
};

}  // namespace

GpuSums sum_gpu_work(Input& input) {
    GpuSums sums;
    if (input.has_trace()) {
        Trace& trace = input.trace();
        read_operations(trace, Gpus(trace.definitions()),
                        [&](const GpuOperation& work) { add_work(sums, work, trace.selection()); });
        return sums;
    }
    for (auto row = input.profile().query(gpu_totals_query); row.step();) {
        const std::string kind = row.text(kind_field);
        if (kind == "kernel" || kind == "communication") take_totals(sums.kernels, row);
        if (kind != "copy" && kind != "memset") continue;
        take_totals(sums.memory_times, row);
        Statistics& sizes = entry_for(sums.memory_sizes, row.text(name_field));
        sizes.count = static_cast<std::uint64_t>(row.integer(count_field));
        sizes.total = static_cast<std::uint64_t>(row.integer(extra_field));
    }
    return sums;
}

HostSums sum_host_calls(Input& input, const Request& request) {
    HostSums sums;
    if (input.has_trace() || request.is_window()) {
        CallSummer summer(input.trace(), sums);
        input.trace().read(Trace::Order::location, Trace::Scope::chosen, {&summer});
    } else {
        for (auto row = input.profile().query(gpu_totals_query); row.step();) {
            if (row.text(kind_field) == "push_pop") take_totals(sums.pushed_ranges, row);
            if (row.text(kind_field) == "start_end") take_totals(sums.started_ranges, row);
        }
    }
    if (!input.has_own_profile() || request.is_window()) {
        input.note_counted_calls();
        return sums;
    }
    HostSums timed{std::exchange(sums.cuda_calls, {}), std::exchange(sums.system_calls, {})};
    for (auto row = input.profile().query(call_totals_query); row.step();) {
        StatisticsByName* all = calls_of(sums, row.text(extra_field));
        if (all == nullptr) continue;
        all->insert(calls_of(timed, row.text(extra_field))->extract(row.text(name_field)));
        take_totals(*all, row);
    }
    return sums;
}

}  // namespace trace_run::report
