// Scalasca's delay costs, computed from the last wait to the first.
#include "report/analysis/blame.hpp"

#include <set>

#include "report/analysis/sampled_functions.hpp"

namespace trace_run::report {
namespace {

// What each nanosecond of one location's waiting costs others later on. Times only fall.
class KnockOn {
public:
    void add(Time from, Time to, const Cost& cost, double factor) {
        step_at(to).add(cost, factor);
        step_at(from).add(cost, -factor);
    }

    // Null where it is zero.
    const Cost* at(Time time) {
        for (; !steps_.empty() && steps_.back().first > time; steps_.pop_back())
            rate_.add(steps_.back().second);
        if (!steps_.empty()) return &rate_;
        rate_ = {};  // without what rounding has left
        return nullptr;
    }

private:
    Cost& step_at(Time time) {
        auto place = steps_.end();
        while (place != steps_.begin() && place[-1].first > time) --place;
        if (place != steps_.begin() && place[-1].first == time) return place[-1].second;
        return steps_.insert(place, {time, {}})->second;
    }

    Cost rate_;
    std::vector<std::pair<Time, Cost>> steps_;  // sorted; each applies before its time
};

class BlameTracer {
public:
    BlameTracer(const Trace& trace, const Waits& waits, WhoseWaits whose)
        : trace_(trace),
          waits_(waits),
          whose_(whose),
          part_of_(trace.paths().size(), Cost::elsewhere),
          knock_on_(trace.definitions().locations.size()) {
        choose_sites();
    }

    void take(const WaitState& wait) {
        const double own =
            counts(wait.location, wait.kind)
                ? static_cast<double>(trace_.selection().overlap(wait.begin, wait.end))
                : 0;
        const auto length = static_cast<double>(wait.length());
        Cost cost;
        cost.by_site[part_of_[wait.path]] = own;
        if (const Cost* rate = knock_on_[wait.location].at(wait.begin)) {
            cost.add(*rate, length);
        } else if (own == 0) {
            return;
        }

        Time reasons = wait.latecomer_waited;
        for (const Excess& delay : wait.delays) reasons += delay.amount;
        const bool is_capped = wait.kind == WaitKind::late_sender || reasons == 0;
        const Time whole = is_capped ? std::max(reasons, wait.length()) : reasons;
        const double per_ns = 1 / static_cast<double>(whole);
        if (whole != reasons)
            blame_.unexplained.add(cost, static_cast<double>(whole - reasons) * per_ns);
        if (wait.latecomer_waited != 0)
            knock_on_[wait.latecomer].add(wait.since, wait.end, cost, per_ns);
        for (const Excess& delay : wait.delays) {
            const Index before = delay.code == CallPaths::root ? wait.latecomer_path : none;
            Share& share =
                shares_[{wait.latecomer, delay.code, before, delay.amount < brief_time ? 1U : 0U}];
            const double part = static_cast<double>(delay.amount) * per_ns;
            share.cost.add(cost, part);
            share.direct += own * part;
        }
        // A sample stands for milliseconds, wherever it falls. Where a slight delay has to answer
        // for a long wait, its cost for each nanosecond would let one sample outweigh all others.
        const double weight =
            std::min(cost.total() / static_cast<double>(std::max(whole, wait.length())),
                     static_cast<double>(knock_on_.size()));
        for (const Excess& sample : wait.samples)
            sampled_[{wait.latecomer, sample.code}] += weight * static_cast<double>(sample.amount);
    }

    Blame finish() {
        struct Stretch {  // one call path of one location
            double cost = 0;
            double sampled = 0;
            std::vector<std::pair<Index, double>> functions;
        };
        FlatMap<2, Stretch> stretches;
        for (const auto& [key, share] : shares_)
            stretches[{key[0], key[1]}].cost += share.cost.total();
        for (const auto& [key, weight] : sampled_) {
            if (weight <= 0) continue;
            const auto [path, function] = waits_.sampled_codes.at(key[1]).first;
            Stretch& stretch = stretches[{key[0], path}];
            stretch.sampled += weight;
            stretch.functions.emplace_back(function, weight);
        }
        for (const auto& [key, share] : shares_) {
            const auto add = [&, &key = key, &share = share](Index function, double part) {
                Cause& cause = blame_.causes.emplace_back(
                    Cause{key[0], key[1], function, function == none ? key[2] : none, key[3] != 0});
                cause.cost.add(share.cost, part);
                cause.direct = share.direct * part;
            };
            const Stretch& stretch = stretches[{key[0], key[1]}];
            if (stretch.cost <= 0) continue;
            const double whole = std::max(stretch.sampled, enough_samples * stretch.cost);
            for (const auto& [function, weight] : stretch.functions) add(function, weight / whole);
            if (stretch.sampled < whole) add(none, 1 - stretch.sampled / whole);
        }
        return std::move(blame_);
    }

private:
    struct Share {
        Cost cost;
        double direct = 0;
    };

    [[nodiscard]] bool counts(Index location, WaitKind kind) const {
        return whose_ == WhoseWaits::summarys ? trace_.is_chosen(location)
                                              : kind != WaitKind::wait_at_finalize;
    }

    // Call paths that differ only above their last caller are one site.
    void choose_sites() {
        struct Site {
            Time waited = 0;
            std::set<Index> paths;
        };
        const CallPaths& paths = trace_.paths();
        FlatMap<3, Site> found;
        for (const auto& [key, total] : waits_.totals) {
            if (!counts(key[0], static_cast<WaitKind>(key[2]))) continue;
            const CallPath& call = paths[key[1]];
            Site& site = found[{call.region, call.site, paths[call.parent].region}];
            site.waited += total.waited;
            site.paths.insert(key[1]);
        }
        std::vector<const Site*> sites;
        for (const auto& entry : found) sites.push_back(&entry.second);
        std::stable_sort(sites.begin(), sites.end(), [](const Site* one, const Site* other) {
            return one->waited > other->waited;
        });
        for (std::size_t part = 0; part < std::min(sites.size(), Cost::elsewhere); ++part) {
            blame_.sites.push_back(*sites[part]->paths.begin());
            for (const Index path : sites[part]->paths) part_of_[path] = part;
        }
    }

    const Trace& trace_;
    const Waits& waits_;
    WhoseWaits whose_;
    Blame blame_;
    std::vector<std::size_t> part_of_;  // each call path, in a Cost
    std::vector<KnockOn> knock_on_;
    FlatMap<4, Share> shares_;    // by location, call path, the call after it, and brevity
    FlatMap<2, double> sampled_;  // by location and sampled code
};

}  // namespace

Blame trace_blame(const Trace& trace, const Waits& waits, WhoseWaits whose) {
    BlameTracer tracer(trace, waits, whose);
    waits.log.read_backwards([&tracer](const WaitState& wait) { tracer.take(wait); });
    return tracer.finish();
}

}  // namespace trace_run::report
