// The GPUs of a trace, and which stream belongs to which.
#pragma once

#include <map>

#include "report/reading/definitions.hpp"
#include "support/table.hpp"

namespace trace_run::report {

class Gpus {
public:
    // In place of a device, for an end of a copy.
    static constexpr Index unknown = none;
    static constexpr Index host = none - 1;

    struct Device {
        std::string label;  // "node7 GPU 2"
        std::string host;
        std::string uuid;
        std::string pci_address;
        std::string model;
    };
    struct Stream {
        Index device = unknown;
        std::optional<std::uint32_t> ordinal;  // of the device, as its process counts
        std::optional<std::uint32_t> context;
        std::optional<std::uint32_t> id;
    };

    explicit Gpus(const Definitions& definitions);

    [[nodiscard]] const std::vector<Device>& devices() const { return devices_; }
    [[nodiscard]] const Stream& stream(Index location) const { return streams_[location]; }
    // For the value of a copy's attribute "source device" or "target device".
    [[nodiscard]] Index named(std::string_view identity) const;

    [[nodiscard]] std::string_view label(Index device) const;
    // The label for people and programs; the host, UUID and PCI address for programs.
    static void add_columns(support::Table& table, std::string_view key, std::string_view heading);
    void add_cells(std::vector<support::Cell>& cells, Index device) const;

private:
    std::vector<Device> devices_;
    std::vector<Stream> streams_;
    std::map<std::string, Index, std::less<>> by_identity_;
};

}  // namespace trace_run::report
