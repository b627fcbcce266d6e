#include "kernels/cpu/matmul.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include <omp.h>
#include <pthread.h>
#include <sys/time.h>

#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

/// Rows, columns and depth: on both sides of where the depth is split, thin, and of several tiles.
constexpr std::array<std::array<int, 3>, 10> kSizes{{{40, 50, 84},
                                                     {40, 50, 85},
                                                     {40, 50, 252},
                                                     {40, 50, 253},
                                                     {1, 300, 700},
                                                     {300, 1, 700},
                                                     {2, 800, 300},
                                                     {530, 3, 300},
                                                     {9, 7, 5000},
                                                     {70, 110, 513}}};

/// Each row of each matrix has room to spare.
struct Product {
    int rows;
    int columns;
    int depth;
    bool turns_left;
    bool turns_right;
    int left_stride = (turns_left ? rows : depth) + 1;
    int right_stride = (turns_right ? depth : columns) + 2;
    Floats left = random_floats((turns_left ? depth : rows) * left_stride, 1);
    Floats right = random_floats((turns_right ? columns : depth) * right_stride, 2);
    Floats result = random_floats(rows * (columns + 3), 3);

    void run(bool adds) {
        kernels::cpu::matmul(rows, columns, depth, {left.data(), left_stride, turns_left},
                             {right.data(), right_stride, turns_right},
                             {result.data(), columns + 3}, adds);
    }

    Floats by_definition(bool adds) const {
        Floats all = result;
        for (int i = 0; i < rows * columns; ++i) {
            const int y = i / columns;
            const int x = i % columns;
            float& place = all[y * (columns + 3) + x];
            double sum = adds ? place : 0;
            for (int k = 0; k < depth; ++k) {
                sum += left[turns_left ? k * left_stride + y : y * left_stride + k] *
                       right[turns_right ? x * right_stride + k : k * right_stride + x];
            }
            place = static_cast<float>(sum);
        }
        return all;
    }
};

std::vector<Product> all_products() {
    std::vector<Product> products;
    for (const auto& [rows, columns, depth] : kSizes) {
        for (int turns = 0; turns < 4; ++turns)
            products.push_back({rows, columns, depth, turns % 2 == 1, turns / 2 == 1});
    }
    return products;
}

TEST(Matmul, MatchesItsDefinitionOnAnyNumberOfThreads) {
    const int usual = omp_get_max_threads();
    for (const Product& product : all_products()) {
        for (const bool adds : {false, true}) {
            const Floats expected = product.by_definition(adds);
            for (const int threads : {1, 2, 7}) {
                omp_set_num_threads(threads);
                Product done = product;
                done.run(adds);
                EXPECT_TRUE(close_to(done.result, expected))
                    << done.rows << "x" << done.columns << "x" << done.depth << " on " << threads;
            }
        }
    }
    omp_set_num_threads(usual);
}

std::atomic<int> signals_taken = 0;
thread_local std::uintptr_t stack_start = 0;
thread_local std::size_t stack_size = 0;

void note_own_stack() {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    void* start = nullptr;
    std::size_t size = 0;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    stack_start = reinterpret_cast<std::uintptr_t>(start);
    stack_size = size;
}

extern "C" void leave_if_off_the_stack(int /*number*/) {
    const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    if (stack_size > 0 && here - stack_start >= stack_size) std::_Exit(1);
    ++signals_taken;
}

[[noreturn]] void multiply_under_a_timer() {
    constexpr int kSignalsEach = 100;
    std::vector<Product> products = all_products();
#pragma omp parallel
    note_own_stack();
    struct sigaction action{};
    action.sa_handler = leave_if_off_the_stack;
    sigaction(SIGALRM, &action, nullptr);
    const itimerval often{{0, 200}, {0, 200}};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (Product& product : products) {
        for (signals_taken = 0; signals_taken < kSignalsEach;) product.run(false);
    }
    std::_Exit(0);
}

/// oneDNN takes the best instruction set that the processor has, up to this one.
class MatmulUpTo : public testing::TestWithParam<std::string> {};

TEST_P(MatmulUpTo, ASignalsHandlerRunsOnTheStack) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which reads the variable.
    setenv("ONEDNN_MAX_CPU_ISA", GetParam().c_str(), 1);
    EXPECT_EXIT(multiply_under_a_timer(), testing::ExitedWithCode(0), "");
    unsetenv("ONEDNN_MAX_CPU_ISA");
}

INSTANTIATE_TEST_SUITE_P(Isa, MatmulUpTo, testing::Values("SSE41", "AVX", "AVX2", "ALL"),
                         [](const auto& isa) { return isa.param; });

}  // namespace
}  // namespace convscope::test
