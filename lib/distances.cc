// SPDX-License-Identifier: GPL-3.0-or-later
#include "lanes.h"

#include <gnuradio/rffi/distances.h>

#include <cmath>

namespace gr::rffi {

ALSO_FOR_AVX2 void add_squared_deviations(double value,
                                          double variance,
                                          double period,
                                          const double* means,
                                          const double* variances,
                                          const double* weights,
                                          size_t count,
                                          double* squares)
{
    const double turns = period > 0 ? 1 / period : 0;
#pragma omp simd
    for (size_t d = 0; d < count; d++) {
        double gap = value - means[d];
        gap -= period * std::rint(gap * turns);
        squares[d] += weights[d] * gap * gap / (variance + variances[d]);
    }
}

} // namespace gr::rffi
