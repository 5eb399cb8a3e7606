# SPDX-License-Identifier: GPL-3.0-or-later
pybind11_add_module(rffi_python NO_EXTRAS
    burst_windower.cc
    fingerprint.cc
    front_end.cc
    module.cc
    pdu_publisher.cc
    pdu_reader.cc
    stft.cc
    tracker.cc)
target_link_libraries(rffi_python PRIVATE gnuradio-rffi)
set_target_properties(rffi_python PROPERTIES INSTALL_RPATH ${RFFI_RPATH})
install(TARGETS rffi_python LIBRARY DESTINATION ${RFFI_PYTHON_DIR})

# Some builds of GNU Radio, conda-forge's among them, blank two of pybind11's ABI tags. A module
# with other tags cannot see gr::block.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake blanked REGEX "PYBIND11_BUILD_ABI=\"\"")
if(blanked)
    target_compile_definitions(rffi_python PRIVATE PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
endif()
