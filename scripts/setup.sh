# The set-up that the scripts in this folder share. Source it.
# It leaves the working directory alone, keeps its state in .venv and .local, and runs on bash 3.2.

ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
LOCAL=$ROOT/.local
VENV=$ROOT/.venv
LOG=$LOCAL/logs/setup.log

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 2; }
have() { command -v "$1" >/dev/null; }

quietly() {
    "$@" >"$LOG" 2>&1 9>&- && return
    tail -n 20 "$LOG" >&2
    say "That step failed. Its whole output is in $LOG"
    return 1
}

# Take the lock NAME until descriptor 9 is closed. Python does it because macOS has no flock command.
lock() {
    exec 9>"$LOCAL/$1.lock"
    "$PYTHON" -S -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
}
unlock() { exec 9>&-; }

# once STAMP KEY COMMAND...: run COMMAND unless it has already run to its end for this KEY.
once() {
    local stamp=$1 key=$2
    shift 2
    [ "$(cat "$stamp" 2>/dev/null)" = "$key" ] && return
    rm -f "$stamp"
    "$@" && printf '%s\n' "$key" >"$stamp"
}

# system_install needed|wanted "DEBIAN PACKAGES" "HOMEBREW PACKAGES"
# Installs those that are missing. Only what is needed may ask for a password.
system_install() {
    local urgency=$1 missing='' sudo='' package
    if have apt-get; then
        for package in $2; do
            [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
                missing="$missing $package"
        done
        [ -n "$missing" ] || return 0
        if [ "$(id -u)" != 0 ]; then
            sudo='sudo -n'
            if ! have sudo || ! { sudo -n true 2>/dev/null || { [ "$urgency" = needed ] && sudo -v; }; }; then
                say "Some packages are $urgency. Ask an administrator to run: sudo apt-get install$missing"
                return 1
            fi
        fi
        say "Installing$missing"
        # One unreachable source fails the update, though the others may have the packages.
        $sudo apt-get update >"$LOG" 2>&1 || true
        $sudo env DEBIAN_FRONTEND=noninteractive dpkg --configure -a >"$LOG" 2>&1 || true
        quietly $sudo env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y --no-install-recommends -o DPkg::Lock::Timeout=120 $missing
    elif have brew; then
        for package in $3; do
            [ -d "$BREW/opt/$package" ] || [ -d "$BREW/Caskroom/$package" ] || missing="$missing $package"
        done
        [ -n "$missing" ] || return 0
        say "Installing$missing"
        quietly brew install $missing
    else
        [ "$urgency" = wanted ] || say "Found neither apt nor Homebrew. Install what Debian calls: $2"
        return 1
    fi
}

find_python() {
    local name
    for name in "${PYTHON:-$VENV/bin/python}" python3 python3.14 python3.13 python3.12 python3.11; do
        PYTHON=$("$name" -c 'import sys; assert sys.version_info >= (3, 11); print(sys._base_executable)' \
            2>/dev/null) && return
    done
    die "Python 3.11 or later is needed. Install it, or name it: PYTHON=/path/to/python $0"
}

# Whether .venv was made here (its commands break when moved) and no install in it was cut short.
sound_venv() {
    [ ! -e "$VENV/.installing" ] && grep -qF " $VENV" "$VENV/pyvenv.cfg" 2>/dev/null &&
        "$VENV/bin/python" -c 'import pip' 2>/dev/null
}

make_venv() {
    if ! "$PYTHON" -c 'import ensurepip' 2>/dev/null; then
        system_install needed "$("$PYTHON" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')" '' ||
            return
    fi
    quietly "$PYTHON" -m venv --clear "$VENV"
}

# pip_install VENV ARGUMENTS...: every package is pinned, so pip need not resolve.
pip_install() {
    local venv=$1
    shift
    quietly "$venv/bin/python" -m pip install --disable-pip-version-check --no-deps --no-compile "$@" || return
    # pip would compile on one core, and the packages' own tests too.
    "$venv/bin/python" -m compileall -qq -j 0 -x 'site-packages/(.*/tests|sympy|cfnlint)/' "$venv"/lib/*/site-packages ||
        true
}

install_packages() {
    say "Installing the Python packages into $VENV (a minute or two, only this once)"
    sound_venv || make_venv || return
    touch "$VENV/.installing"
    pip_install "$VENV" -r "$ROOT/requirements.txt" -e "$ROOT" && rm "$VENV/.installing"
}

can_print() { "$VENV/bin/python" -c 'import weasyprint' >/dev/null 2>&1 && [ -n "$(fc-list 2>/dev/null)" ]; }

install_pango() {
    can_print && return
    system_install needed 'libpango-1.0-0 libpangoft2-1.0-0 fontconfig fonts-inter' 'pango font-inter' &&
        quietly "$VENV/bin/python" -c 'import weasyprint'
}

# Point Airflow at the home given, and away from the user's own installation.
isolate_airflow() {
    local name
    for name in ${!AIRFLOW__@} AIRFLOW_CONFIG; do unset "$name"; done
    export AIRFLOW_HOME=$1 AIRFLOW__CORE__DAGS_FOLDER=$ROOT/dags AIRFLOW__CORE__LOAD_EXAMPLES=False
}

mkdir -p "$LOCAL/logs" || die "The set-up is kept in the checkout, so $ROOT must be writable."
unset PYTHONHOME PYTHONPATH PYTHONDONTWRITEBYTECODE PIP_USER
if have brew; then
    BREW=$(brew --prefix)
    export DYLD_FALLBACK_LIBRARY_PATH=$BREW/lib:${DYLD_FALLBACK_LIBRARY_PATH:-/usr/local/lib:/usr/lib}
fi
find_python
PINS=$(cksum <"$ROOT/requirements.txt")

lock setup
sound_venv || rm -f "$VENV/.installed"
once "$VENV/.installed" "$PINS" install_packages || exit 2
once "$VENV/.pango" "$(uname -n)" install_pango || die "The PDF needs Pango and a font."
# The reports' typeface, and the alphabets that it lacks.
system_install wanted 'libharfbuzz-subset0 fonts-inter fonts-noto-core fonts-wqy-microhei' font-inter || true
unlock

export PATH=$VENV/bin:$PATH
