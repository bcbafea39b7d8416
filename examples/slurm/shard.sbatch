#!/usr/bin/env bash
#SBATCH --job-name=evenhand-shard
#SBATCH --time=04:00:00
#SBATCH --mem=8G
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@300
#
# One shard of an audit. SQLite is not safe on a shared file system, so the store lives on this node's disk, and
# whole copies of it go to OUT/shards. A requeued task goes on from the last copy.
#
# SAVE_EVERY   seconds between copies (default 600)
# VLLM_MODEL   start a vLLM server with this model, for this task alone; VLLM_OPTIONS holds more of its options
set -uo pipefail
# The number of shards is an argument, since resubmitting two tasks makes SLURM_ARRAY_TASK_COUNT 2.
audit=$1 out=$2 shards=$3 task=$SLURM_ARRAY_TASK_ID
kept=$out/shards/$task
work=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/evenhand.XXXXXX") || exit
trap 'rm -rf "$work"' EXIT
mkdir -p "$kept" "$work/run" || exit
[ ! -e "$kept/run.db" ] || cp "$kept/run.db" "$work/run" || exit

save() {
    local store=$work/run/run.db
    # A store with a log beside it is in use. Merging it alone takes a snapshot, and exits 3 for the missing shards.
    if [ -e "$store-wal" ]; then
        rm -rf "$work/snapshot"
        evenhand merge "$work/run" --out "$work/snapshot" &>/dev/null || [ $? = 3 ] || return
        store=$work/snapshot/run.db
    fi
    cp "$store" "$kept/partial" && sync "$kept/partial" && mv "$kept/partial" "$kept/run.db"
}

if [ -n "${VLLM_MODEL:-}" ]; then
    # Tasks may share a node. A task keeps its port when it is requeued, so that its stored replies still count.
    port=$((20000 + task))
    VLLM_API_KEY=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
    export VLLM_API_KEY VLLM_BASE_URL=http://127.0.0.1:$port/v1
    read -ra options <<<"${VLLM_OPTIONS:-}"
    vllm serve "$VLLM_MODEL" --host 127.0.0.1 --port "$port" "${options[@]}" &>"$out/logs/vllm-$task.log" &
    server=$!
    trap 'kill "$server"; rm -rf "$work"' EXIT
    until curl --silent --fail --noproxy '*' "http://127.0.0.1:$port/health" >/dev/null; do
        kill -0 "$server" 2>/dev/null || { echo "vLLM did not start: see $out/logs/vllm-$task.log" >&2; exit 1; }
        sleep 2
    done
fi

evenhand run "$audit" --out "$work/run" --shard "$task/$shards" >/dev/null &
run=$! due=$((SECONDS + ${SAVE_EVERY:-600})) out_of_time=
# Slurm sends TERM to evenhand too, which closes its store within seconds. Copy it then, before KILL follows.
trap 'due=$((SECONDS + 5))' TERM
trap 'out_of_time=1; kill "$run"' USR1
while kill -0 "$run" 2>/dev/null; do
    sleep 1
    if [ "$SECONDS" -ge "$due" ]; then
        save || echo "the store could not be copied to $kept" >&2
        due=$((SECONDS + ${SAVE_EVERY:-600}))
    fi
done
wait "$run"
status=$?
save || exit
[ "$status" = 0 ] || [ -z "$out_of_time" ] || scontrol requeue "${SLURM_ARRAY_JOB_ID}_$task"
exit "$status"
