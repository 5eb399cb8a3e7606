id: rffi_log
label: RFFI Log
category: '[RFFI]'
flags: [python]

parameters:
- id: file
  label: File
  dtype: file_save

inputs:
- {domain: message, id: in}

asserts:
- ${ file.lower().endswith(('.jsonl', '.csv')) }

templates:
  imports: from gnuradio import rffi
  make: rffi.log(${file})

documentation: |-
  Appends a line for each verdict, alert, report or health message, with the host's time.

  A name that ends in .jsonl gives JSON lines, and one that ends in .csv a table. The file can be rotated at any time.

file_format: 1
