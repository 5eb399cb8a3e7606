// SPDX-License-Identifier: GPL-3.0-or-later
// Turns a table into one PDU a row. Building them in Python costs several times as much.

#include "array.h"

#include <gnuradio/basic_block.h>

#include <pybind11/pybind11.h>

#include <unordered_map>

namespace py = pybind11;

namespace {

// A table repeats a few string objects many times, and each pmt::intern takes a lock.
using symbols = std::unordered_map<PyObject*, pmt::pmt_t>;

pmt::pmt_t to_pmt(py::handle value, symbols& known)
{
    if (value.is_none())
        return pmt::PMT_NIL;
    if (py::isinstance<py::str>(value)) {
        pmt::pmt_t& symbol = known[value.ptr()];
        return symbol ? symbol : symbol = pmt::intern(value.cast<std::string>());
    }
    if (py::isinstance<py::float_>(value))
        return pmt::from_double(value.cast<double>());
    if (py::isinstance<py::tuple>(value)) {
        const auto [seconds, fraction] = value.cast<std::pair<uint64_t, double>>();
        return pmt::make_tuple(pmt::from_uint64(seconds), pmt::from_double(fraction));
    }
    if (py::isinstance<py::dict>(value)) {
        pmt::pmt_t entries = pmt::make_dict();
        for (const auto [key, each] : py::reinterpret_borrow<py::dict>(value))
            entries = pmt::acons(to_pmt(key, known), to_pmt(each, known), entries);
        return entries;
    }
    return pmt::from_long(value.cast<long>());
}

// A row starts from its base, if there are any. Of a key in both, the base keeps only
// those in `kept`.
void publish_pdus(const gr::basic_block_sptr& block,
                  const std::string& port,
                  const py::dict& columns,
                  const array<float>& vectors,
                  const py::list& bases,
                  const py::set& kept)
{
    const auto rows = vectors.unchecked<2>();
    std::vector<pmt::pmt_t> metadata(rows.shape(0), pmt::make_dict());
    for (size_t row = 0; row < bases.size(); row++)
        metadata.at(row) = bases[row].cast<pmt::pmt_t>();
    symbols known;
    // A dictionary grows at its front, so this keeps the keys in the order given.
    for (const py::handle name : py::list(columns.attr("__reversed__")())) {
        const pmt::pmt_t key = to_pmt(name, known);
        const py::list values = columns[name];
        const bool is_kept = kept.contains(name);
        for (size_t row = 0; row < metadata.size(); row++) {
            if (row >= bases.size() || !pmt::dict_has_key(metadata[row], key))
                metadata[row] =
                    pmt::acons(key, to_pmt(values[row], known), metadata[row]);
            else if (!is_kept)
                metadata[row] =
                    pmt::dict_add(metadata[row], key, to_pmt(values[row], known));
        }
    }

    const py::gil_scoped_release unlocked;
    const pmt::pmt_t port_id = pmt::intern(port);
    for (size_t row = 0; row < metadata.size(); row++)
        block->message_port_pub(
            port_id,
            pmt::cons(metadata[row],
                      pmt::init_f32vector(rows.shape(1), rows.data(row, 0))));
}

} // namespace

void bind_pdu_publisher(py::module& m)
{
    m.def("publish_pdus",
          &publish_pdus,
          py::arg("block"),
          py::arg("port"),
          py::arg("columns"),
          py::arg("vectors"),
          py::arg("bases") = py::list(),
          py::arg("kept") = py::set());
}
