# Our own initiator over Soft-RoCE.
python -m tests.guest.own_host
