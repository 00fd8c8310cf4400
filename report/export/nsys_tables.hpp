// The tables of `nsys export --type sqlite`, from the GPU records of an OTF2 trace.
#pragma once

#include <map>

#include "report/gpu/devices.hpp"
#include "report/reading/trace.hpp"
#include "support/sqlite.hpp"

namespace trace_run::report {

class NsysTables final : public Visitor {
public:
    // Creates the tables. Needs the events in the order of time.
    NsysTables(Trace& trace, support::Database& database);

    void enter(const Lane& lane, const Call& call) override;
    void leave(const Lane& lane, const Call& call) override;
    void record(const Lane& lane, const Event& event) override;

    // The node in bits 48 and up, the process in 24 to 47, and the thread below.
    [[nodiscard]] std::int64_t global_tid(Index location) const;

private:
    using Number = std::optional<std::int64_t>;
    using Details = std::map<std::string_view, Event>;  // attributes and parameters, by name

    struct LaneState {
        Number tid;
        std::vector<Details> open;              // of each call on the stack
        std::map<std::uint64_t, Event> copies;  // outside any region, by matching id
    };

    void note_details(const Lane& lane);
    void add_gpu_work(const Lane& lane, const Call& call, const Details& details);
    void add_bare_copy(const Lane& lane, const Event& start);
    void add_range(const Lane& lane, const Call& call);
    std::int64_t string_id(std::string_view text);
    [[nodiscard]] std::int64_t global_pid(Index process) const;
    [[nodiscard]] Number memory_kind(const Details& details, std::string_view name) const;

    Trace& trace_;
    const Definitions& defs_;
    Gpus gpus_;
    std::vector<LaneState> lanes_;
    std::vector<Number> pids_;
    std::map<std::string, std::int64_t, std::less<>> string_ids_;
    support::Statement strings_;
    support::Statement kernels_;
    support::Statement copies_;
    support::Statement memsets_;
    support::Statement runtime_calls_;
    support::Statement system_calls_;
    support::Statement ranges_;
};

}  // namespace trace_run::report
