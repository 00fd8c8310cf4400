// The tar archive around a profile, as far as CUBE uses the format.
#pragma once

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "support/output_file.hpp"

namespace trace_run::cube {

class TarReader {
public:
    // The part of a member that has not been read yet.
    struct Member {
        std::string name;
        std::uint64_t offset;
        std::uint64_t left;
    };

    // Throws Error unless the file is a whole archive.
    explicit TarReader(std::string path);

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] bool has(const std::string& name) const { return members_.contains(name); }
    // These throw Error if there is no such member, or not so much of it.
    [[nodiscard]] Member open(const std::string& name) const;
    std::string take(Member& member, std::uint64_t size) const;

    [[noreturn]] void refuse(std::string_view place, std::string_view cause) const;

private:
    struct CloseFile {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    [[nodiscard]] std::string read_at(std::uint64_t offset, std::uint64_t size) const;
    void list_members(std::uint64_t file_size);

    std::string path_;
    std::unique_ptr<std::FILE, CloseFile> file_;
    std::map<std::string, Member> members_;
};

class TarWriter {
public:
    explicit TarWriter(std::string path) : file_(std::move(path)) {}

    // A member is begun, and then gets exactly so many bytes.
    void begin(std::string_view name, std::uint64_t size);
    void write(std::string_view bytes);
    void finish();

private:
    void pad();

    support::OutputFile file_;
    std::uint64_t written_ = 0;
};

}  // namespace trace_run::cube
