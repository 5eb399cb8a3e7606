id: rffi_stft_framer
label: RFFI STFT Framer
category: '[RFFI]'
flags: [python]

parameters:
- id: window_length
  label: Window Length
  dtype: int
  default: '768'
- id: fft_length
  label: FFT Length
  dtype: int
  default: '64'
- id: hop
  label: Hop
  dtype: int
  default: '8'

inputs:
- label: windows
  domain: stream
  dtype: complex
  vlen: ${ window_length }

outputs:
- label: frames
  domain: stream
  dtype: float
  vlen: ${ fft_length * ((window_length - fft_length) // max(hop, 1) + 1) }

asserts:
- ${ 16 <= window_length <= 4096 }
- ${ 4 <= fft_length <= window_length }
- ${ 1 <= hop <= window_length }

templates:
  imports: from gnuradio import rffi
  make: rffi.stft_framer(${window_length}, ${fft_length}, ${hop})

documentation: |-
  Turns each window into a frame: the magnitudes of its short-time Fourier transform, with a Hann taper.

  A frame has a row for each frequency, lowest first, and a column for each time. By default, 768 samples become 64 rows of 89.

  Put it between the windows output of an RFFI Burst Windower and an RFFI Classifier whose model takes frames. `rffi inspect` shows the model's settings.

file_format: 1
