#!/usr/bin/env bash
#SBATCH --job-name=evenhand-merge
#SBATCH --time=04:00:00
#SBATCH --mem=16G
#SBATCH --requeue
#
# Merges OUT/shards on this node's disk, and puts the run folder in OUT/merged. It exits 3 if the run is incomplete.
set -euo pipefail
out=$1
work=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/evenhand.XXXXXX")
trap 'rm -rf "$work"' EXIT
cp -r "$out/shards" "$work"
cd "$work"

status=0
evenhand merge shards/* --out merged || status=$?
if [ "$status" = 0 ] || [ "$status" = 3 ]; then
    rm -rf "$out/merged.partial"
    cp -r merged "$out/merged.partial"
    rm -rf "$out/merged"
    mv "$out/merged.partial" "$out/merged"
fi
exit "$status"
