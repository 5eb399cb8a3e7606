// SPDX-License-Identifier: GPL-3.0-or-later
#include "../lanes.h"

#include <gnuradio/rffi/evidence.h>

#include <cmath>

namespace gr::rffi {

namespace {

constexpr size_t sizes = scatter_sizes.size(), models = sizes * sizes;
constexpr float redraws =
    0.02; // the share of bursts before which s and w are drawn again
constexpr float student_peak = 0.3796; // of Student's t, with 5 degrees of freedom

using by_model = std::array<float, models>;

//! A Kalman filter for each pair of s and w. Means count from the latest reading.
struct filter_bank {
    by_model prior, walk, creep, scatter;
    by_model weight, mean, variance;
    float mixed_mean = 0, mixed_variance = 0; //!< over all models
};

//! Takes in a reading that lies \p step above the last, and returns its density.
ALSO_FOR_AVX2 float
update(filter_bank& bank, float step, float error, float walk, float drift, float redrawn)
{
    float density = 0, first = 0, second = 0;
#pragma omp simd reduction(+ : density, first, second)
    for (size_t k = 0; k < models; k++) {
        const float entering = redrawn * bank.prior[k];
        const float weight = (1 - redrawn) * bank.weight[k] + entering;
        const float share = entering / weight, pull = bank.mixed_mean - bank.mean[k];
        const float doubt = (1 - share) * (bank.variance[k] + share * pull * pull) +
                            share * bank.mixed_variance + walk * bank.walk[k] +
                            bank.creep[k] + drift;
        const float gap = step - bank.mean[k] - share * pull;
        const float precision = 1 / (doubt + bank.scatter[k] + error);
        const float tail = 1 + gap * gap * precision / 5, kept = 1 - doubt * precision;
        bank.weight[k] = weight * std::sqrt(precision) / (tail * tail * tail) + 1e-30f;
        bank.mean[k] = -kept * gap;
        bank.variance[k] = kept * doubt;
        density += bank.weight[k];
        first += bank.weight[k] * bank.mean[k];
        second += bank.weight[k] * (bank.variance[k] + bank.mean[k] * bank.mean[k]);
    }
    for (float& weight : bank.weight)
        weight /= density;
    bank.mixed_mean = first / density;
    bank.mixed_variance = std::abs(second / density - bank.mixed_mean * bank.mixed_mean);
    return student_peak * density;
}

} // namespace

double log_evidence(const trait_reading* readings,
                    size_t count,
                    const std::array<float, sizes>& prior)
{
    const trait_reading *const end = readings + count, *last = readings;
    while (last < end && std::isnan(last->value))
        last++;
    if (last == end)
        return 0;

    filter_bank bank;
    for (size_t k = 0; k < models; k++) {
        const size_t s = k / sizes, w = k % sizes;
        bank.weight[k] = bank.prior[k] = prior[s] * prior[w];
        bank.walk[k] = scatter_sizes[s] * scatter_sizes[s];
        bank.scatter[k] = scatter_sizes[w] * scatter_sizes[w];
        bank.creep[k] = std::min(bank.walk[k], bank.scatter[k]) / 8;
        bank.mean[k] = 0;
        bank.variance[k] = bank.scatter[k] + last->variance;
    }
    double sum = 0, walk = 0, drift = 0, redrawn = 0;
    for (const trait_reading* next = last + 1; next < end; next++) {
        walk += next->walk;
        drift += next->drift;
        if (std::isnan(next->value))
            continue;
        const double step = next->value - last->value;
        sum += std::log(update(bank, step, next->variance, walk, drift, redrawn));
        walk = drift = 0;
        redrawn = redraws;
        last = next;
    }
    return sum;
}

} // namespace gr::rffi
