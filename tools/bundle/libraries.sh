# shellcheck shell=bash
# Which shared libraries the bundle must carry. Source it; do not run it.

# Prints "NAME PATH" for each library that the programs load, except glibc and NVIDIA's
# driver, which belong to the machine. PATH is "not found" for one that is missing.
carried_libraries() {
  local glibc='ld-linux.*|lib(c|m|mvec|dl|pthread|rt|util|resolv|anl)' nvidia='libcuda|libnvidia-.*'
  ldd "$@" | sed -nE 's/ \(0x[0-9a-f]+\)$//; s/^\s+(\S+) => /\1 /p' | grep -vE "^($glibc|$nvidia)\.so" | sort -u
}
