"""The entrant's commands, and the three ways to submit a statement: to a folder, to a server or as a file."""
