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
- id: provider
  label: ONNX Provider
  dtype: string
  default: cpu
  hide: part
- id: save_strangers
  label: Save Strangers In
  dtype: dir_select
  hide: part

inputs:
- label: in
  domain: stream
  dtype: ${ input.type }
  vlen: ${ frame_size if input == 'frames' else window_length }
- {label: records, domain: stream, dtype: byte, vlen: 88}
- {domain: message, id: model, optional: true}
- {domain: message, id: health, optional: true}

outputs:
- {domain: message, id: verdicts, optional: true}
- {domain: message, id: health, optional: true}

asserts:
- ${ len(model) > 0 }
- ${ 16 <= window_length <= 4096 }
- ${ frame_size > 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.classifier(rffi.Model.load(${model}, ${provider}),
    save_strangers=${save_strangers} or None)
  callbacks:
  - set_model(${model})

documentation: |-
  Judges the windows of an RFFI Burst Windower, and sends a PDU on `verdicts` for each burst.

  Model is a file made by `rffi train`. Window Length must be the model's: `rffi inspect` shows it. For a model that takes STFT frames, put an RFFI STFT Framer ahead of the first input.

  A path sent to `model` swaps that model in; a bad one leaves the old in place. Route the windower's `health` through this block, which adds to it.

  The RFFI Identifier is all these blocks in one, set up from the model.

file_format: 1
