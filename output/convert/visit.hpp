// std::visit for the writer's inner loop. That one calls through a table, and on a machine that
// guards against Spectre an indirect call costs as much as writing the event.
#pragma once

#include <utility>
#include <variant>

namespace trace_run::output {

template <class Variant, class Visit>
void visit_quickly(Variant& variant, Visit visit) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        const std::size_t held = variant.index();
        (void)((held == Index && (visit(*std::get_if<Index>(&variant)), true)) || ...);
    }
    (std::make_index_sequence<std::variant_size_v<std::remove_const_t<Variant>>>{});
}

}  // namespace trace_run::output
