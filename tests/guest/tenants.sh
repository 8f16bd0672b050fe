# Linux's own NVMe host proves a key, and sees only its own namespaces.
cd "$TMPDIR"
name=nqn.2026-01.test:drive
host=nqn.2026-01.test:linux
trap 'nvme disconnect-all; kill ${server:-} 2>/dev/null || true' EXIT

key=$(nvme gen-dhchap-key --hmac 1 --nqn $host)
controller_key=$(nvme gen-dhchap-key --key-length 48)
other_key=$(nvme gen-dhchap-key)
umask 077
cat >keys <<END
$host $key $controller_key namespaces=first,third
nqn.2026-01.test:other $other_key namespaces=second
END
python -c 'import omniflash
omniflash.format_image("disk.img", "small", raw=True)
for name, mib in (("first", 8), ("second", 9), ("third", 10)):
    omniflash.create_namespace("disk.img", name, mib << 20)'
exec {announced}< <(exec omniflash serve disk.img --nqn $name --keys keys --json \
  --nvme-rdma "$GUEST_ADDRESS:4430" --nvme-tcp "$GUEST_ADDRESS:4431" 2>log)
server=$!
read -r -u $announced

connect() {
  nvme connect -t "$1" -a "$GUEST_ADDRESS" -s "$2" -n $name -q $host \
    -I 11111111-2222-3333-4444-555555555555 "${@:3}"
}

await_disks() {
  local until=$((SECONDS + 30))
  until mapfile -t disks < <(compgen -G '/dev/nvme*n*' | sort) && [ ${#disks[@]} -eq "$1" ]; do
    [ $SECONDS -lt $until ]
    sleep 0.2
  done
}

if connect tcp 4431; then false; fi
if connect tcp 4431 -S "$other_key"; then false; fi
grep -q 'its key is wrong' log
if connect rdma 4430 -S "$key" -C "$other_key"; then false; fi

mkdir 0 1
connect tcp 4431 -S "$key"
await_disks 2
[ "$(blockdev --getsize64 "${disks[@]}" | sort -n | xargs)" = "$((8 << 20)) $((10 << 20))" ]
[ "$(nvme list-ns "${disks[0]%n*}" | cut -d: -f2 | xargs)" = "0x1 0x3" ]
[ "$(nvme id-ns "${disks[0]%n*}" -n 2 -o json | grep -c '"nsze": *0,')" = 1 ]
for each in 0 1; do
  mkfs.ext4 -q "${disks[each]}"
  mount "${disks[each]}" $each
  blockdev --getsize64 "${disks[each]}" >$each/size
done
umount 0 1
nvme disconnect -n $name
await_disks 0

connect rdma 4430 -S "$key" -C "$controller_key"
await_disks 2
for disk in "${disks[@]}"; do
  mount "$disk" 0
  blockdev --getsize64 "$disk" | cmp - 0/size
  umount 0
done
nvme disconnect -n $name
kill $server
wait $server
