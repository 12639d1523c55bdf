package phenoloom_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages/all"
)

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// TestExternalModule builds the manual's program where it cannot import our internal packages.
func TestExternalModule(t *testing.T) {
	if testing.Short() {
		t.Skip("it links a program")
	}
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for to, from := range map[string]string{dir: "docs/extending", filepath.Join(dir, "data"): "examples/trajectories/data"} {
		if err := os.CopyFS(to, os.DirFS(from)); err != nil {
			t.Fatal(err)
		}
	}
	writeFile(t, dir, "go.mod", "module example.org/liver\n\ngo 1.27.0\n")
	work := writeFile(t, dir, "go.work", fmt.Sprintf("go 1.27.0\n\nuse (\n.\n%q\n)\n", root))
	cmd := exec.CommandContext(t.Context(), "go", "run", ".")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK="+work)
	output, err := cmd.CombinedOutput()
	// The coefficient is that of R's coxph on the same score.
	if err != nil || !regexp.MustCompile(`(?m)^albi,2\.017405`).Match(output) {
		t.Fatalf("%v\n%s", err, output)
	}
	if lock, _ := os.ReadFile(filepath.Join(dir, "results", "run.lock")); !strings.Contains(string(lock), `"stage": "albi"`) {
		t.Errorf("the lock does not record the stage:\n%s", lock)
	}
}

func runSteps(t *testing.T, steps string) (*engine.Result, error) {
	dir := t.TempDir()
	writeFile(t, dir, "v.csv", "x,g\n1,a\n2,b\n")
	return phenoloom.Run(t.Context(), writeFile(t, dir, "study.yaml", "version: 1\nsteps:\n  v: {stage: read, path: v.csv}\n  "+steps), engine.Options{})
}

func TestRunReturnsEveryKindOfFailure(t *testing.T) {
	for steps, expected := range map[string]string{
		"a: {stage: filter, data: v, where: y > 1}":                         `no column "y"`,
		"a: {stage: filter, data: v, where: x > 1, expect: rows == 2}":      "step a: expected rows == 2",
		"a: {stage: gmm, data: v, columns: g, components: 1}":               `step a: column "g"`,
		"a: {stage: gmm, data: v, columns: x, sweep: {components: [5, 6]}}": "step a[components=5]: ",
		"a: {stage: script, path: v.csv, command: cat}":                     "--allow-scripts",
	} {
		if _, err := runSteps(t, steps); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", steps, err, expected)
		}
	}
}

func TestResultsByName(t *testing.T) {
	result, err := runSteps(t, "a: {stage: filter, data: v, where: x > 1}\n  b: {stage: filter, data: v, where: x > sweep.k, sweep: {k: [0, 1]}}")
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	if table, err := result.Table("a"); err != nil || table.Len != 1 || table.Column("g").At(0).Text != "b" {
		t.Errorf("got %v, %v", table, err)
	}
	for name, expected := range map[string]string{"b": "is swept", "c": "unknown step", "a.rest": "no output"} {
		if _, err := result.Table(name); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", name, err, expected)
		}
	}
}

func TestNewRejectsDuplicateName(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a duplicate stage name was accepted")
		}
	}()
	phenoloom.New(all.Stages()[0])
}
