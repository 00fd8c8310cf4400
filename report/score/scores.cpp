#include "report/score/scores.hpp"

#include <array>
#include <numeric>

#include "cube/vocabulary.hpp"
#include "filter/calls.hpp"
#include "report/score/sizes.hpp"
#include "support/error.hpp"

namespace trace_run::report {
namespace {

using Mark = Score::Mark;

constexpr std::string_view user_type = "USR";
constexpr std::string_view leading_type = "COM";  // user code that leads to a library's calls
constexpr std::string_view tracer_type = "SCOREP";
constexpr std::string_view library_type = "LIB";

constexpr std::array<std::pair<std::string_view, std::string_view>, 12> types_of_paradigms{
    {{"mpi", "MPI"},
     {"openmp", "OMP"},
     {"shmem", "SHMEM"},
     {"pthread", "PTHREAD"},
     {"cuda", "CUDA"},
     {"opencl", "OPENCL"},
     {"openacc", "OPENACC"},
     {"hip", "HIP"},
     {"kokkos", "KOKKOS"},
     {"memory", "MEMORY"},
     {"io", "IO"},
     {"measurement", tracer_type}}};

std::string_view type_of_region(const cube::Region& region) {
    for (const auto& [paradigm, type] : types_of_paradigms) {
        if (region.paradigm == paradigm) return type;
    }
    return region.paradigm.starts_with("libwrap") ? library_type : user_type;
}

// Early versions of Score-P do not say.
std::string paradigm_by_name(std::string_view name) {
    if (name.starts_with("MPI_")) return "mpi";
    if (name.starts_with("!$omp ") || name.starts_with("omp_")) return "openmp";
    return name.starts_with("pthread_") ? "pthread" : "user";
}

cube::Region with_paradigm(cube::Region region) {
    if (region.paradigm.empty() || region.paradigm == "unknown") {
        region.paradigm = paradigm_by_name(region.name);
    }
    return region;
}

bool is_program_code(std::string_view type) { return type == user_type || type == leading_type; }

// Filters only tell MPI from the rest.
journal::Api api_for_filter(const Score& score) {
    return score.type == "MPI" ? journal::Api::mpi : journal::Api::osrt;
}

void sort_by_size(std::vector<Score>& scores) {
    std::vector<std::pair<std::pair<double, double>, std::size_t>> order;
    for (const Score& score : scores) {
        order.push_back({{-score.max_bytes(), -score.seconds}, order.size()});
    }
    std::sort(order.begin(), order.end());
    std::vector<Score> sorted;
    for (const auto& entry : order) sorted.push_back(std::move(scores[entry.second]));
    scores = std::move(sorted);
}

Score& group_of_type(std::vector<Score>& groups, std::string_view type) {
    const auto found = std::find_if(groups.begin(), groups.end(),
                                    [type](const Score& group) { return group.type == type; });
    return found != groups.end() ? *found : groups.emplace_back(Score{type, std::string(type)});
}

std::vector<Score> with_sum_first(Score sum, std::vector<Score> groups) {
    sort_by_size(groups);
    groups.insert(groups.begin(), std::move(sum));
    return groups;
}

}  // namespace

void Score::add(const Score& other) {
    visits += other.visits;
    hits += other.hits;
    seconds += other.seconds;
    bytes.resize(std::max(bytes.size(), other.bytes.size()));
    for (std::size_t process = 0; process < other.bytes.size(); ++process) {
        bytes[process] += other.bytes[process];
    }
}

double Score::total_bytes() const { return std::accumulate(bytes.begin(), bytes.end(), 0.0); }

double Score::max_bytes() const {
    return bytes.empty() ? 0 : *std::max_element(bytes.begin(), bytes.end());
}

Scores::Scores(const CubeSource& source) : source_(source) {
    for (const cube::Region& region : source.profile.anchor.regions) {
        regions_.push_back({type_of_region(with_paradigm(region)), region.name, &region});
    }
    classify();
    read_values();
    std::erase_if(regions_, [](const Score& score) {
        constexpr double rounding_error = 1e-10;
        return score.visits == 0 && score.hits == 0 && score.seconds < rounding_error;
    });
    sort_by_size(regions_);
}

void Scores::classify() {
    const std::vector<cube::Node>& nodes = source_.profile.anchor.nodes;
    std::vector<bool> leads_to_call(nodes.size());
    for (std::size_t index = nodes.size(); index-- > 0;) {
        std::string_view& type = regions_[nodes[index].region].type;
        if (leads_to_call[index] && type == user_type) type = leading_type;
        const bool is_call = !is_program_code(type) && type != tracer_type;
        if ((leads_to_call[index] || is_call) && nodes[index].parent != cube::none) {
            leads_to_call[nodes[index].parent] = true;
        }
    }
}

void Scores::read_values() {
    const cube::Anchor& anchor = source_.profile.anchor;
    for (const char* metric : {"visits", "time"}) {
        if (anchor.find_metric(metric)) continue;
        throw support::Error(
            "{} has no metric '{}'; give the profile.cubex that Score-P or trace-run wrote",
            source_.path, metric);
    }
    const auto score_at = [&](cube::Index node) -> Score& {
        return regions_[anchor.nodes[node].region];
    };
    const auto sum_up = [&](std::string_view metric, double Score::*field) {
        source_.read(metric, [&](cube::Index node, cube::Index, double value) {
            score_at(node).*field += value;
        });
    };
    sum_up("visits", &Score::visits);
    sum_up("hits", &Score::hits);
    sum_up("time", &Score::seconds);
    sum_up("region_time", &Score::region_seconds);
    for (Score& score : regions_) {
        score.seconds = std::max(score.seconds, 0.0);
        has_hits_ |= score.hits != 0;
    }

    const TraceSizes sizes(anchor, source_.is_ours, has_hits_);
    std::vector<double> visit_bytes;
    for (const cube::Region& region : anchor.regions) {
        visit_bytes.push_back(sizes.of_visit(with_paradigm(region)));
    }
    const auto add_bytes = [&](Score& score, cube::Index location, double bytes) {
        score.bytes.resize(anchor.groups.size());
        score.bytes[anchor.locations[location].group] += bytes;
    };
    const double definitions_share =
        sizes.of_definitions() /
        static_cast<double>(std::max<std::size_t>(anchor.locations.size(), 1));
    source_.read(
        source_.is_ours ? cube::events_metric : "visits",
        [&](cube::Index node, cube::Index location, double count) {
            const auto [region, parent] = anchor.nodes[node];
            add_bytes(regions_[region], location,
                      count * visit_bytes[region] + (parent == cube::none ? definitions_share : 0));
        });
    source_.read("hits", [&](cube::Index node, cube::Index location, double count) {
        add_bytes(score_at(node), location, count * sizes.of_sample());
    });
}

std::vector<Score> Scores::groups() const {
    Score all{"ALL", "ALL"};
    std::vector<Score> groups;
    for (const Score& score : regions_) {
        all.add(score);
        group_of_type(groups, score.type).add(score);
    }
    return with_sum_first(all, groups);
}

std::vector<Score> Scores::apply(filter::Rules rules) {
    const filter::CallFilter calls(rules);
    const auto goes = [&](const Score& score) {
        const cube::Region& region = *score.region;
        if (source_.is_ours && !is_program_code(score.type) && score.type != tracer_type) {
            return calls.drops(region.name, api_for_filter(score), cube::journal_role(region.role));
        }
        return is_expendable(score) &&
               filter::excludes(rules, {region.name, region.mangled_name, region.file});
    };
    Score all{.type = "ALL", .name = "ALL-FLT", .mark = Mark::goes_in_part};
    std::vector<Score> groups;
    for (Score& score : regions_) {
        score.mark = goes(score) ? Mark::goes : Mark::stays;
        Score& group = group_of_type(groups, score.mark == Mark::goes ? "FLT" : score.type);
        group.add(score);
        if (score.mark == Mark::goes) {
            group.mark = Mark::goes;
            continue;
        }
        all.add(score);
        group.name = std::string(group.type) + "-FLT";
        if (group.mark != Mark::goes_in_part) {
            group.mark = is_expendable(score) ? Mark::goes_in_part : Mark::stays;
        }
    }
    return with_sum_first(all, groups);
}

// Score-P filters only the program's functions and wrapped libraries. trace-run has the functions
// from samples, which no filter makes fewer.
bool Scores::is_expendable(const Score& score) const {
    if (!source_.is_ours) return is_program_code(score.type) || score.type == library_type;
    const cube::Region& region = *score.region;
    return score.type != tracer_type && region.paradigm != "sampling" &&
           filter::tie_of(region.name, api_for_filter(score), cube::journal_role(region.role)) ==
               filter::Tie::none;
}

}  // namespace trace_run::report
