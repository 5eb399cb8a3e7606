// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "levels.h"

#include <algorithm>

namespace gr::rffi {

//! The most that noise is taken to pulse, as a power ratio to the floor.
inline constexpr float largest_pulse = 12;

//! The receiver's noise power and DC, followed through the quiet between bursts.
class noise_floor
{
public:
    noise_floor() = default;
    explicit noise_floor(const floor_survey& survey)
        : d_dc(survey.dc), d_power(survey.power), d_least(survey.least_power)
    {
    }

    gr_complex dc() const { return d_dc; }
    float power() const { return std::max({ d_power, d_least, rounding_power(d_dc) }); }
    //! The same, or that of the noise's pulses for as long as those keep coming.
    float ceiling() const { return std::max(power(), d_pulse_power); }

    void note_pulse(float power)
    {
        d_pulse_power = std::max(d_pulse_power, power);
        d_updates_since_pulse = 0;
    }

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
        d_updates_since_pulse = 2 * power > d_pulse_power ? 0 : d_updates_since_pulse + 1;
        // Against a floor that was too high, signals that are like noise pass for pulses.
        if (d_updates_since_pulse > pulse_memory ||
            d_pulse_power > 2 * largest_pulse * this->power())
            d_pulse_power = 0;
        d_sum = {};
        d_cells = 0;
    }

private:
    static constexpr int cells_per_update = 8, pulse_memory = 1024;
    static constexpr float slow = 1.0f / 16, fast = 1.0f / 4;

    gr_complex d_dc = 0;
    float d_power = 0, d_least = 0, d_pulse_power = 0;
    int d_updates_since_pulse = 0;
    level d_sum = {};
    int d_cells = 0;
};

} // namespace gr::rffi
