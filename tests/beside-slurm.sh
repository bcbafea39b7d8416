#!/usr/bin/env bash
# Runs a command beside a one-node Slurm of its own, on a private network with nothing but loopback.
# It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
if [ "$1" != --isolated ]; then
    exec unshare --net "$0" --isolated "$@"
fi
shift

ip link set lo up
# Slurm's name lookups fail on a host whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

home=$(mktemp -d) node=$(hostname -s) daemons=()
trap 'kill "${daemons[@]}"; wait; rm -rf "$home"' EXIT
start() {
    "$@" &>"$home/$1.log" &
    daemons+=($!)
}
await() {
    for _ in $(seq 600); do
        "$@" &>/dev/null && return
        sleep 0.2
    done
    tail "$home"/*.log >&2
    return 1
}

export SLURM_CONF=$home/slurm.conf
mkdir "$home/controller" "$home/node"
printf '%s\n' >"$SLURM_CONF" \
    ClusterName=evenhand SlurmUser=root "SlurmctldHost=$node(127.0.0.1)" \
    "StateSaveLocation=$home/controller" "SlurmctldPidFile=$home/controller.pid" \
    "SlurmdSpoolDir=$home/node" "SlurmdPidFile=$home/node.pid" \
    ProctrackType=proctrack/linuxproc TaskPlugin=task/none \
    SelectType=select/cons_tres SelectTypeParameters=CR_CPU \
    "AuthInfo=socket=$home/munge.socket,cred_expire=5 # which is also how long a requeued job waits" \
    SchedulerParameters=sched_interval=1,batch_sched_delay=0 \
    "SlurmdParameters=config_overrides # so that four tasks run at once on any machine" \
    "NodeName=$node NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000" \
    "PartitionName=all Nodes=ALL Default=YES State=UP"

mungekey --create --keyfile="$home/munge.key"
start munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed"
await test -S "$home/munge.socket"
start slurmctld -D -c
start slurmd -D
await sh -c 'sinfo --noheader --format=%t | grep -x idle'

# A failed command must leave no job behind.
status=0
"$@" || status=$?
scancel --partition=all
await sh -c '! squeue --noheader | grep .'
exit "$status"
