#include "cube/from_totals.hpp"

#include <fmt/core.h>

#include <cmath>
#include <memory>

#include "cube/call_tree.hpp"
#include "cube/matrix.hpp"
#include "cube/system_tree.hpp"
#include "cube/vocabulary.hpp"
#include "support/installation.hpp"

namespace trace_run::cube {
namespace {

// A metric takes 8 bytes for each call path and location. Past this many, the sampled paths with
// the least time count for their callers.
constexpr std::size_t most_values = std::size_t{4} << 20;
constexpr std::size_t fewest_paths = 256;
constexpr double seconds_per_ns = 1e-9;

// In the order of own_metrics. Each kind of bytes that go out is followed by those that come in.
enum OwnMetric : Index {
    visits,
    seconds,
    shortest,
    longest,
    hits,
    events,
    sent,
    put = sent + 2,
    written = put + 2,
    allocated = written + 2,
    copied = allocated + 2  // only with GPUs; with regions, their time comes last
};

std::vector<Metric> own_metrics(bool has_gpus, bool has_regions) {
    std::vector<Metric> metrics{
        {"visits", "Visits", "UINT64", "occ", "Calls of traced functions"},
        {"time", "Time", "DOUBLE", "sec", "Measured in traced calls, and sampled elsewhere", true},
        {"min_time", "Minimum Inclusive Time", "MINDOUBLE", "sec",
         "The thread's shortest call of this function"},
        {"max_time", "Maximum Inclusive Time", "MAXDOUBLE", "sec",
         "The thread's longest call of this function"},
        {"hits", "Hits", "UINT64", "occ", "Stack samples"},
        {std::string(events_metric), "Visits in a trace", "UINT64", "occ",
         "The visits that a trace without window or filter shows; the rest are folded"}};
    for (const auto& [name, description] :
         {std::pair{"bytes_sent", "Bytes sent in messages and collectives"},
          {"bytes_received", "Bytes received in messages and collectives"},
          {"bytes_put", "Bytes sent in one-sided communication"},
          {"bytes_get", "Bytes received in one-sided communication"},
          {"io_bytes_written", "Bytes written to files and sockets"},
          {"io_bytes_read", "Bytes read from files and sockets"},
          {"ALLOCATION_SIZE", "Bytes allocated"},
          {"DEALLOCATION_SIZE", "Bytes given back"}}) {
        metrics.push_back({name, name, "UINT64", "bytes", description});
    }
    if (has_gpus) {
        metrics.push_back(
            {"gpu_bytes", "gpu_bytes", "UINT64", "bytes", "Bytes that GPUs copied or set"});
    }
    if (has_regions) {
        metrics.push_back({"region_time", "Time in regions", "DOUBLE", "sec",
                           "Of a region or an instrumented function, with all that is within it"});
    }
    for (std::size_t id = 0; id < metrics.size(); ++id) metrics[id].id = id;
    return metrics;
}

struct TracedFunction {
    Index region;
    OwnMetric bytes_out;
    bool is_programs;
    bool runs_program_code;  // so that the samples inside it are worth their own call paths
    bool is_construct;
    bool is_region;  // or an instrumented function: its time includes all that happens within it
};

bool is_instrumented(std::string_view role) {
    return role == "compiled_function" || role == "script_function";
}

OwnMetric bytes_metric_of(std::string_view api, std::string_view role) {
    if (api == "malloc") return allocated;
    if (role == "one_sided" || role == "atomic") return put;
    return api == "mpi" && !role.starts_with("file_") ? sent : written;
}

// What one thread did on one call path.
struct Amounts {
    double calls = 0;
    double bytes_out = 0;
    double bytes_in = 0;
};

// What the totals say of one thread and function, but not of each call path.
struct FunctionTotals {
    double calls = 0;
    double events = 0;
    double min_ns = 0;
    double max_ns = 0;
    double total_ns = 0;
};

struct PathPlace {
    std::int64_t parent = -1;
    std::int64_t function = -1;  // if it is a call
    std::int64_t in_call = -1;   // the path of the innermost call around it
    Index region = none;         // none: it counts for its parent
};

class Builder {
public:
    Builder(const Query& query, Period period)
        : query_(query), threads_(describe_system(query, period, anchor_)) {
        read_functions();
        anchor_.metrics = own_metrics(
            std::ranges::any_of(threads_, [](const auto& each) { return each.second.is_gpu; }),
            std::ranges::any_of(functions_,
                                [](const auto& each) { return each.second.is_region; }));
        for (const Metric& metric : anchor_.metrics) {
            values_.emplace_back(metric, anchor_.locations.size());
        }
    }

    Profile build() && {
        read_function_totals();
        read_paths();
        if (paths_.empty()) {
            add_by_site();
        } else {
            add_by_path();
        }
        add_regions();
        add_gpu_work();
        add_programs();
        describe_run();
        const std::vector<Index> places = tree_.describe_in(anchor_);
        const auto values = std::make_shared<const std::vector<Matrix>>(std::move(values_));
        return {std::move(anchor_), [values, places](Index metric, const TakeValue& take) {
                    for (Index node = 0; node < places.size(); ++node) {
                        Index location = 0;
                        for (const double value : values->at(metric).row(node)) {
                            if (value != 0) take(places[node], location, value);
                            ++location;
                        }
                    }
                }};
    }

private:
    void read_functions() {
        for (auto row = query_("SELECT id, name, api, role FROM functions ORDER BY id");
             row.step();) {
            const std::string api = row.text(2);
            const std::string role = row.text(3);
            const Region region{row.text(1), row.text(1), "", std::string(paradigm_for(api)),
                                std::string(role_for(role))};
            const bool is_region = role == "region" || is_instrumented(role);
            const TracedFunction& function =
                functions_[row.integer(0)] = {tree_.region(region),
                                              bytes_metric_of(api, role),
                                              api == "user" || is_region,
                                              region.paradigm == "user" || is_region,
                                              api == "openmp",
                                              is_region};
            by_name_.try_emplace(region.name, &function);
            if (is_instrumented(role)) instrumented_.try_emplace(region.name, function.region);
        }
    }

    Index routine_region(const std::string& name, const std::string& mangled_name,
                         const std::string& file, std::int64_t line) {
        // So that one region has the samples of a function and its visits.
        if (const auto own = instrumented_.find(name); own != instrumented_.end())
            return own->second;
        return tree_.region({name, mangled_name.empty() ? name : mangled_name, file, "sampling",
                             "function", line != 0 ? line : -1});
    }

    void read_paths() {
        auto row = query_(R"(
            SELECT paths.id, coalesce(parent, -1), coalesce(function, -1), name, mangled_name,
                   routines.source_file, routines.source_line
            FROM paths LEFT JOIN routines ON routines.id = paths.routine ORDER BY paths.id)");
        while (row.step()) {
            PathPlace path{row.integer(1), row.integer(2)};
            if (path.parent >= 0) {
                const PathPlace& parent = paths_.at(path.parent);
                // An OpenMP construct has no time of its own to take its children's from.
                const bool is_call =
                    parent.function >= 0 && !functions_.at(parent.function).is_construct;
                path.in_call = is_call ? path.parent : parent.in_call;
            }
            if (path.function >= 0) {
                path.region = functions_.at(path.function).region;
            } else if (path.in_call < 0 ||
                       functions_.at(paths_[path.in_call].function).runs_program_code) {
                path.region = routine_region(row.text(3), row.text(4), row.text(5), row.integer(6));
            }
            paths_.resize(row.integer(0) + 1);
            paths_.back() = path;
        }
        join_light_paths();
    }

    void join_light_paths() {
        const std::size_t most = std::max(
            fewest_paths, most_values / std::max<std::size_t>(anchor_.locations.size(), 1));
        if (paths_.size() <= most) return;
        std::vector<double> ns(paths_.size());
        for (auto row = query_("SELECT path, cpu_ns + total_ns FROM path_totals"); row.step();) {
            ns.at(row.integer(0)) += row.real(1);
        }
        std::vector<double> of_routines;
        for (std::size_t id = paths_.size(); id-- > 0;) {
            if (paths_[id].parent >= 0) ns[paths_[id].parent] += ns[id];
            if (paths_[id].function < 0 && paths_[id].region != none) of_routines.push_back(ns[id]);
        }
        if (of_routines.size() <= most) return;
        const auto lightest = of_routines.end() - static_cast<std::ptrdiff_t>(most) - 1;
        std::nth_element(of_routines.begin(), lightest, of_routines.end());
        for (std::size_t id = 0; id < paths_.size(); ++id) {
            if (paths_[id].function < 0 && ns[id] <= *lightest) paths_[id].region = none;
        }
    }

    Index root_of(const ThreadPlace& thread) {
        const auto [root, is_new] = roots_.try_emplace(thread.program);
        if (is_new) {
            const Region program{thread.program, thread.program, "", "measurement", "artificial"};
            root->second = tree_.child(none, tree_.region(program));
        }
        return root->second;
    }

    Index node_of(Index root, std::int64_t path) {
        std::vector<std::int64_t> unknown;
        auto known = nodes_.end();
        for (; path >= 0 && (known = nodes_.find({root, path})) == nodes_.end();
             path = paths_.at(path).parent) {
            unknown.push_back(path);
        }
        Index node = path >= 0 ? known->second : root;
        for (auto each = unknown.rbegin(); each != unknown.rend(); ++each) {
            if (paths_[*each].region != none) node = tree_.child(node, paths_[*each].region);
            nodes_[{root, *each}] = node;
        }
        return node;
    }

    // A path's time is also that of the call around it, or else of the thread, whose own is the
    // rest.
    void add_time(Index node, Index enclosing, const ThreadPlace& thread, double ns) {
        values_[seconds].add(node, thread.location, ns * seconds_per_ns);
        values_[seconds].add(enclosing, thread.location, -ns * seconds_per_ns);
    }

    void add_calls(Index node, std::int64_t thread, std::int64_t function, const Amounts& amounts) {
        const Index location = threads_.at(thread).location;
        const Index bytes_out = functions_.at(function).bytes_out;
        values_[visits].add(node, location, amounts.calls);
        values_[bytes_out].add(node, location, amounts.bytes_out);
        values_[bytes_out + 1].add(node, location, amounts.bytes_in);
        FunctionTotals& left = totals_[{thread, function}];
        if (amounts.calls == 0 || left.calls <= 0) return;
        values_[shortest].add(node, location, left.min_ns * seconds_per_ns);
        values_[longest].add(node, location, left.max_ns * seconds_per_ns);
        // Each path gets its share of what is left, so that the sum is exact.
        const double share = std::round(left.events * std::min(amounts.calls / left.calls, 1.0));
        values_[events].add(node, location, share);
        left.events -= share;
        left.calls -= amounts.calls;
    }

    // What another call allocates for itself is on no call path.
    void read_function_totals() {
        auto row = query_(R"(
            SELECT thread, function, total(calls), total(coalesce(events, calls)),
                   min(CASE WHEN timed_calls > 0 THEN min_ns END), max(max_ns), total(total_ns)
            FROM totals JOIN sites ON sites.id = site JOIN functions ON functions.id = function
            WHERE NOT (nested AND api = 'malloc') GROUP BY 1, 2)");
        while (row.step()) {
            totals_[{row.integer(0), row.integer(1)}] = {row.real(2), row.real(3), row.real(4),
                                                         row.real(5), row.real(6)};
        }
    }

    void add_by_path() {
        auto row = query_(R"(
            SELECT thread, path, calls, total_ns, bytes_out, bytes_in, samples, cpu_ns
            FROM path_totals)");
        while (row.step()) {
            const ThreadPlace& thread = threads_.at(row.integer(0));
            const PathPlace& path = paths_.at(row.integer(1));
            const Index root = root_of(thread);
            const Index node = node_of(root, row.integer(1));
            const bool is_call = path.function >= 0;
            values_[hits].add(node, thread.location, row.real(6));
            add_time(node, node_of(root, path.in_call), thread, row.real(is_call ? 3 : 7));
            if (!is_call) continue;
            add_calls(node, row.integer(0), path.function, {row.real(2), row.real(4), row.real(5)});
        }
    }

    // Without call paths, a function lies below its caller, and that below the program.
    void add_by_site() {
        auto row = query_(R"(
            SELECT thread, function, total(calls),
                   total(CASE WHEN api = 'openmp' AND role = 'function' THEN 0 ELSE total_ns END),
                   total(bytes_out), total(bytes_in),
                   CASE WHEN nested AND api = 'io' THEN '[inside MPI-IO]' ELSE caller END,
                   nested
            FROM totals JOIN sites ON sites.id = site JOIN functions ON functions.id = function
            WHERE NOT (nested AND api = 'malloc') GROUP BY 1, 2, 7)");
        while (row.step()) {
            if (functions_.at(row.integer(1)).is_region) continue;
            const ThreadPlace& thread = threads_.at(row.integer(0));
            const Index root = root_of(thread);
            const std::string name = row.text(6);
            const auto traced = by_name_.find(name);
            const bool is_traced = traced != by_name_.end() && row.integer(7) == 0;
            const Index caller =
                name.empty() ? root
                             : tree_.child(root, is_traced ? traced->second->region
                                                           : routine_region(name, "", "", 0));
            const Index node = tree_.child(caller, functions_.at(row.integer(1)).region);
            // The time of the program's own function is without that of its calls.
            const bool is_in_call = is_traced && !traced->second->is_programs;
            add_time(node, is_in_call ? caller : root, thread, row.real(3));
            add_calls(node, row.integer(0), row.integer(1),
                      {row.real(2), row.real(4), row.real(5)});
        }
    }

    // They have no call paths, and their time is on those of the samples and calls within them.
    void add_regions() {
        for (const auto& [key, totals] : totals_) {
            const auto [thread_id, function] = key;
            if (!functions_.at(function).is_region) continue;
            const ThreadPlace& thread = threads_.at(thread_id);
            const Index node = tree_.child(root_of(thread), functions_.at(function).region);
            values_.back().add(node, thread.location, totals.total_ns * seconds_per_ns);
            add_calls(node, thread_id, function, {totals.calls});
        }
    }

    void add_gpu_work() {
        enum Field { thread_id, kind, name, count, total, least, most, bytes };
        auto row = query_(fmt::format(R"(
            SELECT {}, kind, name, count, total_ns, min_ns, max_ns, bytes
            FROM gpu_totals JOIN (SELECT id FROM gpus) AS gpus ON gpus.id = gpu)",
                                      id_of_gpu_thread));
        while (row.step()) {
            const ThreadPlace& gpu = threads_.at(row.integer(thread_id));
            const Region work{row.text(name), row.text(name), "", "cuda",
                              std::string(role_for(row.text(kind)))};
            const std::string heading =
                journal_role(work.role) == journal::Role::kernel ? "KERNELS" : "COPIES";
            const Index group = tree_.child(
                root_of(gpu), tree_.region({heading, heading, "", "measurement", "artificial"}));
            const Index node = tree_.child(group, tree_.region(work));
            values_[visits].add(node, gpu.location, row.real(count));
            values_[events].add(node, gpu.location, row.real(count));
            values_[seconds].add(node, gpu.location, row.real(total) * seconds_per_ns);
            values_[shortest].add(node, gpu.location, row.real(least) * seconds_per_ns);
            values_[longest].add(node, gpu.location, row.real(most) * seconds_per_ns);
            values_[copied].add(node, gpu.location, row.real(bytes));
        }
    }

    void add_programs() {
        for (const auto& [id, thread] : threads_) {
            if (thread.is_gpu) continue;
            values_[visits].add(root_of(thread), thread.location, 1);
            values_[events].add(root_of(thread), thread.location, 1);
            values_[seconds].add(root_of(thread), thread.location, thread.life_ns * seconds_per_ns);
        }
        // Samples and estimates may add up to more than was measured around them.
        for (const auto& [program, root] : roots_) raise_to_zero(root);
        for (const auto& [key, node] : nodes_) raise_to_zero(node);
    }

    void raise_to_zero(Index node) {
        Index location = 0;
        for (const double own : values_[seconds].row(node)) {
            values_[seconds].add(node, location++, std::max(-own, 0.0));
        }
    }

    // A trace has no call paths for allocations, nearly all of which are folded.
    void describe_run() {
        auto counts = query_(R"(
            WITH RECURSIVE shown AS (
                SELECT paths.* FROM paths LEFT JOIN functions ON functions.id = function
                WHERE api <> 'malloc'
                   OR paths.id IN (SELECT path FROM path_totals WHERE samples > 0)
                UNION SELECT paths.* FROM paths JOIN shown ON shown.parent = paths.id),
            places AS (SELECT coalesce(source_file, caller) AS name, source_line FROM sites
                       UNION SELECT source_file, source_line FROM shown),
            called AS (SELECT * FROM routines WHERE id IN (SELECT routine FROM shown)),
            names AS (SELECT name FROM places UNION SELECT name FROM functions
                      UNION SELECT name FROM called UNION SELECT mangled_name FROM called)
            SELECT (SELECT count(*) FROM places) + (SELECT count(*) FROM shown),
                   (SELECT coalesce(sum(length(name)), 0) FROM names),
                   (SELECT count(*) FROM totals) + (SELECT count(*) FROM path_totals))");
        counts.step();
        anchor_.attributes = {
            {"CUBE_CT_AGGR", "SUM"},
            {std::string(creator_key), fmt::format("{} {}", creator_name, support::version())},
            {std::string(places_key), counts.text(0)},
            {std::string(name_bytes_key), counts.text(1)},
            {std::string(uses_key), counts.text(2)}};
    }

    const Query& query_;
    Anchor anchor_;
    const std::map<std::int64_t, ThreadPlace> threads_;
    CallTree tree_;
    std::vector<Matrix> values_;  // by metric
    std::map<std::int64_t, TracedFunction> functions_;
    std::map<std::string, const TracedFunction*> by_name_;
    std::map<std::string, Index> instrumented_;  // their regions, by name
    std::vector<PathPlace> paths_;
    std::map<std::string, Index> roots_;
    std::map<std::pair<Index, std::int64_t>, Index> nodes_;                   // by root and path
    std::map<std::pair<std::int64_t, std::int64_t>, FunctionTotals> totals_;  // by thread, function
};

}  // namespace

Profile from_totals(const Query& query, Period period) { return Builder(query, period).build(); }

}  // namespace trace_run::cube
