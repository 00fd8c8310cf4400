// When a GPU had nothing to do, and what the thread that feeds it was doing instead.
#include "report/analysis/sampled_functions.hpp"
#include "report/arithmetic.hpp"
#include "report/cells.hpp"
#include "report/gpu/choice.hpp"
#include "report/gpu/reports.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

constexpr std::size_t gaps_for_people = 20;
constexpr std::size_t gaps_for_programs = 1000;

struct GpuGap {
    Index device;
    Time start;
    Time end;
    std::string_view before;
    std::string_view after;
    Index thread;
    bool was_queued;  // the work that ends it had been launched when it began

    std::map<Index, Time> in_calls;      // by call path
    std::map<Index, Time> in_functions;  // the program's own, by region
    Time computing = 0;
};

void find_gaps(Index device, const DeviceWork& chosen, bool is_narrowed, const Definitions& defs,
               std::vector<GpuGap>& gaps) {
    if (is_narrowed && chosen.kernels.empty()) return;
    std::vector<LaunchedWork> work;
    std::merge(chosen.kernels.begin(), chosen.kernels.end(), chosen.rest.begin(), chosen.rest.end(),
               std::back_inserter(work),
               [](const LaunchedWork& a, const LaunchedWork& b) { return a.start < b.start; });
    const LaunchedWork* latest = nullptr;
    for (const LaunchedWork& next : work) {
        const bool is_gap = latest != nullptr && next.start > latest->end;
        if (is_gap && (!is_narrowed || (latest->end >= chosen.kernels.front().start &&
                                        next.start <= chosen.kernels.back().start))) {
            const bool has_launch = next.launch.location != none;
            gaps.push_back(
                {device, latest->end, next.start, latest->name, next.name,
                 has_launch ? next.launch.location : defs.processes[next.process].main_thread,
                 has_launch && next.launch.leave <= latest->end});
        }
        if (latest == nullptr || next.end > latest->end) latest = &next;
    }
}

// Charges each stretch of a thread's time to the gaps that it overlaps.
class GapExplainer final : public Visitor {
public:
    GapExplainer(const Definitions& definitions, std::vector<GpuGap>& gaps)
        : defs_(definitions), sampled_(definitions) {
        for (GpuGap& gap : gaps) waiting_[gap.thread].push_back(&gap);
        for (auto& [thread, own] : waiting_) {
            std::sort(own.begin(), own.end(),
                      [](const GpuGap* a, const GpuGap* b) { return a->start > b->start; });
        }
    }

    void begin(const Lane& lane) override {
        ahead_ = std::move(waiting_[lane.location]);
        current_.clear();
    }
    void enter(const Lane& lane, const Call& /*call*/) override {
        charge(lane, std::span(lane.stack).first(lane.stack.size() - 1));
    }
    void leave(const Lane& lane, const Call& /*call*/) override { charge(lane, lane.stack); }
    void record(const Lane& lane, const Event& event) override {
        charge(lane, lane.stack);
        if (event.kind != Kind::sample || event.ref == none || traced_call(lane.stack) != nullptr)
            return;
        for (GpuGap* gap : current_) {
            if (lane.now <= gap->end)
                gap->in_functions[sampled_[event.ref]] += std::max<Time>(event.amount, 1);
        }
    }

private:
    // The outermost: CUDA calls within MPI are MPI's time.
    [[nodiscard]] const Call* traced_call(std::span<const Call> stack) const {
        for (const Call& call : stack) {
            const Region& region = defs_.regions[call.region];
            if (region.activity != Activity::compute || region.api == "osrt") return &call;
        }
        return nullptr;
    }

    void charge(const Lane& lane, std::span<const Call> stack) {
        std::erase_if(current_, [&](const GpuGap* gap) { return gap->end < lane.previous; });
        for (; !ahead_.empty() && ahead_.back()->start < lane.now; ahead_.pop_back()) {
            current_.push_back(ahead_.back());
        }
        for (GpuGap* gap : current_) {
            const Time overlap = std::min(lane.now, gap->end) - std::max(lane.previous, gap->start);
            if (overlap <= 0) continue;
            if (const Call* call = traced_call(stack)) {
                gap->in_calls[call->path] += overlap;
                continue;
            }
            gap->computing += overlap;
            if (!stack.empty() && !defs_.regions[stack.back().region].is_program) {
                gap->in_functions[stack.back().region] += overlap;
            }
        }
    }

    const Definitions& defs_;
    SampledFunctions sampled_;
    std::map<Index, std::vector<GpuGap*>> waiting_;  // by thread, the earliest last
    std::vector<GpuGap*> ahead_;
    std::vector<GpuGap*> current_;
};

std::string_view cause_of(const Region& region) {
    switch (region.activity) {
        case Activity::mpi: return "MPI wait";
        case Activity::io: return "I/O";
        case Activity::lock:
        case Activity::thread_barrier: return "other threads";
        case Activity::idle: return "sleep or wait";
        case Activity::memory: return "allocation";
        case Activity::overhead: return "tracer";
        case Activity::gpu:
            return region.name.find("Synchronize") != std::string::npos ||
                           region.name.ends_with("Query")
                       ? "synchronisation"
                       : "CUDA call";
        default: return "system call";
    }
}

// The kind of cause, its function, its site, and its time.
void add_cause_cells(std::vector<support::Cell>& cells, const GpuGap& gap, const Trace& trace) {
    const std::vector<Region>& regions = trace.definitions().regions;
    const auto call = largest_in(gap.in_calls);
    const Time in_call = gap.in_calls.empty() ? 0 : call->second;
    if (in_call > gap.computing) {
        const Index path = call->first;
        const Region& region = regions[trace.paths()[path].region];
        cells.insert(cells.end(),
                     {cause_of(region), region.name, text_cell(trace.paths().site(path))});
    } else if (!gap.in_functions.empty()) {
        const Index function = largest_in(gap.in_functions)->first;
        cells.insert(cells.end(), {"computation", regions[function].name,
                                   text_cell(short_source(regions[function].source))});
    } else {
        cells.insert(cells.end(), {gap.computing != 0 ? "computation" : "unknown", {}, {}});
    }
    const Time time = std::max(in_call, gap.computing);
    cells.insert(cells.end(), {time, ratio_cell(100 * static_cast<double>(time),
                                                static_cast<double>(gap.end - gap.start))});
}

Tables make_gpu_gaps(Input& input, const Request& request) {
    using support::Unit;
    Trace& trace = input.trace();
    const Definitions& defs = trace.definitions();
    const Gpus gpus(defs);
    const bool for_people = request.format == support::Format::table;
    const std::size_t wanted =
        request.top == 0 ? SIZE_MAX
                         : request.top.value_or(for_people ? gaps_for_people : gaps_for_programs);
    std::vector<GpuGap> gaps;
    const auto keep_longest = [&] {
        std::stable_sort(gaps.begin(), gaps.end(), [](const GpuGap& a, const GpuGap& b) {
            return a.end - a.start > b.end - b.start;
        });
        if (gaps.size() > wanted) gaps.resize(wanted);
    };
    std::size_t count = 0;
    Index device = 0;
    for (const DeviceWork& work : choose_kernels(trace, gpus, request)) {
        const std::size_t before = gaps.size();
        find_gaps(device++, work, !request.own.empty(), defs, gaps);
        count += gaps.size() - before;
        if (gaps.size() > wanted) keep_longest();
    }
    keep_longest();
    if (count > wanted && !request.top && !for_people) {
        trace.note("these are the " + std::to_string(wanted) + " longest gaps; --top 0 gives all");
    }
    GapExplainer explainer(defs, gaps);
    trace.read(Trace::Order::location, Trace::Scope::chosen, {&explainer});

    support::Table table{
        {{"gap_ns", "Gap", Unit::nanoseconds}, {"start_ns", "At", Unit::nanoseconds}}};
    Gpus::add_columns(table, "device", "Device");
    table.columns.insert(table.columns.end(), {{"rank", ""},
                                               {"thread", "Thread"},
                                               {"cause", "Cause"},
                                               {"function", "In"},
                                               {"site", "From"},
                                               {"cause_ns", ""},
                                               {"cause_percent", "Share", Unit::percent},
                                               {"queued", "Queued", Unit::flag},
                                               {"before", ""},
                                               {"after", "Next on the GPU"}});
    if (count > wanted) {
        table.footer = support::counted(count - wanted, "shorter gap") + "; --top 0 shows all.";
    }
    for (const GpuGap& gap : gaps) {
        std::vector<support::Cell> cells{gap.end - gap.start, gap.start};
        gpus.add_cells(cells, gap.device);
        const bool has_thread = gap.thread != none;
        cells.push_back(has_thread ? defs.rank_of(gap.thread) : support::Cell());
        cells.push_back(has_thread ? defs.describe(gap.thread) : support::Cell());
        add_cause_cells(cells, gap, trace);
        cells.insert(cells.end(), {gap.was_queued, gap.before, gap.after});
        table.add(std::move(cells));
    }
    return {std::move(table)};
}

}  // namespace

const Report gpu_gaps_report{
    .name = "gpu_gaps",
    .summary = "The longest idle gaps of the GPUs, and what the host did meanwhile",
    .make = make_gpu_gaps,
    .needs = journal::Api::cuda,
    .options = kernel_options,
    .check = check_kernel_options,
};

}  // namespace trace_run::report
