// Kernels and ranges are functions of the journal, though they have no preload::Function each.
#include <memory>

#include "cupti/host/host.hpp"
#include "preload/address_table.hpp"
#include "preload/filter.hpp"
#include "preload/hooks.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"

namespace trace_run::cupti::host {
namespace {

using journal::Api;
using journal::Role;

// Some programs put a counter into the name of every range.
constexpr std::uint32_t most_range_names = 100'000;
constexpr std::string_view other_ranges = "(other ranges)";

constexpr preload::Function any_name{"(unnamed)", Api::nvtx, Role::mark};

struct Names {
    preload::AddressTable<std::uint32_t> ids;  // by a hash of the role and the text
    preload::Relaxed<std::uint32_t> ranges;
};

constinit Names names;

TRACE_RUN_HOOKS hooks{.started = [](bool forked) {
    if (forked) std::construct_at(&names);
}};

std::uint32_t known_id(std::uint64_t key) {
    std::uint32_t* id = names.ids.find(key);
    return id != nullptr ? std::atomic_ref(*id).load(std::memory_order_acquire) : 0;
}

std::uint32_t define_name(std::uint64_t key, Api api, Role role, std::string_view domain,
                          std::string_view text) {
    bool is_filtered = role == Role::kernel && preload::is_symbol_filtered(text);
    static constinit journal::FixedText<preload::max_definition_text> whole;
    const preload::Exclusive section;
    if (const std::uint32_t id = known_id(key)) return id;
    std::uint32_t* entry = names.ids.add(key, 0);
    if (entry == nullptr) return 0;
    std::uint32_t id = preload::store.next(journal::Counter::function);
    whole.clear() << domain << (domain.empty() ? "" : ":") << text;
    preload::store.define(journal::definition::Function{id, api, role, whole.view()});
    if (api == Api::nvtx) {
        names.ranges = names.ranges + 1;
        is_filtered = preload::is_filtered(filter::Region{whole.view()});
    }
    if (is_filtered) id |= filtered_name;
    std::atomic_ref(*entry).store(id, std::memory_order_release);
    return id;
}

}  // namespace

std::uint32_t name(Role role, std::string_view domain, std::string_view text) {
    if (!preload::is_tracing()) return 0;
    const std::uint64_t seed = journal::hash_text(domain) * 31 + static_cast<unsigned>(role);
    const std::uint64_t key = journal::hash_text(text, seed) | 1;
    if (const std::uint32_t id = known_id(key)) return id;
    const Api api = journal::is_gpu_work(role) ? Api::cuda : Api::nvtx;
    if (api == Api::nvtx && names.ranges >= most_range_names && text != other_ranges) {
        return name(role, domain, other_ranges);
    }
    return define_name(key, api, role, domain, text);
}

journal::SiteTotals* named_site(preload::Thread& thread, std::uint32_t name, const void* place) {
    name &= ~filtered_name;
    journal::SiteTotals* site = thread.site(any_name, place, name);
    if (site != nullptr) site->function = name;
    return site;
}

}  // namespace trace_run::cupti::host
