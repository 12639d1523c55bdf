package engine_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages"
)

func TestRerunStopsWhereAnOutputIsUnchanged(t *testing.T) {
	f := newFixture(t, `
  a: {stage: probe, tag: a, n: 1}
  b: {stage: probe, tag: b, data: a}`)
	f.run(engine.Options{})
	f.assertComputed("a1 b0")
	f.writeStudy(`
  second: {stage: probe, tag: b, data: first}
  first: {stage: probe, tag: a, n: 1, bytes: 5}`)
	steps, _ := f.run(engine.Options{})
	f.assertStatuses(steps, statusByStep{"first": "computed", "second": "cached"})
}

func TestTasksWithOneKeyComputeOnce(t *testing.T) {
	f := newFixture(t, `
  a: {stage: probe, tag: a, sweep: {bytes: 1..32}}
  b: {stage: probe, tag: b, data: a, rows: 100000}`)
	steps, _ := f.run(engine.Options{Jobs: 8})
	f.assertStatuses(steps, statusByStep{"a": "32 computed", "b": "1 computed, 31 cached"})
}

func TestWarningsAndFitFailuresAreCached(t *testing.T) {
	f := newFixture(t, "\n  a: {stage: probe, tag: a, sweep: {n: [1, 2]}}")
	f.hook = func(p *testStage, env *stages.Env) error {
		if env.Warnf("%d rows are odd", p.N); p.N == 2 {
			return stages.FitErrorf("too odd")
		}
		return nil
	}
	f.run(engine.Options{})
	steps, failed := f.run(engine.Options{})
	f.assertComputed("")
	f.assertReason(steps["a"].Tasks[1], "too odd")
	if actual := steps["a"].Tasks[0].FormatWarnings(); failed || !slices.Equal(actual, []string{"1 rows are odd"}) {
		t.Errorf("failed = %v, warnings = %q", failed, actual)
	}
}

func TestSeedsAreIndependentOfNamesAndGrids(t *testing.T) {
	draw := func(step string) float64 {
		steps, _ := newFixture(t, "\n  "+step).run(engine.Options{})
		return getSum(steps[step[:1]])
	}
	first := draw("a: {stage: probe, tag: a, draws: true}")
	if other := draw("z: {stage: probe, tag: a, draws: true, sweep: {n: 0..3}}"); other != first {
		t.Errorf("a renamed and swept step drew %v, not %v", other, first)
	}
	if draw("a: {stage: probe, tag: a, draws: true, seed: 2}") == first {
		t.Error("a seed of its own changed nothing")
	}
}

func TestStudySeedRerunsOnlyRandomSteps(t *testing.T) {
	const steps = "\n  a: {stage: probe, tag: a}\n  b: {stage: probe, tag: b, draws: true}"
	f := newFixture(t, steps)
	f.run(engine.Options{})
	f.writeStudy(steps + "\nseed: 7")
	f.run(engine.Options{})
	f.assertComputed("b0")
}

func TestMemoizedValueIsComputedOnce(t *testing.T) {
	f := newFixture(t, "\n  a: {stage: probe, tag: a, sweep: {n: 1..16, rows: [1, 2]}}")
	var computed atomic.Int32
	f.hook = func(p *testStage, env *stages.Env) error {
		rows, err := stages.Memoize(env, stages.MemoKey{Name: "rows", Ignores: []string{"n"}}, func() (int, error) {
			computed.Add(1)
			return p.Rows, nil
		})
		if rows != p.Rows {
			t.Errorf("a task of %d rows got the part of %d", p.Rows, rows)
		}
		return err
	}
	f.run(engine.Options{Jobs: 8})
	f.writeStudy("\n  a: {stage: probe, tag: a, n: 99}")
	f.run(engine.Options{})
	if n := computed.Load(); n != 2 {
		t.Errorf("two parts were computed %d times", n)
	}
}

func TestPanicInMemoizeReleasesWaiters(t *testing.T) {
	f := newFixture(t, "\n  a: {stage: probe, tag: a, sweep: {n: 1..8}}")
	f.hook = func(_ *testStage, env *stages.Env) error {
		_, err := stages.Memoize(env, stages.MemoKey{Ignores: []string{"n"}}, func() (int, error) { panic("broken") })
		return err
	}
	steps, _ := f.run(engine.Options{Jobs: 4})
	f.assertStatuses(steps, statusByStep{"a": "8 failed"})
}

func TestCorruptEntriesAreRecomputed(t *testing.T) {
	const study = "\n  a: {stage: probe, tag: a, n: 1, rows: 1000}\n  b: {stage: probe, tag: b, data: a, rows: 1000, n: 1}"
	for name, corrupt := range map[string]func(path string) error{
		"deleted":     os.Remove,
		"overwritten": func(path string) error { return os.WriteFile(path, []byte("rot"), 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, study)
			f.run(engine.Options{})
			blobs, _ := filepath.Glob(f.resolvePath(".phenoloom/*/" + strings.Repeat("[0-9a-f]", 64)))
			for _, path := range blobs {
				if err := corrupt(path); err != nil {
					t.Fatal(err)
				}
			}
			f.writeStudy(study + "\n  c: {stage: probe, tag: c, data: b}")
			finished := 0
			steps, _ := f.run(engine.Options{Observe: func(e engine.Event) {
				if !e.Started {
					finished++
				}
			}})
			f.assertComputed("a1 b1 c0")
			f.assertStatuses(steps, statusByStep{"a": "computed", "b": "computed", "c": "computed"})
			if sum := getSum(steps["c"]); sum != 2 || finished != 3 {
				t.Errorf("sum = %v after %d tasks, expected 2 after 3", sum, finished)
			}
		})
	}
}

func TestFileEditedDuringARunIsNotCached(t *testing.T) {
	f := newFixture(t, "\n  a: {stage: probe, tag: a, file: in.txt}")
	f.writeFile("in.txt", "old")
	content := "new"
	f.hook = func(p *testStage, _ *stages.Env) error {
		f.writeFile("in.txt", content)
		file, err := p.File.Open()
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.ReadAll(file)
		return err
	}
	steps, _ := f.run(engine.Options{})
	f.assertReason(steps["a"].Tasks[0], "in.txt changed during the run")

	content = "old"
	f.writeFile("in.txt", content)
	steps, _ = f.run(engine.Options{})
	f.assertStatuses(steps, statusByStep{"a": "computed"})
}
