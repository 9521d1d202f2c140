"""Places to run a program. Each gives a `Process` whose Python is waiting for a job on standard input."""
