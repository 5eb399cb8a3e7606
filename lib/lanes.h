// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>

// Compiles a function twice, and lets the loader pick the one that the processor can run.
#if defined(__x86_64__) && defined(__GLIBC__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

namespace gr::rffi {

//! Four samples, with I and Q in alternate lanes, or eight real values. Left to itself,
//! the compiler parts I from Q first, and keeps its sums in memory.
using wide_lanes = float __attribute__((vector_size(32), aligned(4), may_alias));
inline constexpr size_t lane_count = 8;

inline const wide_lanes& lanes_at(const void* values)
{
    return *static_cast<const wide_lanes*>(values);
}

template <typename Lanes>
auto lane_sum(const Lanes& x)
{
    return ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]));
}

} // namespace gr::rffi
