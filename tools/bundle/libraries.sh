# shellcheck shell=bash
# How the bundle and the wheel carry shared libraries. Source it after common.sh; do not run it.

# Prints "NAME PATH" for each library that the programs load, except glibc and NVIDIA's
# driver, which belong to the machine. PATH is "not found" for one that is missing.
carried_libraries() {
  local glibc='ld-linux.*|lib(c|m|mvec|dl|pthread|rt|util|resolv|anl)' nvidia='libcuda|libnvidia-.*'
  ldd "$@" | sed -nE 's/ \(0x[0-9a-f]+\)$//; s/^\s+(\S+) => /\1 /p' | grep -vE "^($glibc|$nvidia)\.so" | sort -u
}

# Prints the same for libraries that Triga loads on demand, named as for the linker's -l, and for what they load.
libraries_on_demand() {
  local name path
  for name in "$@"; do
    path=$("${CC:-cc}" -print-file-name="lib$name.so")
    [[ -f $path ]] || die "the compiler does not find lib$name.so"
    echo "$(patchelf --print-soname "$path") $path"
    carried_libraries "$path"
  done
}

# carry PREFIX copies the libraries that stdin lists into PREFIX/lib, and their notices into PREFIX/share/doc.
carry() {
  local prefix=$1 name path folder paths=()
  mkdir -p "$prefix"/lib/{triga,mpi}
  while read -r name path; do
    [[ -f $path ]] || die "the loader does not find $name"
    # Open MPI has a folder of its own, which gives way to the machine's MPI when it is deleted.
    if [[ $name == @(libmpi*|libopen-*) ]]; then folder=$prefix/lib/mpi; else folder=$prefix/lib/triga; fi
    install -m 755 "$path" "$folder/$name"
    strip --strip-unneeded "$folder/$name"
    use_carried .. "$folder/$name"
    paths+=("$path")
  done < <(sort -u -k1,1)
  carry_notices "$prefix/share/doc/notices" "${paths[@]}"
}

# carry_glibc PREFIX PROGRAM copies the program's glibc into PREFIX/lib/glibc, where no loader looks unless it is told to.
carry_glibc() {
  local folder=$1/lib/glibc from name
  from=$(dirname "$(ldd "$2" | awk '$1 == "libc.so.6" { print $3 }')")
  install -D -m 755 "$(patchelf --print-interpreter "$2")" "$folder/ld.so"
  # A driver may load any of these, and they work only with their own libc.
  for name in "$from"/lib{c,m,mvec,dl,pthread,rt,util,resolv,anl}.so.?; do
    if [[ -f $name ]]; then install -m 755 "$name" "$folder"; fi
  done
  getconf GNU_LIBC_VERSION >"$folder/version"
  if [[ -f /usr/share/doc/libc6/copyright ]]; then cp /usr/share/doc/libc6/copyright "$1/share/doc/notices/libc6"; fi
}

# Debian keeps each library's notice with the package that holds it.
carry_notices() {
  local folder=$1 package compiled_in=(libcli11-dev libdragonbox-dev libfast-float-dev libxxhash-dev nlohmann-json3-dev
    rapidjson-dev robin-map-dev libhwy-dev)
  command -v dpkg-query >/dev/null || return 0
  mkdir -p "$folder"
  for package in "${compiled_in[@]}" \
    $({ realpath "${@:2}" | sed 'p; s|^/usr||' | xargs -d '\n' dpkg-query --search 2>/dev/null || true; } | cut -d: -f1); do
    if [[ -f /usr/share/doc/$package/copyright ]]; then cp "/usr/share/doc/$package/copyright" "$folder/$package"; fi
  done
  # The notices refer to these for the text of the GPL and others.
  cp -rL /usr/share/common-licenses "$folder"
}

# use_carried PATH FILE... makes the files load the carried libraries; PATH leads from their folder to lib. It sets
# DT_RPATH rather than DT_RUNPATH, so that LD_LIBRARY_PATH cannot swap in the machine's own copies.
use_carried() { patchelf --force-rpath --set-rpath "\$ORIGIN/$1/triga:\$ORIGIN/$1/mpi" "${@:2}"; }
