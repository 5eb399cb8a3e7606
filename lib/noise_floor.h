// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "levels.h"

#include <algorithm>

namespace gr::rffi {

//! The receiver's noise power and DC, followed through the quiet between bursts.
class noise_floor
{
public:
    noise_floor() = default;
    explicit noise_floor(const floor_survey& survey)
        : d_dc(survey.dc), d_power(survey.power)
    {
    }

    gr_complex dc() const { return d_dc; }
    float power() const { return std::max(d_power, rounding_power(d_dc)); }

    //! Take in one quiet cell, measured about dc().
    void follow(const level& cell)
    {
        d_sum.mean += cell.mean;
        d_sum.power += cell.power;
        if (++d_cells < cells_per_update)
            return;
        const float power = d_sum.power / cells_per_update;
        // A drop is followed quickly, since no signal can fake one.
        d_power += (power - d_power) * (power < d_power / 2 ? fast : slow);
        d_dc += d_sum.mean * (slow / cells_per_update);
        d_sum = {};
        d_cells = 0;
    }

private:
    static constexpr int cells_per_update = 8;
    static constexpr float slow = 1.0f / 16, fast = 1.0f / 4;

    gr_complex d_dc = 0;
    float d_power = 0;
    level d_sum = {};
    int d_cells = 0;
};

} // namespace gr::rffi
