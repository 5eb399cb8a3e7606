// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/pybind11.h>

// Left to pybind11, a huge or fractional count would get an error that names no setting.
inline int as_count(const std::string& name, const pybind11::object& value)
{
    try {
        return value.cast<int>();
    } catch (const pybind11::cast_error&) {
        throw std::invalid_argument(name + " is " + std::string(pybind11::repr(value)) +
                                    ", but must be an integer below 2^31");
    }
}
