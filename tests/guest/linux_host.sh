# Linux's own NVMe host against the target over Soft-RoCE and over TCP.
cd "$TMPDIR"
name=nqn.2026-01.test:drive
host=(--hostnqn nqn.2026-01.test:linux --hostid 11111111-2222-3333-4444-555555555555)
trap 'nvme disconnect-all; kill ${server:-} 2>/dev/null || true' EXIT

serve() {
  exec {announced}< <(exec omniflash serve disk.img --nqn $name --allow-host "${host[1]}" --json \
    --nvme-rdma "$GUEST_ADDRESS:4420" --nvme-tcp "$GUEST_ADDRESS:4421")
  server=$!
  read -r -u $announced
}

within() {
  local until=$((SECONDS + $1))
  until "${@:2}"; do
    [ $SECONDS -lt $until ]
    sleep 0.2
  done
}

has_disk() { disk=$(compgen -G '/dev/nvme*n1'); }

connect() {
  nvme connect -t "$1" -a "$GUEST_ADDRESS" -s "$2" -n $name "${host[@]}" --reconnect-delay 1 "${@:3}"
  within 30 has_disk
}

disconnect() {
  nvme disconnect -n $name
  within 30 eval '! has_disk'
}

read_back() { dd if="$disk" bs=4M skip="$1" count=1 iflag=direct status=none | cmp - "$2"; }

check_fabric() {
  echo "-- $1"
  nvme discover -t "$1" -a "$GUEST_ADDRESS" -s "$2" "${host[@]}" >found
  [ "$(grep -c "subnqn: *$name" found)" -eq 2 ]
  if nvme connect -t "$1" -a "$GUEST_ADDRESS" -s "$2" -n $name -q nqn.2026-01.test:stranger \
    -I 99999999-2222-3333-4444-555555555555; then false; fi
  connect "$@"
  [ "$(cat /sys/class/nvme/nvme*/queue_count)" -eq $(($(nproc) + 1)) ]
  nvme id-ctrl "$disk" | grep '^mn *: omniflash'

  nvme id-ctrl "$disk" | grep '^vwc *: 0x7'
  nvme set-feature "$disk" -f 6 -v 0
  nvme get-feature "$disk" -f 6 | grep -E 'value: ?(0x)?0+$'
  nvme set-feature "$disk" -f 6 -v 1

  head -c 4M /dev/urandom >data
  dd if=data of="$disk" bs=4M seek=30 oflag=direct conv=fsync status=none
  read_back 30 data
  blkdiscard -f --offset 120MiB --length 1MiB "$disk"
  dd if=/dev/zero of=data bs=1M count=1 conv=notrunc status=none
  read_back 30 data
  nvme smart-log "$disk" | grep -E '^host_write_commands\s*: [1-9]'

  # e3069283 is CRC32C's published check value, and the long one comes from the tests' own table.
  printf 123456789 | dd of="$disk" bs=4k seek=30000 oflag=direct conv=sync status=none
  nvme io-passthru "$disk" -n 1 -o 0xc0 --cdw10 30000 --cdw12 9 2>&1 | grep 0xe3069283
  dd if=data of=part bs=1M skip=1 count=1 status=none
  truncate -s 20001 part
  crc=$(cd "$OLDPWD" && python -S -c 'import sys, tests.host.nvme.wire as wire
print(f"{wire.crc32c(sys.stdin.buffer.read()):#010x}")' <"$TMPDIR/part")
  nvme io-passthru "$disk" -n 1 -o 0xc0 --cdw10 $((30 * 1024 + 256)) --cdw12 20001 2>&1 | grep "$crc"

  # The target dies under a writer. Linux connects again to its successor, and nothing is missing.
  mkfs.ext4 -q -F "$disk" 64M
  mkdir -p mounted
  mount "$disk" mounted
  dd if=data of=mounted/before conv=fsync bs=1M status=none
  dd if=data of="$disk" bs=4M seek=31 oflag=direct status=none # answered, and never flushed
  kill -STOP $server
  dd if=data of=mounted/during oflag=direct bs=1M status=none &
  writer=$!
  sleep 1
  kill -0 $writer
  kill -KILL $server
  wait $server || true
  serve
  wait $writer
  read_back 31 data
  umount mounted
  disconnect
}

check_files() {
  connect "$@"
  e2fsck -fn "$disk"
  mount "$disk" mounted
  cmp data mounted/before
  cmp data mounted/during
  umount mounted
  disconnect
}

omniflash format disk.img --raw --profile small >/dev/null
serve
check_fabric rdma 4420
check_files tcp 4421
check_fabric tcp 4421 --hdr-digest --data-digest
check_files rdma 4420
kill $server
wait $server

# With no --allow-host, the kernel's own socket on loopback counts as root's.
exec {announced}< <(exec omniflash serve disk.img --nqn $name --nvme-tcp 4422)
server=$!
read -r -u $announced
GUEST_ADDRESS=127.0.0.1 connect tcp 4422
disconnect
kill $server
wait $server
