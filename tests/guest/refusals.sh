# What Linux said to prove its key is recorded, and is of no use to whoever says it again.
trap 'nvme disconnect-all' EXIT
python -m tests.guest.refusals
