id: rffi_panel
label: RFFI Device Panel
category: '[RFFI]'
flags: [python, need_qt_gui]

parameters:
- id: model
  label: Model (optional)
  dtype: file_open
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- {domain: message, id: verdicts}
- {domain: message, id: health, optional: true}

templates:
  imports: from gnuradio.rffi.blocks.panel import panel as rffi_panel
  make: |-
    rffi_panel(${model})
    ${gui_hint() % f'self.{id}.widget'}

documentation: |-
  A table of the devices heard: when last, how often, and by what margin. Strangers that have been heard three times are in red, at the top, and impostors in purple.

  The margin is the threshold minus the last burst's score: above zero is inside.

  With a Model, enrolled devices that have not been heard are listed too. With `health` connected, a line shows throughput, shed bursts, overflows and clipping.

file_format: 1
