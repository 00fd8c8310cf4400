#include "report/reading/view.hpp"

#include <algorithm>

#include "report/reading/archive.hpp"

namespace trace_run::report {

Time Selection::share(const Call& call) const {
    const Time inside = overlap(call.enter, call.leave);
    if (!call.is_folded() || inside == 0) return inside;
    return static_cast<Time>(__int128{inside} * call.time_in_calls / (call.leave - call.enter));
}

std::uint64_t Selection::count(const Call& call) const {
    const Time inside = overlap(call.enter, call.leave);
    if (inside == 0) return contains(call.enter) ? call.count : 0;
    if (call.count == 1) return 1;
    const auto part =
        static_cast<std::uint64_t>(__int128{inside} * call.count / (call.leave - call.enter));
    return std::max<std::uint64_t>(part, 1);
}

TraceView::TraceView(const Archive& archive, Selection selection)
    : archive_(archive),
      definitions_(archive.definitions),
      selection_(std::move(selection)),
      paths_(archive.definitions) {}

const std::string& TraceView::anchor() const { return archive_.anchor; }

const std::string& TraceView::creator() const { return archive_.creator; }

}  // namespace trace_run::report
