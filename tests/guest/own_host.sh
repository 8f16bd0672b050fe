# Our own initiator over Soft-RoCE.
python tests/guest/own_host.py
