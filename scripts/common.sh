# What the scripts share: installing packages and building. Source it from bash.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${OKL_BUILD_DIR:-$root/build}

# say LINE...: tells the user, apart from a program's results.
say() { printf '%s\n' "$@" >&2; }

# print_help: the comment at the top of the script.
print_help() { sed -n '2,/^set/s/^# //p' "$0"; }

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || ! say "$output"
}

# missing_packages GROUP...: those packages of the groups in scripts/packages that are not installed, one a line.
missing_packages() {
  local group packages package
  while read -r group packages; do
    [[ " $* " == *" $group "* ]] || continue
    for package in $packages; do
      [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
    done
  done <"$root/scripts/packages" | sort -u
}

# install_packages GROUP...: installs what it can of the groups, and names the rest. Meson then judges what is needed.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt-get, so nothing is installed. $root/scripts/packages lists what is needed."
    return
  fi
  local missing offered as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0

  say "Missing packages: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  if ! "${as_root[@]}" true 2>/dev/null; then
    say "Going on without them, as you cannot use sudo. To add them, root runs apt-get install with those names."
    return
  fi
  quietly "${as_root[@]}" apt-get update || return
  mapfile -t offered < <(apt-cache show --no-all-versions "${missing[@]}" 2>/dev/null | sed -n 's/^Package: //p')
  if ((${#offered[@]})); then
    say "Installing them, which may take minutes."
    quietly "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends install "${offered[@]}" ||
      return
  fi
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  say "Going on without these, which apt's sources do not offer: ${missing[*]}"
  [[ ${missing[*]} != *clang* ]] ||
    say "CPU kernels are faster with Clang 22. On Debian 12, add bookworm-security to the sources and run this again."
}

# configure DIRECTORY [MESON OPTION...]: sets up a build folder, or has it take in the options and any new packages.
configure() {
  local directory=$1
  shift
  if ! command -v meson >/dev/null; then
    say "Cannot build without Meson 1.0 or later. $root/docs/building.md lists the dependencies."
    return 1
  elif [[ ! -f $directory/build.ninja ]]; then
    meson setup "$@" "$directory" "$root"
  elif (($#)) || [[ /var/lib/dpkg/status -nt $directory/build.ninja ]]; then
    quietly ninja -C "$directory" build.ninja # So that it knows options which are newer than it.
    quietly meson setup --reconfigure "$@" "$directory" "$root"
  fi
}
