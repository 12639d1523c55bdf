package progression

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func mustRun[R any](t *testing.T, run func(*stages.Env) (*R, error)) *R {
	t.Helper()
	r, err := run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func assertError[R any](t *testing.T, run func(*stages.Env) (*R, error), expected string) {
	t.Helper()
	if _, err := run(stagetest.NewEnv(t)); err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got the error %v, expected one with %q", err, expected)
	}
}

func assertCells(t *testing.T, c *data.Column, expected string) {
	t.Helper()
	if actual := strings.Join(stagetest.FormatCells(c), " "); actual != expected {
		t.Errorf("%s is %q, expected %q", c.Name, actual, expected)
	}
}
