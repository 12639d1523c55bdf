package main

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts, and the generated docs")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"phenoloom": main, gatedCommand: runGatedMain})
}

func TestScripts(t *testing.T) {
	params := newScriptParams(t)
	params.Dir = "testdata/script"
	testscript.Run(t, params)
}

// newScriptParams registers the custom script commands, and sets $REPO to the root of the repository.
func newScriptParams(t *testing.T) testscript.Params {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"convert-crlf": convertToCRLF, "assert-documented": assertDocumentedFiles, "assert-exit": assertExitCode, "assert-no-match": assertNoMatch,
			"replace": replaceInFile, "assert-same-tree": assertSameTree, "unzip": extractZip,
		},
		Condition: evaluateCondition,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", root)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	}
}

func TestStageReferenceIsCurrent(t *testing.T) {
	const page = "../../docs/stages.md"
	references, err := newApp().loadReferences(nil)
	if err != nil {
		t.Fatal(err)
	}
	expected := formatMarkdownReference(references)
	if *update {
		if err := os.WriteFile(page, []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if actual, _ := os.ReadFile(page); string(actual) != expected {
		t.Errorf("%s is out of date; run go test ./cmd/phenoloom -run Reference -update", page)
	}
}
