#include "support/sqlite.hpp"

#include <sqlite3.h>

#include <climits>
#include <cstdio>

#include "support/error.hpp"

namespace trace_run::support {
namespace {

void check_status(int status, sqlite3* database, const std::string& path) {
    if (status == SQLITE_OK) return;
    const int cause = sqlite3_system_errno(database);
    if (cause != 0 && (status == SQLITE_CANTOPEN || status == SQLITE_IOERR)) {
        throw Error("{}: {} ({})", path, sqlite3_errmsg(database), errno_text(cause));
    }
    throw Error("{}: {}", path, sqlite3_errmsg(database));
}

}  // namespace

void Statement::Finalize::operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }

void Statement::check(int status) const {
    check_status(status, sqlite3_db_handle(handle_.get()), path_);
}

void Statement::restart(int parameters) {
    sqlite3_reset(handle_.get());
    const int expected = sqlite3_bind_parameter_count(handle_.get());
    if (parameters != expected) {
        throw Error("{}: {} values for the {} parameters of {}", path_, parameters, expected,
                    sqlite3_sql(handle_.get()));
    }
}

void Statement::bind_integer(int index, std::int64_t value) {
    check(sqlite3_bind_int64(handle_.get(), index, value));
}

void Statement::bind_one(int index, std::nullopt_t) {
    check(sqlite3_bind_null(handle_.get(), index));
}

void Statement::bind_one(int index, double value) {
    check(sqlite3_bind_double(handle_.get(), index, value));
}

void Statement::bind_one(int index, std::string_view value) {
    // A null pointer, which an empty view may have, would bind NULL.
    check(sqlite3_bind_text64(handle_.get(), index, value.empty() ? "" : value.data(), value.size(),
                              SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::step() {
    const int status = sqlite3_step(handle_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
    return status == SQLITE_ROW;
}

bool Statement::is_null(int column) const {
    return sqlite3_column_type(handle_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
    return sqlite3_column_int64(handle_.get(), column);
}

double Statement::real(int column) const { return sqlite3_column_double(handle_.get(), column); }

std::string Statement::text(int column) const {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
    if (bytes == nullptr) return {};
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

// Without locks, which parallel file systems may lack, and without SQLite's limit of 512 bytes on
// a path.
static const char* file_system() {
    static sqlite3_vfs own = [] {
        sqlite3_vfs changed = *sqlite3_vfs_find("unix-none");
        changed.zName = "long-paths";
        changed.mxPathname = PATH_MAX;
        changed.xFullPathname = [](sqlite3_vfs*, const char* path, int size, char* out) {
            return std::snprintf(out, size, "%s", path) < size ? SQLITE_OK : SQLITE_CANTOPEN;
        };
        return changed;
    }();
    return sqlite3_vfs_register(&own, 0) == SQLITE_OK ? own.zName : "unix-none";
}

void Database::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }

Database::Database(std::string path, Access access) : path_(std::move(path)) {
    // SQLite gives a meaning of its own to "file:..." and ":memory:".
    const std::string file = path_.starts_with('/') ? path_ : "./" + path_;
    const int flags =
        access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &handle, flags, file_system());
    handle_.reset(handle);
    check_status(status, handle, path_);
}

Database::Database() : path_("a database in memory") {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open(":memory:", &handle);
    handle_.reset(handle);
    check_status(status, handle, path_);
}

void Database::execute(const std::string& sql) {
    check_status(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr), handle_.get(),
                 path_);
}

Statement Database::prepare(std::string_view sql) {
    sqlite3_stmt* statement = nullptr;
    const int size = static_cast<int>(sql.size());
    check_status(sqlite3_prepare_v2(handle_.get(), sql.data(), size, &statement, nullptr),
                 handle_.get(), path_);
    return {statement, path_};
}

std::int64_t Database::integer(std::string_view sql) {
    Statement statement = prepare(sql);
    return statement.step() ? statement.integer(0) : 0;
}

}  // namespace trace_run::support
