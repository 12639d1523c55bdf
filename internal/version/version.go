// Package version reports the version of this build.
package version

import (
	"runtime/debug"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// Development is the version of every non-release build.
const Development = "devel"

// release is set by a release build that has no tag in its build information:
//
//	go build -ldflags "-X github.com/phenoloom/phenoloom/internal/version.release=v1.2.3"
var release string

// Full returns the version including build metadata, such as the commit.
func Full() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && semver.IsValid(info.Main.Version) {
		return info.Main.Version
	}
	return Development
}

// Release returns the version recorded in output files. All development builds return [Development],
// so that a new commit does not change lock files.
func Release() string { return normalizeVersion(Full()) }

func normalizeVersion(full string) string {
	if module.IsPseudoVersion(full) || semver.Build(full) == "+dirty" {
		return Development
	}
	return full
}
