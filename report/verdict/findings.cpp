// The rules that look at totals. The others are in wait_findings.cpp and openmp_findings.cpp.
#include "report/verdict/findings.hpp"

#include <fmt/core.h>

#include <cmath>

#include "report/analysis/sampled_functions.hpp"
#include "report/arithmetic.hpp"
#include "report/verdict/busiest_function.hpp"
#include "support/units.hpp"

namespace trace_run::report {
namespace {

using support::counted;
using support::human_bytes;
using support::human_duration;

// For what every program has to do some of.
constexpr double least_share_of_necessities = 0.1;
// Shares of less than this mean nothing, where the run is little but MPI_Init.
constexpr Time shortest_run = 20'000'000;

constexpr std::uint64_t tiny_message_bytes = 1024;
constexpr std::uint64_t fewest_calls_of_a_flood = 1000;
constexpr Time longest_call_of_a_flood = 50'000;

// Some spots as one.
struct Heading {
    Spot sum;
    Place place;  // of the costliest
    Time most = -1;

    void add(const Place& where, const Spot& spot, Time time) {
        sum.time += time;
        sum.calls += spot.calls;
        sum.transfers += spot.transfers;
        sum.bytes += spot.bytes;
        sum.longest.keep_longer(spot.longest);
        for (const auto& [process, own] : spot.by_process) sum.by_process[process] += own;
        if (time <= most) return;
        most = time;
        place = where;
    }

    // "in", or "mostly in" and the like if there are other places.
    [[nodiscard]] std::string where() const {
        const double part = share_of(most, sum.time);
        if (part >= 0.95) return "in " + place.in_words();
        return fmt::format("{} of it in {}", percent_text(part), place.in_words());
    }
};

bool is_part_of_flood(const Spot& spot) {
    return spot.sort == Spot::Sort::call && spot.activity == Activity::mpi &&
           spot.calls >= fewest_calls_of_a_flood &&
           spot.bytes <= tiny_message_bytes * spot.transfers &&
           spot.time - spot.unfinished <= longest_call_of_a_flood * static_cast<Time>(spot.calls);
}

bool is_slower_than_any_network(const Spot& spot) {
    constexpr double latency_ns = 200'000;
    constexpr double ns_per_byte = 20;
    return spot.transfers != 0 &&
           static_cast<double>(spot.time) > latency_ns * static_cast<double>(spot.transfers) +
                                                ns_per_byte * static_cast<double>(spot.bytes);
}

// Not "messages", of which each is counted at both ends.
std::string transfers_in_words(const Spot& spot) {
    return counted(spot.transfers, "send, receive or collective",
                   "sends, receives and collectives");
}

const ThreadTime& busiest_of(const std::vector<const ThreadTime*>& threads) {
    return **std::max_element(
        threads.begin(), threads.end(),
        [](const auto* one, const auto* other) { return one->outside_mpi < other->outside_mpi; });
}

class Rules {
public:
    explicit Rules(const Evidence& evidence) : evidence_(evidence), sheet_(evidence.sheet) {}

    std::vector<Finding> apply() {
        const Heading flood = gather(is_part_of_flood);
        is_flood_ = flood.sum.transfers >= fewest_calls_of_a_flood;
        if (sheet_.has_events) {
            waiting_ = add_wait_findings(evidence_, is_flood_, findings_);
            find_imbalance_in_uncharged_calls();
        } else {
            find_imbalance_in_totals();
        }
        find_stuck_calls();
        if (is_flood_) find_flood(flood);
        find_transfers();
        find_polling();
        find_io();
        find_contention();
        add_openmp_findings(evidence_, findings_);
        find_allocation();
        find_idle_gpus();
        find_overhead();
        return std::move(findings_);
    }

private:
    [[nodiscard]] Heading gather(auto is_wanted) const {
        Heading heading;
        for (const auto& [key, spot] : sheet_.spots) {
            if (is_wanted(spot))
                heading.add(key.first, spot, std::max<Time>(0, spot.time - spot.unfinished));
        }
        return heading;
    }

    // Those with at least a fifth of the largest time.
    [[nodiscard]] std::vector<std::uint32_t> ranks_in(const Spot& spot) const {
        Time most = 0;
        for (const auto& [process, time] : spot.by_process) most = std::max(most, time);
        std::vector<Index> processes;
        for (const auto& [process, time] : spot.by_process) {
            if (5 * time >= most) processes.push_back(process);
        }
        return sheet_.ranks_of(processes);
    }

    // Begins the text with the cost. Gives null if that is less than `least` of the whole.
    Finding* add(std::string_view kind, const Heading& heading, Time cost, Time whole, double least,
                 std::string_view next_report) {
        const double share = share_of(cost, whole);
        if (share < least) return nullptr;
        const std::string opening =
            fmt::format("{} of the {} ({})", percent_text(share),
                        whole == evidence_.run ? "run" : "threads' time", human_duration(cost));
        return &findings_.emplace_back(Finding{kind,
                                               cost,
                                               share,
                                               ranks_in(heading.sum),
                                               heading.place,
                                               {},
                                               opening,
                                               next_report,
                                               heading.sum.longest});
    }

    [[nodiscard]] std::string on_ranks(const Finding& finding) const {
        if (finding.ranks.empty() || (sheet_.counted_processes() == 1 && !sheet_.lacks_ranks))
            return "";
        if (finding.ranks.size() == sheet_.counted_processes() && !sheet_.lacks_ranks)
            return ", on all ranks";
        return ", on " + support::named_ranks(finding.ranks);
    }

    // None if there are several jobs.
    [[nodiscard]] std::vector<const ThreadTime*> main_threads_of_job() const {
        std::vector<const ThreadTime*> found;
        if (evidence_.efficiencies.jobs > 1) return found;
        for (const ThreadTime& thread : sheet_.threads) {
            if (thread.is_main && sheet_.processes[thread.process].rank) found.push_back(&thread);
        }
        return found;
    }

    [[nodiscard]] bool is_transfer(const Spot& spot) const {
        return spot.sort == Spot::Sort::call && spot.activity == Activity::mpi &&
               !(is_flood_ && is_part_of_flood(spot));
    }

    // Without events there are no waits, but the rank that is outside MPI longest is waited for.
    void find_imbalance_in_totals() {
        const std::vector<const ThreadTime*> ranks = main_threads_of_job();
        if (ranks.size() < 2) return;
        const ThreadTime& busiest = busiest_of(ranks);
        Time less_work = 0;
        for (const ThreadTime* thread : ranks)
            less_work += busiest.outside_mpi - thread->outside_mpi;
        Heading mpi = gather([](const Spot& spot) {
            return spot.is_mpi && spot.sort != Spot::Sort::mpi_start_or_end;
        });
        const Time in_calls = mpi.sum.time;
        for (const auto& [key, spot] : sheet_.spots) {
            if (spot.waiting != 0) mpi.add(key.first, spot, spot.waiting);  // in MPI_Finalize
        }
        const Time lost = std::min(less_work, mpi.sum.time);
        mpi_left_ = std::min(1.0, share_of(mpi.sum.time - lost, in_calls));
        tell_imbalance(busiest, mpi, lost, less_work / (std::ssize(ranks) - 1));
    }

    // Calls such as MPI_Alltoallv are never charged a wait. What a rank spends longer in them than
    // the busiest rank does is waiting too, as far as it has less to do.
    void find_imbalance_in_uncharged_calls() {
        const std::vector<const ThreadTime*> ranks = main_threads_of_job();
        if (ranks.size() < 2 || sheet_.lacks_partners) return;
        const ThreadTime& busiest = busiest_of(ranks);
        Heading calls = gather([&](const Spot& spot) {
            return is_transfer(spot) && spot.waiting == 0 && spot.unfinished == 0 &&
                   spot.by_process.contains(busiest.process);
        });
        std::map<Index, Time>& times = calls.sum.by_process;
        Time lost = 0;
        Time less_work = 0;
        for (const ThreadTime* thread : ranks) {
            const Time less = busiest.outside_mpi - thread->outside_mpi;
            const Time charged = thread->split[Use::waiting] - thread->at_barriers;
            lost += std::max<Time>(
                0, std::min(less - charged, times[thread->process] - times[busiest.process]));
            less_work += less;
        }
        if (share_of(lost, evidence_.run) < least_share_of_necessities) return;
        uncharged_waiting_ = lost;
        tell_imbalance(busiest, calls, lost, less_work / (std::ssize(ranks) - 1));
    }

    void tell_imbalance(const ThreadTime& busiest, const Heading& mpi, Time lost, Time excess) {
        Finding* found = add("slow_rank", mpi, lost, evidence_.run, least_share, "ranks");
        if (found == nullptr) return;
        found->ranks = sheet_.ranks_of({busiest.process});
        found->text += fmt::format(
            " is lost to imbalance. {} spends {} more outside MPI than the others, which are "
            "mostly in {} meanwhile.",
            ranks_as_subject(found->ranks), human_duration(excess), mpi.place.in_words());
        // The profile's samples are of the whole run.
        if (sheet_.has_totals) name_cause(*found, excess);
    }

    // Samples lack the time without a processor, so they need to explain only a part of the excess.
    void name_cause(Finding& finding, Time excess) const {
        const auto busiest =
            busiest_function_of(evidence_.input.own_profile(), finding.ranks.front());
        if (!busiest ||
            static_cast<double>(busiest->excess) < enough_samples * static_cast<double>(excess)) {
            if (sheet_.has_events) return;
            finding.text += sheet_.lacks_partners ? " A trace of all ranks shows why."
                                                  : " A run with --mode trace shows why.";
            return;
        }
        finding.cause = busiest->place;
        finding.text += fmt::format(" It computes for {} longer in {}.",
                                    human_duration(busiest->excess), busiest->place.in_words());
    }

    void find_stuck_calls() {
        Heading stuck;
        std::vector<Index> processes;
        for (const auto& [key, spot] : sheet_.spots) {
            const Use use = use_of(spot.activity);
            if (spot.unfinished == 0 || use == Use::compute || use == Use::idle) continue;
            stuck.add(key.first, spot, spot.unfinished);
            processes.insert(processes.end(), spot.unfinished_in.begin(), spot.unfinished_in.end());
        }
        const std::string_view next = evidence_.input.has_own_profile() ? "status" : "trace";
        if (Finding* found =
                add("stuck", stuck, stuck.sum.time, evidence_.threads, least_share, next)) {
            found->ranks = sheet_.ranks_of(processes);
            found->text += fmt::format(" is spent in calls that never returned, {}{}.",
                                       stuck.where(), on_ranks(*found));
        }
    }

    void find_flood(const Heading& flood) {
        Time cost = without_imbalance(flood.sum.time) + std::exchange(waiting_.for_latency, 0);
        for (const auto& [key, spot] : sheet_.spots) {
            if (!is_part_of_flood(spot)) continue;
            cost += spot.brief_gaps + std::exchange(waiting_.by_function[key.first.name], 0);
        }
        const std::string_view next = sheet_.has_events ? "messages" : "calls";
        if (Finding* found = add("tiny_messages", flood, cost, evidence_.run,
                                 least_share_of_necessities, next)) {
            found->text += fmt::format(
                " goes into a flood of tiny messages: {} move {} each on average, the costliest "
                "being {}{}. "
                "Fewer, larger messages would cost far less.",
                transfers_in_words(flood.sum), human_bytes(flood.sum.bytes / flood.sum.transfers),
                flood.place.in_words(), on_ranks(*found));
        }
    }

    void find_transfers() {
        const Heading mpi = gather([this](const Spot& spot) { return is_transfer(spot); });
        Time caused = waiting_.for_latency;
        for (const auto& [function, time] : waiting_.by_function) caused += time;
        const Time own = without_imbalance(mpi.sum.time) - uncharged_waiting_;
        Finding* found = add("communication", mpi, own + caused, evidence_.run,
                             least_share_of_necessities, "calls --sites");
        if (found == nullptr) return;
        const bool is_for_processors = 2 * evidence_.shared.lost >= found->share;
        const bool has_waiting = !sheet_.has_events || sheet_.lacks_partners;
        found->text +=
            fmt::format(" goes into {}, {}{}.",
                        is_for_processors || has_waiting ? "MPI calls" : "communication itself",
                        mpi.where(), on_ranks(*found));
        if (is_for_processors) {
            found->text +=
                " Much of that is probably waiting for a processor, not for the network.";
            return;
        }
        if (mpi.sum.bytes != 0) {
            found->text +=
                fmt::format(" That is {}, of {} on average.", transfers_in_words(mpi.sum),
                            human_bytes(mpi.sum.bytes / mpi.sum.transfers));
        }
        if (has_waiting) {
            found->text +=
                fmt::format(" The time may be waiting for other ranks, which {} would show.",
                            sheet_.fuller_run());
        } else if (is_slower_than_any_network(mpi.sum)) {
            found->text +=
                " No network is that slow: the ranks may be sharing processors, or waiting where "
                "the trace cannot show it.";
        } else if (10 * caused >= found->cost) {
            found->text +=
                fmt::format(" {} of that time is waiting for ranks that are busy in MPI.",
                            human_duration(caused));
        }
    }

    void find_polling() {
        const Heading polls =
            gather([](const Spot& spot) { return spot.sort == Spot::Sort::poll; });
        if (Finding* found = add("polling", polls, without_imbalance(polls.sum.time),
                                 evidence_.threads, least_share_of_necessities, "ranks")) {
            found->text += fmt::format(
                " goes into {}, {}{}. Polling is waiting in all but name: look for the rank "
                "that polls least.",
                counted(polls.sum.calls, "poll"), polls.where(), on_ranks(*found));
        }
    }

    void find_io() {
        const auto is_told = [](const Finding& finding) { return finding.kind == "serial_io"; };
        const Heading io = gather([](const Spot& spot) { return spot.activity == Activity::io; });
        const auto told = std::find_if(findings_.begin(), findings_.end(), is_told);
        if (told != findings_.end() && told->ranks == ranks_in(io.sum) &&
            2 * told->cost >= io.sum.time)
            return;
        if (Finding* found = add("io", io, io.sum.time, evidence_.threads,
                                 least_share_of_necessities, "files")) {
            found->text += fmt::format(" goes into I/O, {}{}: {}", io.where(), on_ranks(*found),
                                       counted(io.sum.calls, "call"));
            if (io.sum.bytes != 0)
                found->text += fmt::format(" that move {} in all", human_bytes(io.sum.bytes));
            found->text += '.';
        }
    }

    void find_contention() {
        // The profile has the locks that were free too, which take some twenty nanoseconds each.
        constexpr Time free_lock = 100;
        Heading locks;
        for (const auto& [key, spot] : sheet_.spots) {
            if (spot.activity != Activity::lock) continue;
            const Time waited =
                spot.time - spot.unfinished - free_lock * static_cast<Time>(spot.calls);
            locks.add(key.first, spot, std::max<Time>(waited, 0));
        }
        if (Finding* found =
                add("lock", locks, locks.sum.time, evidence_.threads, least_share, "locks")) {
            found->text += fmt::format(
                " is spent waiting for locks, {}{}. Hold them for less long, or split them.",
                locks.where(), on_ranks(*found));
        }
        const Heading barriers = gather([](const Spot& spot) {
            return spot.activity == Activity::thread_barrier && !spot.is_openmp;
        });
        if (Finding* found = add("thread_imbalance", barriers, barriers.sum.time, evidence_.threads,
                                 least_share_of_necessities, "ranks --threads")) {
            found->text +=
                fmt::format(" is spent at barriers between threads, {}{}. Their work is uneven.",
                            barriers.where(), on_ranks(*found));
        }
    }

    void find_allocation() {
        const Heading heap =
            gather([](const Spot& spot) { return spot.activity == Activity::memory; });
        if (Finding* found = add("allocation", heap, heap.sum.time, evidence_.threads,
                                 least_share_of_necessities, "memory")) {
            found->text +=
                fmt::format(" goes into allocating and freeing memory, {}{}: {}.", heap.where(),
                            on_ranks(*found), counted(heap.sum.calls, "call"));
        }
    }

    void find_idle_gpus() {
        constexpr double least_idle_share = 0.3;
        const Efficiencies& efficiencies = evidence_.efficiencies;
        if (!efficiencies.device_parallel || 1 - *efficiencies.device_parallel < least_idle_share)
            return;
        Time kernels = 0;
        Time copies = 0;
        Time all = 0;
        for (const DeviceAccount& device : sheet_.devices) {
            if (device.kernels + device.copies == 0) continue;
            kernels += device.kernels;
            copies += device.copies;
            all += efficiencies.elapsed;
        }
        const Heading calls =
            gather([](const Spot& spot) { return spot.activity == Activity::gpu; });
        const double share = 1 - *efficiencies.device_parallel;
        std::string text = fmt::format(
            "{} of the GPUs' time ({}) passes without a kernel: {} in copies, and {} idle.",
            percent_text(share), human_duration(all - kernels), human_duration(copies),
            human_duration(std::max<Time>(0, all - kernels - copies)));
        if (calls.sum.time != 0) {
            text += fmt::format(" The host spends {} in GPU calls, {}.",
                                human_duration(calls.sum.time), calls.where());
        }
        findings_.push_back({2 * copies > all - kernels ? "gpu_copies" : "gpu_idle",
                             all - kernels,
                             share,
                             ranks_in(calls.sum),
                             calls.place,
                             {},
                             text,
                             "gpu_gaps",
                             calls.sum.longest});
    }

    void find_overhead() {
        const Time cost = sheet_.working_threads()[Use::overhead];
        if (Finding* found = add("tracer", {}, cost, evidence_.threads, least_share, "ranks")) {
            found->text +=
                " goes into the tracer's own work, which distorts the other figures. Record less, "
                "or to a faster disk.";
        }
    }

    [[nodiscard]] Time without_imbalance(Time in_mpi) const {
        return std::llround(mpi_left_ * static_cast<double>(in_mpi));
    }

    const Evidence& evidence_;
    const TimeSheet& sheet_;
    std::vector<Finding> findings_;
    WaitingForMpi waiting_;
    bool is_flood_ = false;
    Time uncharged_waiting_ = 0;
    double mpi_left_ = 1;  // the part of the time in MPI that no finding has claimed as waiting
};

}  // namespace

bool is_too_short_to_judge(const TimeSheet& sheet) {
    Time mpi_start_and_end = 0;
    for (const ThreadTime& thread : sheet.threads) mpi_start_and_end += thread.mpi_start_and_end;
    const auto processes = static_cast<Time>(sheet.counted_processes());
    const Time run = sheet.main_threads().total();
    return run == 0 || (run < shortest_run * processes && 10 * run < mpi_start_and_end);
}

std::vector<Finding> findings_of(Input& input, const TimeSheet& sheet,
                                 const Efficiencies& efficiencies, const SharedProcessors& shared) {
    const Evidence evidence{
        input, sheet, efficiencies, shared, sheet.main_threads().total(), sheet.thread_time()};
    if (is_too_short_to_judge(sheet)) return {};
    std::vector<Finding> findings = Rules(evidence).apply();
    std::erase_if(findings, [](const Finding& finding) { return finding.share < least_share; });
    // What the tracer costs qualifies the others, but is no fault of the program's.
    const auto weight = [](const Finding& finding) {
        return finding.kind == "tracer" ? 0 : finding.share;
    };
    std::stable_sort(
        findings.begin(), findings.end(),
        [&](const Finding& one, const Finding& other) { return weight(one) > weight(other); });
    return findings;
}

std::string percent_text(double share) {
    return share > 0 && share < 0.0095 ? fmt::format("{:.1f}%", 100 * share)
                                       : fmt::format("{:.0f}%", 100 * share);
}

std::string ranks_as_subject(std::span<const std::uint32_t> ranks) {
    return ranks.empty() ? "A process" : 'R' + support::named_ranks(ranks).substr(1);
}

}  // namespace trace_run::report
