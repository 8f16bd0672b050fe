"""The owner of a drive serves it to other processes of the machine. See docs/guides/sharing.md."""
