# shellcheck shell=bash
# Paths and messages that the set-up scripts share. Source it; do not run it.

TRIGA_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TRIGA_CACHE=${TRIGA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/triga}
TRIGA_JOBS=${TRIGA_JOBS:-$(nproc)}
export TRIGA_ROOT TRIGA_CACHE TRIGA_JOBS

say() { printf 'triga set-up: %s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

# Runs a noisy step into a log, and shows the log's end only when the step fails.
quietly() {
  local log=$1
  shift
  "$@" >>"$log" 2>&1 && return
  tail -n 40 "$log" >&2
  die "'$*' failed; the whole log is $log"
}

# Prints the CUDA toolkit's folder, or nothing where there is none or TRIGA_CUDA=off.
cuda_home() {
  [[ ${TRIGA_CUDA:-auto} != off ]] || return 0
  local nvcc folder
  nvcc=$(command -v nvcc || true)
  for folder in "${CUDA_HOME:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda; do
    if [[ -n $folder && -x $folder/bin/nvcc ]]; then
      echo "$folder"
      return
    fi
  done
}
