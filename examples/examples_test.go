package examples

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestEveryExampleIsSelfContained(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, directory := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() }) {
		t.Run(directory.Name(), func(t *testing.T) {
			files, err := Files(directory.Name())
			if err != nil {
				t.Fatal(err)
			}
			contents, hasData := map[string][]byte{}, false
			for _, f := range files {
				if contents[f.Path] != nil {
					t.Errorf("%s would be written twice", f.Path)
				}
				isData := strings.HasPrefix(f.Path, "data/")
				if !isData && (!f.IsScript() && path.Ext(f.Path) != ".yaml" && path.Ext(f.Path) != ".lock" || bytes.Contains(f.Content, []byte("../"))) {
					t.Errorf("%s is neither data nor a study, script or lock that refers only to its own directory", f.Path)
				}
				contents[f.Path], hasData = f.Content, hasData || isData
			}
			if !bytes.HasPrefix(contents[Study], []byte("# ")) {
				t.Errorf("%s must start with a summary comment", Study)
			}
			if contents["study.lock"] == nil {
				t.Error("study.lock is missing; run go test ./cmd/phenoloom -run ExampleLocks -locks -update")
			}
			if hasData && contents["data/README.md"] == nil {
				t.Error("data/README.md must give the data's origin and licence")
			}
		})
	}
}
