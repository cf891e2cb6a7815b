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

# Prints the prefix of the StarPU for the simulator, or nothing where SimGrid cannot be had.
simgrid_starpu() {
  "$TRIGA_ROOT/tools/setup/packages" simulator || return
  if command -v smpicxx >/dev/null; then "$TRIGA_ROOT/tools/setup/starpu" simgrid; fi
}

# Prints the binary folder of a preset in CMakePresets.json.
build_folder() {
  case $1 in
  release) echo "$TRIGA_ROOT/build" ;;
  debug | sanitizers) echo "$TRIGA_ROOT/build-$1" ;;
  *) die "no preset '$1'; there are: release debug sanitizers" ;;
  esac
}

# Holds a build folder until this shell ends: every rank of `mpirun tools/run` arrives at once.
lock_folder() {
  mkdir -p "$1"
  exec 8>"$1/set-up.lock"
  flock 8
}

# build_targets PRESET TARGET... reports on stderr, and says nothing when there is nothing to do.
build_targets() (
  folder=$(build_folder "$1")
  shift
  lock_folder "$folder"
  cmake --build "$folder" --parallel "$TRIGA_JOBS" --target "$@" </dev/null 2>&1 |
    sed -u '/^ninja: no work to do/d; /Re-checking globbed/d; /Built target /d' >&2
)

# build_simulator PRESET builds it now, unless it is built or left out.
build_simulator() {
  local folder
  folder=$(build_folder "$1")
  [[ -e $folder/triga-simulator.so || ! -e $folder/build-simulator ]] || "$folder/build-simulator" "$folder"
}
