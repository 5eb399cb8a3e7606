// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/numpy.h>

//! An argument that is converted to contiguous values of \p T, if it is not that already.
template <typename T>
using array = pybind11::array_t<T, pybind11::array::c_style | pybind11::array::forcecast>;
