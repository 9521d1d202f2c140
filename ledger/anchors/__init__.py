"""Outside evidence of when a checkpoint existed: witnesses, timestamps, and a policy on whom to believe."""
