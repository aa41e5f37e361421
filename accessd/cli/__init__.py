"""The command line. Commands parse, call and print, and import their work only when they run."""
