# conda env create -f environment.yml, and then, in it: pip install --no-build-isolation .
name: gr-rffi
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - gnuradio=3.10.11
  - numpy>=2
  - qwt=6.3.0=*_0  # Later builds are for Qt 6, and abort GNU Radio's Qt 5 plots.
  # To build
  - cmake
  - gmp
  - gxx_linux-64=13
  - libboost-devel
  - ninja
  - pip
  - pkg-config
  - pybind11
  - scikit-build-core>=0.11
  # To identify and enrol. pip adds the few that are pure Python.
  - h5py
  - onnx
  - onnxruntime
  - pillow
  - pyzmq
  - scipy
