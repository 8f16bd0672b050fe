# nvme-cli reads the placement handles of a namespace with dies of its own, and writes through one.
cd "$TMPDIR"
name=nqn.2026-01.test:placed
host=nqn.2026-01.test:linux
trap 'nvme disconnect-all; kill ${server:-} 2>/dev/null || true' EXIT

key=$(nvme gen-dhchap-key)
umask 077
echo "$host $key namespaces=mine" >placement.keys
python -c 'import omniflash
smaller = ["blocks_per_plane=128", "export_share=0.5", "buffer_bytes=16MiB"]
omniflash.format_image("placed.img", "tlc-small", overrides=smaller, raw=True)
for name in ("theirs", "mine"):
    omniflash.create_namespace("placed.img", name, 8 << 20, "die")'
exec {announced}< <(exec omniflash serve placed.img --nqn $name --keys placement.keys --json \
  --nvme-tcp "$GUEST_ADDRESS:4432")
server=$!
read -r -u $announced

nvme connect -t tcp -a "$GUEST_ADDRESS" -s 4432 -n $name -q $host -S "$key" \
  -I 11111111-2222-3333-4444-555555555555
until=$((SECONDS + 30))
until disk=$(compgen -G '/dev/nvme*n*'); do
  [ $SECONDS -lt $until ]
  sleep 0.2
done

# The values of the lines that match, on one line.
values() { tee /dev/stderr | grep -F "$1" | sed 's/.*: *//' | xargs; }

[ "$(nvme fdp configs "$disk" -e 1 | values 'Number of Reclaim Unit Handles')" = 8 ]
[ "$(nvme fdp configs "$disk" -e 1 | values 'Nominal Size')" = $((768 * 4096)) ]
[ "$(nvme fdp usage "$disk" -e 1 | grep -c 'Host Specified')" = 8 ]
nvme fdp set-events "$disk" -p 2 -e -t 0
head -c $((3 * 4096)) /dev/urandom >placed
nvme write "$disk" -s 10 -c 2 -z $((3 * 4096)) -d placed -T 2 -S 2
dd if="$disk" bs=4096 skip=10 count=3 iflag=direct | cmp - placed
[ "$(nvme fdp status "$disk" | values RUAMW)" = "768 768 765 768 768 768 768 768" ]
[ "$(nvme fdp stats "$disk" -e 1 | values HBMW)" = $((3 * 4096)) ]
nvme fdp update "$disk" -p 2,3
[ "$(nvme fdp status "$disk" | values RUAMW)" = "768 768 768 768 768 768 768 768" ]
[ "$(nvme fdp events "$disk" -e 1 -E | values '(PID)')" = 0x2 ]

nvme disconnect -n $name
kill $server
wait $server
