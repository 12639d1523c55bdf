package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/stages"
)

// IsFileSet reports whether a file parameter, spelled name, that resolves to path is a directory or a pattern.
func IsFileSet(name, path string) bool {
	if info, err := os.Stat(path); err == nil {
		return info.IsDir()
	}
	return strings.ContainsAny(name, "*?[")
}

// NewFileSet returns a source for each file that a directory or a pattern denotes, and sets the members of param.
// A matched directory stands for all files below it. Names that start with a dot or an underscore are skipped.
func NewFileSet(param *stages.File, path string) (sources []Source, err error) {
	// Only the part of the path that the study spells is a pattern.
	root, pattern := splitPattern(param.Path, path)
	matches, err := []string{pattern}, nil
	if _, statErr := os.Stat(path); statErr != nil {
		matches, err = fs.Glob(os.DirFS(root), pattern)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid pattern: %w", param.Path, err)
	}
	var names []string
	for _, match := range matches {
		if names, err = appendFileNames(names, os.DirFS(root), match, match == pattern); err != nil {
			return nil, err
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return nil, fmt.Errorf("no file matches %s", path)
	}
	prefix := strings.TrimSuffix(filepath.ToSlash(filepath.Clean(param.Path)), pattern)
	param.Members = make([]stages.File, len(names))
	for i, name := range names {
		memberPath := filepath.Join(root, name)
		info, err := os.Stat(memberPath)
		if err != nil {
			return nil, err
		} else if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", memberPath)
		}
		member := &param.Members[i]
		member.Path, param.Size = prefix+name, param.Size+info.Size()
		file := NewFile(member, memberPath, info.Size())
		if partitions := member.Partitions(); partitions != nil {
			file.partitions = fmt.Sprintf("%q", partitions)
		}
		sources = append(sources, file)
	}
	return sources, nil
}

// splitPattern splits path before the first element of name that has a wildcard, or else before its last element.
func splitPattern(name, path string) (root, pattern string) {
	elements := strings.Split(filepath.ToSlash(filepath.Clean(name)), "/")
	first := slices.IndexFunc(elements, func(element string) bool { return strings.ContainsAny(element, "*?[") })
	if first < 0 {
		first = len(elements) - 1
	}
	if last := elements[len(elements)-1]; last == "." || last == ".." || last == "" {
		return path, "."
	}
	root = filepath.Clean(path)
	for range elements[first:] {
		root = filepath.Dir(root)
	}
	return root, strings.Join(elements[first:], "/")
}

// appendFileNames appends match, or the files below it. isLiteral is set if the study names match itself.
func appendFileNames(names []string, root fs.FS, match string, isLiteral bool) ([]string, error) {
	err := fs.WalkDir(root, match, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.ContainsAny(entry.Name()[:1], "._") && (name != match || !isLiteral):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
