"""The `league` command. The only code that prints or exits."""
