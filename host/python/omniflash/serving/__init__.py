"""Serving a drive or an array over NBD and NVMe."""
