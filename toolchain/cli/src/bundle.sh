#!/usr/bin/env bash
# A Warpsmith bundle: this script, then a compressed tar archive of the programs that it runs.
set -u
shopt -s nullglob

usage() {
    cat <<TEXT
Usage: $0 [--sanitize[=TOOL]] [COMMAND]

With no command: the tests, the tour and the benchmarks, as far as the bundle holds them.

  test [ARGS]        the tests, GPU-only ones included; ARGS go to each test program
  run [ARGS]         the tour, as \`cargo xtask run\`
  bench [ARGS]       the benchmarks, as \`cargo xtask bench\`
  --sanitize[=TOOL]  run under compute-sanitizer's TOOL (default: memcheck)

The exit code is 0 only if everything passed.
TEXT
}

fail() {
    echo "error: $1" >&2
    exit 1
}

# Runs one program, and remembers its title if it fails.
step() {
    local title=$1
    shift
    echo "== $title" >&2
    "${wrapper[@]}" "$@" || failed+=("$title")
}

run_tests() {
    local tests=("$folder"/tests/*) ignored=()
    ((${#tests[@]})) || fail "this bundle holds no tests"
    [[ $WARPSMITH_DEVICE == gpu && " $* " != *"ignored "* ]] && ignored=(--include-ignored)
    for program in "${tests[@]}"; do
        step "${program##*/}" "$program" "${ignored[@]}" "$@"
    done
}

run_program() {
    [[ -e $folder/bin/cpu ]] || fail "this bundle holds no host program"
    step "$1" "$folder/bin/cpu" "$@"
}

run_all() {
    local tests=("$folder"/tests/*)
    ((${#tests[@]})) && run_tests
    [[ -e $folder/bin/cpu ]] || return
    run_program run
    # Times under the sanitizer or the simulator would mean nothing.
    [[ ${#wrapper[@]} == 0 && $WARPSMITH_DEVICE == gpu ]] && run_program bench
}

wrapper=() failed=()
if [[ ${1-} == --sanitize || ${1-} == --sanitize=* ]]; then
    tool=${1#--sanitize}
    tool=${tool#=}
    shift
    sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer) ||
        fail "compute-sanitizer is not on PATH: it comes with the CUDA toolkit"
    wrapper=("$sanitizer" --tool "${tool:-memcheck}" @SANITIZER_FLAGS@)
fi
case ${1-} in
'' | test | run | bench) ;;
-h | --help) usage && exit ;;
*) usage >&2 && exit 2 ;;
esac

folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
last_line=$(grep -anm1 '^# The archive follows' "$0")
tail -n "+$((${last_line%%:*} + 1))" "$0" | tar -xJf - -C "$folder" ||
    fail "cannot unpack the bundle: it is damaged, or tar or xz is missing"

# A bundle is for a GPU, so without one it fails instead of passing on the simulator.
export WARPSMITH_DEVICE=${WARPSMITH_DEVICE:-gpu}
for program in "$folder"/bin/*; do
    name=${program##*/}
    export "CARGO_BIN_EXE_${name//-/_}=$program"
done

case ${1-} in
'') run_all ;;
test) run_tests "${@:2}" ;;
*) run_program "$@" ;;
esac
((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
echo "== all passed" >&2
exit
# The archive follows.
