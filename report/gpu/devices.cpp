#include "report/gpu/devices.hpp"

#include <fmt/core.h>

#include <charconv>

#include "report/cells.hpp"

namespace trace_run::report {
namespace {

// The number that follows the first `mark`, as in "CUDA[0:7]" and "CUDA Context 1".
std::optional<std::uint32_t> number_behind(std::string_view text, std::string_view mark) {
    const std::size_t start = text.find(mark);
    if (start == std::string_view::npos) return std::nullopt;
    std::uint32_t number = 0;
    const auto result =
        std::from_chars(text.data() + start + mark.size(), text.data() + text.size(), number);
    return result.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

std::string_view property_of(const std::vector<Property>& properties, std::string_view name) {
    for (const Property& property : properties) {
        if (property.name == name) return property.value;
    }
    return {};
}

}  // namespace

Gpus::Gpus(const Definitions& definitions) : streams_(definitions.locations.size()) {
    const auto name_of = [&](Index node) {
        return node != none ? definitions.nodes[node].name : "";
    };
    std::map<Index, Index> of_nodes;
    for (Index index = 0; index < definitions.nodes.size(); ++index) {
        const SystemNode& node = definitions.nodes[index];
        if (!node.kind.ends_with(" Device")) continue;
        const auto property = [&](std::string_view name) {
            return std::string(property_of(node.properties, name));
        };
        const std::string host_name = name_of(node.parent);
        by_identity_[property("Identity")] = of_nodes[index] = static_cast<Index>(devices_.size());
        devices_.push_back({fmt::format("{} {}{}", host_name,
                                        node.name.starts_with("GPU") ? "" : "GPU ", node.name),
                            host_name, property("UUID"), property("PCI address"),
                            property("Device name")});
    }
    // Older Score-P gives only ordinals, which say nothing across processes.
    std::map<std::pair<Index, std::uint32_t>, Index> of_ordinals;
    for (Index index = 0; index < streams_.size(); ++index) {
        const Location& location = definitions.locations[index];
        if (location.kind != Location::Kind::stream) continue;
        Stream& stream = streams_[index];
        stream.ordinal = number_behind(location.name, "[");
        stream.context = number_behind(location.group, "Context ");
        stream.id = number_behind(location.name.substr(0, location.name.find(']')), ":");
        if (const auto node = of_nodes.find(location.node); node != of_nodes.end()) {
            stream.device = node->second;
            continue;
        }
        const std::uint32_t ordinal = stream.ordinal.value_or(0);
        const auto [entry, is_new] = of_ordinals.try_emplace({location.process, ordinal},
                                                             static_cast<Index>(devices_.size()));
        if (is_new) {
            devices_.push_back(
                {fmt::format("{} device {}", definitions.processes[location.process].name, ordinal),
                 name_of(location.node)});
        }
        stream.device = entry->second;
    }
}

Index Gpus::named(std::string_view identity) const {
    if (identity == "host") return host;
    const auto found = by_identity_.find(identity);
    return found != by_identity_.end() ? found->second : unknown;
}

std::string_view Gpus::label(Index device) const {
    if (device >= devices_.size()) return device == host ? "host" : "unknown";
    return devices_[device].label;
}

void Gpus::add_columns(support::Table& table, std::string_view key, std::string_view heading) {
    table.columns.push_back({std::string(key), std::string(heading)});
    for (const std::string_view part : {"host", "uuid", "pci"}) {
        table.columns.push_back({fmt::format("{}_{}", key, part), ""});
    }
}

void Gpus::add_cells(std::vector<support::Cell>& cells, Index device) const {
    const Device blank;
    const Device& known = device < devices_.size() ? devices_[device] : blank;
    cells.insert(cells.end(), {label(device), text_cell(known.host), text_cell(known.uuid),
                               text_cell(known.pci_address)});
}

}  // namespace trace_run::report
