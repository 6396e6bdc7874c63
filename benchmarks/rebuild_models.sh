#!/usr/bin/env bash
# Rebuilds the shipped models: benchmarks/rebuild_models.sh DATA/gps/training
set -euo pipefail
training=$1
fitted=$(dirname "$0")/../ml/forecasters/fitted
yard=$(mktemp -d)
trap 'rm -rf "$yard"' EXIT

banksman train "$training"/walk-*.csv.gz --model hmm --output "$fitted/hmm.npz"
banksman simulate training-yard --output "$yard"
banksman train "$training"/*.csv.gz "$yard/tracks.csv" --model mixture --output "$fitted/mixture.npz"
