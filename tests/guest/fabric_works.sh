# The guest's own Soft-RoCE carries data, so a failure in another script is not the fabric's.
timeout 60 rping -s -a "$GUEST_ADDRESS" -C 3 &
server=$!
until rdma resource show cm_id | grep LISTEN >/dev/null; do
  kill -0 $server
  sleep 0.1
done
timeout 60 rping -c -a "$GUEST_ADDRESS" -C 3 -V -v | tee "$TMPDIR/pings"
wait $server
[ "$(grep -c 'ping data: rdma-ping-' "$TMPDIR/pings")" -eq 3 ]
