// A thin owner of SQLite's handles. Every failure throws an Error that names the file.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace trace_run::support {

class Statement {
public:
    // Starts the statement afresh with these parameters: integers, doubles, text, std::nullopt, or
    // optionals of those. An unsigned value keeps its 64 bits, so a large one reads as negative.
    template <class... Values>
    Statement& bind(const Values&... values) {
        restart(sizeof...(Values));
        [[maybe_unused]] int index = 0;
        (bind_one(++index, values), ...);
        return *this;
    }

    // Binds and runs to the end, as for an INSERT.
    template <class... Values>
    void run(const Values&... values) {
        bind(values...);
        while (step()) {
        }
    }

    // Moves to the next row; false after the last.
    bool step();

    // Columns count from 0. NULL reads as 0 or as empty text.
    [[nodiscard]] bool is_null(int column) const;
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] double real(int column) const;
    [[nodiscard]] std::string text(int column) const;

private:
    friend class Database;
    struct Finalize {
        void operator()(sqlite3_stmt* handle) const;
    };

    Statement(sqlite3_stmt* handle, std::string path) : handle_(handle), path_(std::move(path)) {}

    void restart(int parameters);
    void check(int status) const;
    void bind_integer(int index, std::int64_t value);
    void bind_one(int index, std::nullopt_t);
    void bind_one(int index, double value);
    void bind_one(int index, std::string_view value);

    template <std::integral Integer>
    void bind_one(int index, Integer value) {
        bind_integer(index, static_cast<std::int64_t>(value));
    }

    template <class Value>
    void bind_one(int index, const std::optional<Value>& value) {
        value ? bind_one(index, *value) : bind_one(index, std::nullopt);
    }

    std::unique_ptr<sqlite3_stmt, Finalize> handle_;
    std::string path_;
};

class Database {
public:
    enum class Access {
        read,   // a finished file: takes no locks, which some parallel file systems lack
        write,  // creates the file if it is missing; for one writer, as it takes no locks either
    };

    Database(std::string path, Access access);
    // One that lives in memory alone.
    Database();

    // Runs any number of statements that have no parameters.
    void execute(const std::string& sql);
    Statement prepare(std::string_view sql);

    template <class... Values>
    Statement query(std::string_view sql, const Values&... values) {
        Statement statement = prepare(sql);
        statement.bind(values...);
        return statement;
    }

    // The first column of the first row, or 0 if there is none.
    std::int64_t integer(std::string_view sql);
    [[nodiscard]] const std::string& path() const { return path_; }

private:
    struct Close {
        void operator()(sqlite3* handle) const;
    };

    std::unique_ptr<sqlite3, Close> handle_;
    std::string path_;
};

}  // namespace trace_run::support
