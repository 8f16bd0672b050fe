"""A QEMU guest with the kernel's NVMe initiator and Soft-RoCE, which runs the host's programs."""
