#!/bin/sh
# Puts a shipped job through a private farm, with commits whose verdicts are known. Writes each
# report into OUT_DIR, and exits with 1 if a verdict is wrong.
#
#   pack_segments, host_sort   one that slows the candidate, a comment, and one that corrupts the output
#   frozen_hopper              one that changes what Hopper selects, and one that changes only Ada's
#   any other job              the workload as it is, which must not fail
#
# With STATE_DIR, it uses the farm there, and leaves it up.
# Usage: tests/bench/end_to_end.sh JOB OUT_DIR [STATE_DIR]     with benchfarm and git on PATH
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
job=${1:?name a job}
if [ ! -f "$root/jobs/$job.json" ]; then
    echo "end_to_end.sh: there is no jobs/$job.json" >&2
    exit 2
fi
mkdir -p "${2:?name a folder for the reports}"
out=$(cd "$2" && pwd)
work=$(mktemp -d)
state=$(realpath -m "${3:-$work/farm}")
run=

# A run that was left to go on would keep the device from the next.
# shellcheck disable=SC2317 # the trap calls it
finish() {
    [ -z "$run" ] || benchfarm cancel "$run" || true
    [ "$state" != "$(realpath -m "$work/farm")" ] || benchfarm down --state "$state" >/dev/null
    rm -rf "$work"
}
trap finish EXIT
trap 'trap "" HUP INT TERM; exit 1' HUP INT TERM
# Only the shipped workloads run, so a farm of our own may go without a sandbox.
echo '{"sandbox": "auto"}' >"$work/policy.json"
[ -n "${3:-}" ] || export BENCHFARM_SANDBOX="${BENCHFARM_SANDBOX:-$work/policy.json}"
benchfarm up --state "$state" >/dev/null
while IFS= read -r setting; do
    export "${setting?}"
done <"$state/env"

mkdir "$work/workloads"
cd "$work/workloads"
cp -R "$root/jobs" "$root/kernels" .
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main
git config user.name benchfarm
git config user.email bench@benchfarm.invalid
git add .
git commit -qm "Add the workloads"

failures=0
# judge BRANCH EXIT_STATUS HEADLINE, which is a pattern for how it starts
judge() {
    run=$(benchfarm submit --job "jobs/$job.json" --repo . main "$1")
    status=0
    benchfarm report "$run" --wait --format json >"$out/$1.json" || status=$?
    benchfarm report "$run" --format markdown >"$out/$1.md" || true
    headline=$(benchfarm report "$run" | head -n 1)
    run=
    if [ "$status" = "$2" ] && echo "$headline" | grep -Eq "^($3)"; then
        echo "ok    $1: exit status $status; $headline"
    else
        echo "WRONG $1: exit status $status; $headline"
        failures=$((failures + 1))
    fi
}

# judge_edit BRANCH SUBJECT FILES EDIT EXIT_STATUS HEADLINE
judge_edit() {
    git checkout -q -b "$1" main
    # shellcheck disable=SC2086 # a list of files
    sed -i "$4" $3
    git commit -qam "$2"
    judge "$1" "$5" "$6"
}

passing='unchanged:|no_regression:'
# judge_three SLOW_FILE SLOW_EDIT WRONG_FILES WRONG_EDIT
judge_three() {
    judge_edit slower "Slow the candidate implementation" "$1" "$2" 1 regression:
    judge_edit comment "Add a comment" "$1" '1i/* Only a comment. */' 0 "$passing"
    judge_edit corrupt "Corrupt the output" "$3" "$4" 1 wrong_output:
}

case $job in
pack_segments)
    judge_three kernels/pack_segments/plan.c 's/int width = 16;/int width = 4;/' \
        'kernels/pack_segments/fused.cu kernels/pack_segments/pack_segments.cl' \
        's/i < copied ?/i + 1 < copied ?/'
    ;;
host_sort)
    judge_three kernels/sort/sort.c 's/size_t place = i;/volatile size_t place = i;/' \
        kernels/sort/sort.c 's/place > 0/place > 1/'
    ;;
frozen_hopper)
    judge_edit hopper "Take mma on Hopper too" kernels/matmul/plan.c \
        's/? MATMUL_WGMMA :/? MATMUL_MMA :/' 1 'regression:.*went from "path=wgmma'
    judge_edit ada "Keep Ada off the tensor cores" kernels/matmul/plan.c \
        's/|| !device->mma)/|| device->tier == BF_TIER_ADA &/' 0 "$passing"
    ;;
*) judge main 0 "improvement:|$passing" ;;
esac
[ "$failures" = 0 ]
