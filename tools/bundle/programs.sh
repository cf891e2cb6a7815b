# shellcheck shell=bash
# How `run` starts the bundle's programs on a machine of which little is known.
: "${bundle:?}" "${work:?}" "${seconds:?}"

add_library_folder() { export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$1; }

# Containers mount the driver, and toolkits and Python packages put cuBLAS, in folders that the loader may not know.
find_nvidia_libraries() {
  local runtime=("$bundle"/lib/triga/libcudart.so.*) prefix folder nvcc packages=()
  ((${#runtime[@]})) || return 0
  if [[ -d /usr/local/nvidia/lib64 ]]; then add_library_folder /usr/local/nvidia/lib64; fi
  nvcc=$(command -v nvcc)
  mapfile -t packages < <(python3 -c 'import sys; print(*sys.path[1:], sep="\n")' 2>/dev/null)
  for prefix in "${CUDA_HOME:-}" "${nvcc%/bin/nvcc}" /usr/local/cuda* "${CONDA_PREFIX:-}" \
    "${packages[@]/%//nvidia/cu${runtime##*.}}" "${packages[@]/%//nvidia/cublas}"; do
    for folder in "$prefix"/lib{64,}; do
      [[ -n $prefix && -e $folder/libcublas.so.${runtime##*.} ]] || continue
      add_library_folder "$folder"
      return
    done
  done
}

# The machine's driver was installed for the machine's glibc, so the carried one stands in only for an older one.
has_recent_glibc() {
  local own
  own=$(getconf GNU_LIBC_VERSION 2>/dev/null) && printf '%s\n' "$(<"$bundle/lib/glibc/version")" "$own" | sort -VC
}

# Sets `loader` to the words that go before a program, and `glibc` to whose it uses.
# shellcheck disable=SC2034 # run reads glibc
choose_loader() {
  local emulated preload=
  # tools/emulate-gpu puts its folder first in LD_LIBRARY_PATH, which the bundle's own CUDA runtime would outrank.
  for emulated in ${TRIGA_EMULATOR_GPUS:+"${LD_LIBRARY_PATH%%:*}"/libcudart.so.*}; do
    # The loader would split a path at its spaces.
    preload=$work/${emulated##*/}
    ln -s "$emulated" "$preload"
  done
  if has_recent_glibc; then
    loader=(env ${preload:+"LD_PRELOAD=$preload"}) glibc="this machine's glibc"
  else
    loader=("$bundle/lib/glibc/ld.so" ${preload:+--preload "$preload"}
      --library-path "$bundle/lib/glibc${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}") glibc="the bundle's glibc"
  fi
}

# start PROGRAM ARGUMENT... runs it with its errors in a log. If it fails, `why` says so in a line.
# No program may take more than a third of the time, so that one that hangs does not cost all other results.
# shellcheck disable=SC2034 # the callers read why
start() {
  local limit=$((seconds - SECONDS)) status=0
  ((limit <= (seconds + 2) / 3)) || limit=$(((seconds + 2) / 3))
  why="NOT RUN: out of time"
  ((limit > 0)) || return
  timeout --foreground --kill-after=5 "$limit" "${loader[@]}" "$bundle/bin/$1" "${@:2}" </dev/null 2>"$work/log" ||
    status=$?
  case $status in
  0) why= ;;
  124) why="NOT RUN: stopped after $limit s" ;;
  *)
    why=$(tail -n 3 "$work/log")
    why="FAILED with status $status${why:+: ${why//$'\n'/ }}"
    ;;
  esac
  return "$status"
}
