# shellcheck shell=bash
# Installs what the other scripts need. They source it from the repository's root.

BUILD_PACKAGES=(build-essential pkg-config clang libclang-dev libasound2-dev meson ninja-build nasm xxd
  libavcodec-dev libavformat-dev libavutil-dev libswresample-dev libswscale-dev)
# Opened at run time by the window, by --headless and for subtitles.
DISPLAY_PACKAGES=(libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 libegl-mesa0
  libx11-xcb1 libxcursor1 libxi6 libxrandr2 libxkbcommon-x11-0 libwayland-client0 libwayland-egl1 libass9)
TEST_PACKAGES=(ffmpeg xvfb xdotool openbox weston xz-utils zstd lz4 bzip2 zip p7zip-full libavif-bin mkvtoolnix dbus-daemon
  libyuv0 gstreamer1.0-tools gstreamer1.0-plugins-base cmake socat fontconfig fonts-wqy-microhei fonts-dejavu-core fonts-urw-base35)
# Naming the same packages and features each time lets cargo build the tests once.
# shellcheck disable=SC2034 # The scripts that source this use it.
TEST_BUILD=(--workspace --features "vmaf lumaplay-python/private-ffmpeg")
PYTHON_TOOLS=${CARGO_TARGET_DIR:-target}/python-tools/bin

# Installs the Debian packages that are missing. Elsewhere it names them and carries on.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "lumaplay needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package
  local -a missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_build_tools() {
  if ! command -v cargo >/dev/null; then
    echo "lumaplay is built with Rust, which is not installed: see https://rustup.rs" >&2
    exit 2
  fi
  need_packages "${BUILD_PACKAGES[@]}" "${DISPLAY_PACKAGES[@]}" "$@"
}

need_test_tools() {
  need_build_tools "${TEST_PACKAGES[@]}"
}

# Puts the packages that the file $2 lists into a virtual environment in the folder $1.
need_environment() {
  cmp -s "$2" "$1/requirements.txt" && return
  need_packages python3-venv
  python3 -m venv "$1"
  "$1/bin/python" -m pip install --quiet --disable-pip-version-check -r "$2"
  cp "$2" "$1/requirements.txt"
}

# Its programs are then in $PYTHON_TOOLS.
need_python_tools() {
  need_environment "${PYTHON_TOOLS%/bin}" scripts/requirements.txt
}

# Installs conda-forge's FFmpeg of version $1, or the newest, and prints its folder.
need_ffmpeg() {
  local folder pattern="$1.*"
  folder=$(realpath -m "${CARGO_TARGET_DIR:-target}/ffmpeg-$1")
  [[ $1 != newest ]] || pattern='*'
  [[ -x $folder/bin/ffmpeg ]] ||
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "ffmpeg=$pattern=gpl*" >&2 || return
  echo "$folder"
}
