id: rffi_classifier
label: RFFI Classifier
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: file_open
- id: input
  label: Input
  dtype: enum
  default: windows
  options: [windows, frames]
  option_labels: [Windows, STFT Frames]
  option_attributes:
    type: [complex, float]
- id: frame_size
  label: Frame Size
  dtype: int
  default: 64 * 89
  hide: ${ 'none' if input == 'frames' else 'all' }
- id: window_length
  label: Window Length
  dtype: int
  default: '128'
  hide: ${ 'all' if input == 'frames' else 'none' }

inputs:
- label: in
  domain: stream
  dtype: ${ input.type }
  vlen: ${ frame_size if input == 'frames' else window_length }
- {label: records, domain: stream, dtype: byte, vlen: 64}

outputs:
- {domain: message, id: verdicts, optional: true}

templates:
  imports: from gnuradio import rffi
  make: rffi.classifier(${model})

documentation: |-
  Judges the windows of an RFFI Burst Windower, and sends a PDU on `verdicts` for each burst.

  Model is a file made by `rffi train`. Window Length must be the model's: `rffi inspect` shows it. For a model that takes STFT frames, put an RFFI STFT Framer ahead of the first input.

  The RFFI Identifier is all these blocks in one, set up from the model.

file_format: 1
