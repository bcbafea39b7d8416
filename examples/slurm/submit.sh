#!/usr/bin/env bash
# Submits an audit as a job array, and a merge that follows it. Run it again to resume.
# Usage: submit.sh AUDIT OUT SHARDS [sbatch options for the array]
set -euo pipefail
usage="usage: submit.sh AUDIT OUT SHARDS [sbatch options for the array]"
audit=$(realpath "${1:?$usage}") out=$(realpath -m "${2:?$usage}") shards=${3:?$usage}
shift 3
here=$(dirname "$0")

# Find a bad audit now, not after the queue.
evenhand plan "$audit" >&2
mkdir -p "$out/logs"
array=$(sbatch --parsable --array="0-$((shards - 1))" --output="$out/logs/shard-%a.log" "$@" \
    "$here/shard.sbatch" "$audit" "$out" "$shards")
array=${array%;*}
# After a failed task, `afterok` would wait for ever. The merge says which shards are missing.
merge=$(sbatch --parsable --dependency="afterany:$array" --output="$out/logs/merge.log" "$here/merge.sbatch" "$out")
echo "array $array, merge ${merge%;*}"
