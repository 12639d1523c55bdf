// Package examples holds the runnable studies that phenoloom init starts from.
//
// An example is a directory with a study.yaml, whose first line is a comment that summarizes it, and its lock.
// It may also have other YAML files, scripts, and a data directory with a README.md on the data's origin and licence.
// An example can share another's data by referring to it as ../OTHER/data/FILE.
package examples

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/phenoloom/phenoloom/internal/suggest"
)

// Study is the name of an example's study file.
const Study = "study.yaml"

// The patterns exclude the files that running an example creates.
//
//go:embed */*.yaml */*.lock */*.R */*.py */data
var embedded embed.FS

// An Example is one runnable study.
type Example struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// A File is one file of an example.
type File struct {
	Path    string // slash-separated, relative to the example's directory
	Content []byte
}

// IsScript reports whether the file is code that a script step runs.
func (f File) IsScript() bool { return path.Ext(f.Path) == ".R" || path.Ext(f.Path) == ".py" }

var stepsKey = regexp.MustCompile(`(?m)^steps:`)

// HasSteps reports whether the file is a study or a pipeline. A file of params is neither.
func (f File) HasSteps() bool { return path.Ext(f.Path) == ".yaml" && stepsKey.Match(f.Content) }

// All returns the examples in order of name.
func All() []Example {
	var all []Example
	entries, _ := embedded.ReadDir(".") // the embedded root always exists
	for _, directory := range entries {
		if study, err := embedded.ReadFile(path.Join(directory.Name(), Study)); err == nil {
			comment, _, _ := strings.Cut(string(study), "\n")
			all = append(all, Example{directory.Name(), strings.TrimPrefix(comment, "# ")})
		}
	}
	return all
}

var sharedDataPattern = regexp.MustCompile(`\.\./([a-z0-9-]+)/data/`)

// Files returns the files that an example needs to run in its own directory, including shared data.
func Files(name string) ([]File, error) {
	if err := validateName(name); err != nil {
		return nil, err
	}
	files, err := readDirectory(name, ".")
	if err != nil {
		return nil, err
	}
	included := map[string]bool{}
	for i, f := range files {
		if path.Ext(f.Path) != ".yaml" {
			continue
		}
		for _, match := range sharedDataPattern.FindAllSubmatch(f.Content, -1) {
			files[i].Content = bytes.ReplaceAll(files[i].Content, match[0], []byte("data/"))
			if owner := string(match[1]); !included[owner] {
				data, err := readDirectory(owner, "data")
				if err != nil {
					return nil, err
				}
				included[owner], files = true, append(files, data...)
			}
		}
	}
	return files, nil
}

func validateName(name string) error {
	var names []string
	for _, example := range All() {
		if example.Name == name {
			return nil
		}
		names = append(names, example.Name)
	}
	return fmt.Errorf("unknown example %q; %s", name, suggest.FormatHint(name, names))
}

// readDirectory returns the files under one directory of an example.
func readDirectory(example, directory string) ([]File, error) {
	var files []File
	err := fs.WalkDir(embedded, path.Join(example, directory), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(name)
		files = append(files, File{strings.TrimPrefix(name, example+"/"), content})
		return err
	})
	return files, err
}
