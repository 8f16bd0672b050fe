"""The records of driver/abi, in the languages that cannot include its headers."""
