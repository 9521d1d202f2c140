"""What people write by hand or keep secret: season files, settings, key files and strategy bundles."""
