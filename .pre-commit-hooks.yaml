- id: tfsession
  name: tfsession
  description: Check the TensorFlow session configs in source, scripts and config files.
  entry: tfsession scan
  language: python
  # pre-commit shows the output of a hook that passes only if it is verbose, and warnings pass.
  verbose: true
