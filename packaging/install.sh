#!/bin/sh
# Installs engmem from the archive for this machine, after checking the archive's SHA-256.
set -eu

# The release workflow fills this in. Without it, the archives are looked for beside this script.
release=''
from=${release:-$(dirname "$0")}
prefix=${HOME:-}/.local
usage='usage: install.sh [--from ADDRESS_OR_FOLDER] [--prefix FOLDER]'

fail() {
    printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
    exit 1
}

fetch() {
    case $from in
        *://*) curl --fail --silent --show-error --location --proto-redir =https --output "$scratch/$1" "$from/$1" ;;
        *) cp "$from/$1" "$scratch/" ;;
    esac || fail "could not get $from/$1" "name a release, or a folder that holds its files, with --from"
}

# All the work is in a function, so that a download of this script that breaks off runs nothing.
main() {
    while [ $# -gt 0 ]; do
        case $1 in
            --from) from=${2:?$usage} && shift ;;
            --prefix) prefix=${2:?$usage} && shift ;;
            -h | --help) echo "$usage" && exit ;;
            *) fail "$1 is not an option" "$usage" ;;
        esac
        shift
    done

    case $(uname -s) in
        Linux) os=linux ;;
        Darwin) os=darwin ;;
        MINGW* | MSYS* | CYGWIN*) os=win32 ;;
        *) fail "there is no archive for $(uname -s)" "build engmem with cargo" ;;
    esac
    case $(uname -m) in
        x86_64 | amd64) cpu=x64 ;;
        aarch64 | arm64) cpu=arm64 ;;
        *) fail "there is no archive for $(uname -m)" "build engmem with cargo" ;;
    esac
    name=engmem-$os-$cpu

    # It is inside the prefix so that a rename can replace a program that is running.
    scratch=$(mkdir -p "$prefix/bin" "$prefix/share" && mktemp -d "$prefix/bin/.engmem.XXXXXX") ||
        fail "cannot write to $prefix" "choose another folder with --prefix"
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM

    fetch "$name.tar.gz.sha256"
    fetch "$name.tar.gz"
    wanted=$(cut -c 1-64 "$scratch/$name.tar.gz.sha256")
    found=$({ sha256sum 2>/dev/null || shasum -a 256; } <"$scratch/$name.tar.gz" | cut -c 1-64)
    if [ -z "$found" ] || [ "$found" != "$wanted" ]; then
        fail "$name.tar.gz does not have its published SHA-256, so nothing was installed" "download it again"
    fi

    (cd "$scratch" && tar -xzf "$name.tar.gz")
    version=$("$scratch/$name/bin/engmem" --version) ||
        fail "the program does not run on this machine, whose C library may be too old" "build engmem with cargo"
    cp -R "$scratch/$name/share/." "$prefix/share/"
    mv -f "$scratch/$name"/bin/* "$prefix/bin/"
    echo "Installed $version in $prefix/bin."
    case :$PATH: in
        *":$prefix/bin:"*) ;;
        *) echo "Add that folder to your PATH, since coding agents start engmem by name." ;;
    esac
}

main "$@"
