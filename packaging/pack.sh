#!/usr/bin/env bash
# Packs a built engmem for this machine: as an archive with its checksum, and as two npm packages.
#
# The release tool `dist` does not fit. Its npm package downloads the program at install time, and
# it would compile a second time what maturin has just compiled for the wheel.
set -euo pipefail
binary=${1:?usage: pack.sh BINARY FOLDER}
mkdir -p "${2:?usage: pack.sh BINARY FOLDER}"
out=$(cd "$2" && pwd)
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

version=$("$binary" --version | cut -d ' ' -f 2)
os=$(node -p process.platform)
cpu=$(node -p process.arch)
name=engmem-$os-$cpu

# The archive is laid out like ~/.local or /usr/local, where shells and `man` look for these files.
tree=$scratch/$name
mkdir -p "$tree"/{bin,share/{man/man1,doc/engmem,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
cp "$binary" "$tree/bin/"
cp "$project"/{README.md,CHANGELOG.md,LICENSE*} "$tree/share/doc/engmem/"
"$binary" man >"$tree/share/man/man1/engmem.1"
"$binary" completions bash >"$tree/share/bash-completion/completions/engmem"
"$binary" completions zsh >"$tree/share/zsh/site-functions/_engmem"
"$binary" completions fish >"$tree/share/fish/vendor_completions.d/engmem.fish"
"$binary" completions powershell >"$tree/share/doc/engmem/completions.ps1"
tar -C "$scratch" -cz "$name" >"$out/$name.tar.gz"
(cd "$out" && { sha256sum "$name.tar.gz" 2>/dev/null || shasum -a 256 "$name.tar.gz"; } >"$name.tar.gz.sha256")
cp "$project/packaging/install.sh" "$out/"

# npm installs only the optional dependency whose os, cpu and libc fit the machine.
mkdir "$scratch/program"
cp -R "$tree/bin" "$project"/LICENSE* "$scratch/program/"
jq --arg name "$name" --arg version "$version" --arg os "$os" --arg cpu "$cpu" '
    {$name, $version, description, license, os: [$os], cpu: [$cpu], preferUnplugged: true}
    + if $os == "linux" then {libc: ["glibc"]} else {} end
' "$project/packaging/npm/package.json" >"$scratch/program/package.json"

mkdir "$scratch/launcher"
cp "$project"/{packaging/npm/engmem.js,README.md,LICENSE} "$scratch/launcher/"
jq --arg version "$version" 'del(.private) | .version = $version | .optionalDependencies[] = $version' \
    "$project/packaging/npm/package.json" >"$scratch/launcher/package.json"
npm pack --silent --pack-destination "$out" "$scratch/program" "$scratch/launcher"
