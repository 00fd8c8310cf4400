// Any OTF2 trace, read as a stream, as often as needed. Memory grows with the definitions and the
// call paths, not with the events.
#pragma once

#include <memory>

#include "report/reading/plan.hpp"
#include "report/reading/scan.hpp"

namespace trace_run::report {

class Trace : public TraceView {
public:
    using Order = report::Order;
    // Which processes are read; or of the chosen ones, only the streams of GPUs.
    enum class Scope { all, chosen, streams };

    // `ranks` is a valid rank list, or empty for all processes. Throws Error, as read() does, with
    // the file, the place and the cause if the trace is damaged.
    explicit Trace(const std::string& anchor, std::string_view ranks = "",
                   std::optional<Time> from = {}, std::optional<Time> to = {});
    ~Trace();

    // Other threads and processes decode the files, and run the collectors' scanners. Visitors and
    // collectors are called on this thread alone.
    void read(Order order, Scope scope, const std::vector<Visitor*>& visitors,
              const std::vector<Collector*>& collectors = {});

    // Ends the current read() early; for a visitor that has seen enough.
    void stop() { stopped_ = true; }

    // Of the last read().
    [[nodiscard]] std::uint64_t events() const { return events_; }

    // What the user should know about the figures. A text is kept once.
    void note(std::string text);
    [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

private:
    Trace(std::unique_ptr<Archive> archive, std::string_view ranks, std::optional<Time> from,
          std::optional<Time> to);

    std::unique_ptr<Archive> opened_;
    std::vector<std::string> notes_;
    std::uint64_t events_ = 0;
    bool stopped_ = false;
};

}  // namespace trace_run::report
