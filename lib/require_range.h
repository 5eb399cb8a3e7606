// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <sstream>
#include <stdexcept>

namespace gr::rffi {

inline void require_range(const char* name, double value, double lowest, double highest)
{
    if (value >= lowest && value <= highest)
        return;
    std::ostringstream message;
    message.precision(12);
    message << name << " is " << value << ", but must be from " << lowest << " to "
            << highest;
    throw std::invalid_argument(message.str());
}

} // namespace gr::rffi
