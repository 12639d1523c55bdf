package outdir

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	ignoreFile = ".gitignore"
	ignoreAll  = "*\n"
)

// ignoreStateDir makes git ignore the manifest and the temporary files.
func (d *outputDirectory) ignoreStateDir() error {
	const name = stateDir + "/" + ignoreFile
	if text, _ := d.root.ReadFile(name); string(text) == ignoreAll {
		return nil
	}
	return d.writeFile(name, []byte(ignoreAll))
}

// makePrivateIfEmpty restricts the mode of a directory without user files, and makes git ignore all of it.
func (d *outputDirectory) makePrivateIfEmpty() error {
	entries, err := fs.ReadDir(d.root.FS(), ".")
	if err != nil || len(entries) > 1 { // one is stateDir
		return err
	}
	// Chmod fails unless the user owns the directory. The files are private regardless.
	_ = d.root.Chmod(".", 0o700)
	delete(d.manifest, ignoreFile)
	if err := d.saveManifest(d.manifest); err != nil {
		return err
	}
	return d.writeFile(ignoreFile, []byte(ignoreAll))
}

// withIgnoreFiles adds the .gitignore files that ignore the results in a directory with user files.
// Each result is listed in the outermost managed .gitignore on its path, unless a user's .gitignore
// matches it first. A negated pattern in a deeper user's .gitignore can override either.
func (d *outputDirectory) withIgnoreFiles(files []File) ([]File, error) {
	userRules := map[string]ignoreRules{} // by directory; nil if the .gitignore is managed or missing
	managedRules := map[string][]string{}
	ignorePath := func(name string) (isIgnored bool) {
		for dir, rest := ".", name; ; {
			rules, known := userRules[dir]
			if !known {
				rules = d.readUserRules(dir)
				userRules[dir] = rules
			}
			first, remainder, hasRemainder := strings.Cut(rest, "/")
			switch {
			case rules.ignores(first): // git does not descend into an ignored directory
				return true
			case rules != nil:
				isIgnored = rules.ignores(rest) || isIgnored && !slices.ContainsFunc(rules, isNegated)
			case !isIgnored:
				managedRules[dir], isIgnored = append(managedRules[dir], rest), true
			}
			if !hasRemainder {
				return isIgnored
			}
			dir, rest = path.Join(dir, first), remainder
		}
	}
	for _, file := range files {
		if !ignorePath(file.Path) && !file.Aggregate {
			dir, base := path.Split(file.Path)
			return nil, fmt.Errorf("%s may contain patient data, and git does not ignore it: add the line /%s to your %s, or choose another directory with --out",
				d.displayPath(file.Path), base, d.displayPath(dir+ignoreFile))
		}
	}
	var ignoreFiles []File
	for _, dir := range slices.Sorted(maps.Keys(managedRules)) {
		ignoreFiles = append(ignoreFiles, newStaticFile(path.Join(dir, ignoreFile), formatIgnoreFile(managedRules[dir])))
	}
	return append(ignoreFiles, files...), nil
}

// formatIgnoreFile returns a .gitignore that lists itself and names.
func formatIgnoreFile(names []string) []byte {
	var text []byte
	for _, name := range slices.Sorted(slices.Values(append(names, ignoreFile))) {
		text = fmt.Appendf(text, "/%s\n", patternEscaper.Replace(name))
	}
	return text
}

// ignoreRules are the lines of a .gitignore.
type ignoreRules []string

// readUserRules returns nil if the .gitignore in dir is managed or missing.
func (d *outputDirectory) readUserRules(dir string) ignoreRules {
	name := path.Join(dir, ignoreFile)
	info, err := d.root.Lstat(name)
	if err != nil || d.isManaged(name) {
		return nil
	}
	var text []byte
	if info.Mode().IsRegular() { // git does not follow a symbolic link here
		text, _ = d.root.ReadFile(name) // an unreadable file matches nothing
	}
	return strings.Split(string(text), "\n")
}

// ignores reports whether the rules certainly ignore name. It supports only simple patterns, and
// disregards those that precede a negated pattern.
func (rules ignoreRules) ignores(name string) bool {
	for _, rule := range slices.Backward(rules) {
		if isNegated(rule) {
			return false
		}
		rule = strings.TrimRight(rule, " \r")
		candidate := "/" + name
		if !strings.HasPrefix(rule, "/") {
			candidate = path.Base(name)
		}
		if matches, _ := path.Match(rule, candidate); matches {
			return true
		}
	}
	return false
}

func isNegated(rule string) bool { return strings.HasPrefix(rule, "!") }

var patternEscaper = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
