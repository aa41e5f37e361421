"""The door's rules. Standard library only; no I/O, threads or clock: time is an argument."""
