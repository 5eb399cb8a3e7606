// SPDX-License-Identifier: GPL-3.0-or-later
#include <pybind11/pybind11.h>

namespace py = pybind11;

void bind_front_end(py::module& m);
void bind_burst_windower(py::module& m);
void bind_stft(py::module& m);
void bind_fingerprint(py::module& m);
void bind_tracker(py::module& m);
void bind_pdu_publisher(py::module& m);
void bind_pdu_reader(py::module& m);

PYBIND11_MODULE(rffi_python, m)
{
    // Registers gr::block and pmt_t, which the bindings below refer to.
    py::module::import("gnuradio.gr");

    bind_front_end(m);
    bind_burst_windower(m);
    bind_stft(m);
    bind_fingerprint(m);
    bind_tracker(m);
    bind_pdu_publisher(m);
    bind_pdu_reader(m);
}
