// turmoil SECONDS LIBRARY...: threads throw, load and unload, fork, allocate and come and go.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <thread>
#include <vector>

#include "activities.hpp"

using namespace activities;

namespace {

std::span<char*> libraries;

void loading() {
    for (const char* path : libraries) call_through(path, allocating);
}

void forking() {
    call_in_child(allocating);
    usleep(20'000);
}

void threading() {
    std::thread(throwing).join();
    usleep(5'000);
}

}  // namespace

int main(int count, char** arguments) {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::duration<double>(std::atof(arguments[1]));
    libraries = {arguments + 2, arguments + count};
    std::vector<std::jthread> threads;
    for (auto* activity : {throwing, loading, forking, allocating, threading}) {
        threads.emplace_back([=] {
            do activity();
            while (Clock::now() < end);
        });
    }
    threads.clear();
    std::puts("ok");
}
