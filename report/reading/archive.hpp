// An open OTF2 archive: the library's handle, the definitions, and the way from OTF2's ids to them.
#pragma once

#include <exception>
#include <memory>
#include <unordered_map>

#include "report/reading/definitions.hpp"

struct OTF2_Reader_struct;

namespace trace_run::report {

class IdMap {
public:
    void set(std::uint64_t id, Index index);

    // none for an id that is not defined.
    Index operator[](std::uint64_t id) const {
        return id < dense_.size() ? dense_[id] : sparse(id);
    }

private:
    [[nodiscard]] Index sparse(std::uint64_t id) const;

    std::vector<Index> dense_;
    std::unordered_map<std::uint64_t, Index> sparse_;
};

struct Ids {
    IdMap strings, attributes, parameters, sources, regions, contexts, generators, locations,
        communicators, windows, files, handles;
    IdMap metrics;  // to the first member
};

class Clock {
public:
    Clock() = default;
    Clock(std::uint64_t ticks_per_second, std::uint64_t origin);

    [[nodiscard]] Time duration(std::int64_t ticks) const {
        return static_cast<Time>((__int128{ticks} * factor_ + (__int128{1} << (shift_ - 1))) >>
                                 shift_);
    }
    [[nodiscard]] Time time(std::uint64_t ticks) const {
        return duration(static_cast<std::int64_t>(ticks - origin_));
    }

private:
    std::uint64_t origin_ = 0;
    std::int64_t factor_ = 0;  // nanoseconds per tick, times 2 to the power of shift_
    int shift_ = 1;
};

// Spans calls of the OTF2 library on one file. The library trusts what it reads, so a crash
// meanwhile ends the program with a message that names the file.
class Reading {
public:
    explicit Reading(const std::string& file);
    ~Reading();
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;

    // Throws what a callback kept, or else an Error with the library's reason unless `succeeded`.
    void check(bool succeeded, std::string_view place = "") const;

    // For a callback to call while it handles an exception, which must not pass through C.
    static void keep_exception();

private:
    const std::string& file_;
};

[[noreturn]] void refuse_damaged(const std::string& file, std::string_view cause);

// Throws Error unless the file is there and ends as OTF2's files do.
void check_complete(const std::string& file);

// False only if it is known not to.
bool may_exist(const std::string& path);

// Once it is open, any thread may use its constant parts.
class Archive {
public:
    using Handle = std::shared_ptr<OTF2_Reader_struct>;

    // Throws Error if the anchor or the global definitions cannot be read.
    explicit Archive(std::string anchor_file);

    [[nodiscard]] std::string event_file(Index location) const;
    [[nodiscard]] std::string definition_file(Index location) const;
    [[nodiscard]] OTF2_Reader_struct* reader() { return reader_.get(); }
    // Another one, for the files of locations.
    [[nodiscard]] Handle open_reader() const;

    std::string anchor;
    Definitions definitions;
    Ids ids;
    Clock clock;
    std::string creator;
    std::uint64_t chunk_bytes = 0;
    bool has_local_definitions = false;

private:
    void read_anchor();

    std::string stem_;  // the anchor's path without ".otf2"
    Handle reader_;
};

void read_global_definitions(Archive& archive, const std::string& file);

}  // namespace trace_run::report
