"""Results as typed records, sentences and files. The command line, the app and the Python API all draw on these."""
