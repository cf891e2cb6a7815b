# shellcheck shell=bash
# shellcheck disable=SC2034 # run reads the results
# How `run` runs one benchmark, checks its answer and times it. Bash has no fractions, so times are in microseconds.
# A function that fails leaves its reason in `why`.
: "${bundle:?}" "${work:?}"

# What is known of each benchmark, by "NAME DEVICES".
declare -A digest best worst samples short_time short_rounds long_rounds mflops

# row_of TABLE NAME sets `fields` to the rest of that row.
row_of() {
  local line
  while read -r line; do
    [[ ${line%%[ |]*} == "$2" ]] || continue
    IFS='|' read -ra fields <<<"${line#*|}"
    return
  done <"$bundle/$1"
  return 1
}

# choose NAME small|large makes it the benchmark that the functions below run.
choose() {
  local rounds
  name=$1
  row_of benchmarks.txt "$name"
  answer=${fields[0]// /} arguments=${fields[1]}
  [[ $2 == large ]] || fields[3]=${fields[2]}
  read -r n rounds flags <<<"${fields[3]}"
  short=${rounds%,*} long=${rounds#*,}
}

# number KEY DECIMALS prints that number of the last report, times 10 to the power DECIMALS.
number() {
  local text
  [[ $(<"$work/report") =~ \"($1)\":\ ([0-9][-+.0-9e]*) ]] || return
  printf -v text "%.$2f" "${BASH_REMATCH[2]}"
  echo $((10#${text/./}))
}

# run_once DEVICES ROUNDS [FLAG...] sets `time`.
run_once() {
  local words=${arguments//\{N\}/$n}
  read -ra words <<<"${words//\{R\}/$2} $flags"
  # gemm always needs a file for its result.
  [[ $answer != product || $# -gt 2 ]] || set -- "$@" -o "$work/answer.npy"
  rm -f "$work"/answer.*
  start triga "${words[@]}" --devices "$1" --json "${@:3}" >"$work/report" || return
  why="FAILED: no task ran on $1"
  local busy="\"kind\": \"$1\",[^}]*\"tasks\": [1-9]"
  [[ $1 == *,* || $(<"$work/report") =~ $busy ]] || return
  why="FAILED: the report has no time"
  time=$(number compute 6) && ((time > 0))
}

# check_answer DEVICES makes the short run, and sets `agreement`. The CPU's comes first.
check_answer() {
  local key="$name $1" found expected=${digest["$name cpu"]:-} error
  case $answer in
  bits)
    run_once "$1" "$short" -o "$work/answer.npz" || return
    why="FAILED: no answer was written"
    found=$(cksum <"$work/answer.npz") || return
    agreement="CPU's bits"
    ;;
  error)
    run_once "$1" "$short" || return
    why="FAILED: the report has no error"
    found="$(number l2_error 12) $(number max_error 12)"
    [[ $found == ?*\ ?* ]] || return
    agreement="CPU's error"
    ;;
  product | ones)
    run_once "$1" "$short" -o "$work/answer.npy" || return
    agreement="exact product"
    local size=$n
    [[ $answer == product ]] || size=$((n ** 3)) agreement="10 digits"
    start triga-reference "$answer" "$size" "$work/answer.npy" || return
    short_time[$key]=$time
    return
    ;;
  esac
  [[ $1 != cpu ]] || digest[$key]=$found expected=$found
  why="NOT RUN: the CPU gave no answer to compare with"
  [[ -n $expected ]] || return
  why="FAILED: the answer differs from the CPU's"
  if [[ $answer == bits ]]; then
    [[ $found == "$expected" ]] || return
  else
    for error in $((${found% *} - ${expected% *})) $((${found#* } - ${expected#* })); do
      ((${error#-} <= 100)) || return
    done
  fi
  short_time[$key]=$time
}

rounds_done() { number 'steps|cycles|sweeps' 0; }

# Prints the rate of the last run's product or factorisation.
dense_mflops() {
  local rate flops microseconds
  if rate=$(number gflops 3); then
    echo "$rate"
  elif flops=$(number flops 0) && microseconds=$(number factor_seconds 6); then
    echo $((flops / (microseconds + 1)))
  fi
}

# time_short DEVICES makes the short run again, now that timings are calibrated and caches warm.
time_short() {
  local key="$name $1"
  run_once "$1" "$short" || return
  short_rounds[$key]=$(rounds_done)
  ((time >= ${short_time[$key]})) || short_time[$key]=$time
}

# time_long DEVICES REPEATS UNTIL makes the long run that often, or at least once, until SECONDS reaches UNTIL.
time_long() {
  local key="$name $1" count
  for ((count = 1; count == 1 || (count <= $2 && SECONDS < $3); ++count)); do
    run_once "$1" "$long" || return
    samples[$key]=$count
    ((count > 1 && time <= ${worst[$key]:-0})) || worst[$key]=$time
    ((count > 1 && time >= ${best[$key]:-0})) && continue
    best[$key]=$time long_rounds[$key]=$(rounds_done)
    [[ $1 != cuda ]] || mflops[$key]=$(dense_mflops)
  done
  return 0
}
