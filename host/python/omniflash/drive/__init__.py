"""An open drive: its files, its raw bytes, its image and the operations on them."""
