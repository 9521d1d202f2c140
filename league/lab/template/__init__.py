"""The files that `league model new` copies. They run in the sandbox, and import nothing of ours."""
