package all_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/all"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

var update = flag.Bool("update", false, "write the golden digests of stages whose version or test inputs have changed")

// TestEveryStage checks each stage against the contract, using the step named subject in testdata/STAGE.yaml.
func TestEveryStage(t *testing.T) {
	for _, def := range all.Stages() {
		t.Run(def.Name, func(t *testing.T) {
			t.Parallel()
			c := captureTask(t, def)
			inputs := c.digestInputs(t)
			expected := digestResult(t, c.mustRun(t, 1))

			t.Run("threads", func(t *testing.T) {
				for _, threads := range []int{2, 7} {
					if digestResult(t, c.mustRun(t, threads)) != expected {
						t.Errorf("the result with %d threads differs from that with 1", threads)
					}
				}
			})
			t.Run("cache", func(t *testing.T) { c.testCache(t, expected) })
			t.Run("worker", func(t *testing.T) { c.testWorker(t, expected) })
			t.Run("model file", c.testModelFile)
			t.Run("cancellation", c.testCancellation)
			t.Run("golden", func(t *testing.T) { testGolden(t, def, inputs, expected) })
			if c.digestInputs(t) != inputs {
				t.Error("the stage modified its inputs or parameters")
			}
		})
	}
}

// A capturedTask is the task of the step named subject, as the engine passed it to the stage.
type capturedTask struct {
	def            *stages.Definition
	stage          stages.Stage
	seed           uint64
	engineWarnings []string // the warnings that the engine added before the run
	plan           *engine.Plan
	options        engine.Options
}

func captureTask(t *testing.T, def *stages.Definition) *capturedTask {
	c := &capturedTask{def: def, options: engine.Options{Steps: []string{"subject"}, Out: t.TempDir(), Cache: t.TempDir(), AllowScripts: true}}
	c.options.Lock = filepath.Join(t.TempDir(), "study.lock")
	var mu sync.Mutex
	definitions := all.Stages()
	// The step named subject depends on every other step that runs, so it is captured last.
	definitions[slices.Index(definitions, def)] = def.Intercept(func(s stages.Stage, env *stages.Env) {
		mu.Lock()
		defer mu.Unlock()
		c.stage, c.seed, c.engineWarnings = s, env.Seed, slices.Clone(env.Warnings)
	})
	var err error
	if c.plan, err = engine.New(definitions, nil).Load(filepath.Join("testdata", def.Name+".yaml"), engine.Overrides{}); err != nil {
		t.Fatal(err)
	}
	if task := c.runStudy(t); task.Status != engine.Computed || task.Step.Stage != def.Name || task.Step.IsSwept() {
		t.Fatalf("step subject must be one computed task of %s; its status is %s: %s", def.Name, task.Status, task.Reason)
	}
	return c
}

func (c *capturedTask) runStudy(t *testing.T) *engine.Task {
	result, err := c.plan.Run(t.Context(), c.options)
	if err != nil {
		t.Fatal(err)
	}
	if err := result.Close(); err != nil {
		t.Fatal(err)
	}
	task, err := result.Task("subject")
	if err = errors.Join(err, result.Err()); err != nil {
		t.Fatal(err)
	}
	return task
}

// run calls the stage directly, without memoization or caching.
func (c *capturedTask) run(ctx context.Context, threads int) (*stages.Result, error) {
	cores := parallel.NewCores(threads)
	if err := cores.Acquire(context.Background()); err != nil {
		return nil, err
	}
	makeTempDir := func() (string, error) { return os.MkdirTemp(c.options.Out, "") }
	return c.def.Run(c.stage, &stages.Env{Workers: cores.Workers(ctx), Seed: c.seed, MakeTempDir: makeTempDir, Warnings: slices.Clone(c.engineWarnings)})
}

func (c *capturedTask) mustRun(t *testing.T, threads int) *stages.Result {
	result, err := c.run(t.Context(), threads)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// testCache compares what a second run loads from disk with what the stage returns.
func (c *capturedTask) testCache(t *testing.T, expected cache.Digest) {
	if task := c.runStudy(t); task.Status != engine.Cached {
		t.Fatalf("second run: step subject has status %s, expected cached", task.Status)
	}
	c.compareCached(t, expected)
}

func (c *capturedTask) compareCached(t *testing.T, expected cache.Digest) {
	result, err := c.plan.DryRun(t.Context(), c.options)
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	task, _ := result.Task("subject")
	computed := c.mustRun(t, 1)
	loaded := &stages.Result{Metrics: task.Metrics[:len(computed.Metrics)]}
	for i, f := range c.def.Outputs {
		output, err := result.FindOutput("subject." + f.Key)
		if err != nil {
			t.Fatal(err)
		}
		value, err := output.Load(task)
		if err != nil && computed.Outputs[i] != nil {
			t.Fatal(err)
		}
		if table, ok := value.(*data.Table); ok {
			value = selectColumnsOf(table, computed.Outputs[i].(*data.Table))
		}
		if value != nil && digestExportedValue(t, output, value) != digestExportedValue(t, output, computed.Outputs[i]) {
			t.Errorf("output %s is exported differently after a cache round trip", f.Key)
		}
		loaded.Outputs = append(loaded.Outputs, value)
	}
	if digestResult(t, loaded) != expected {
		t.Error("the cached result differs from the computed result")
	}
}

// testModelFile checks that a model is the same after it has been exported and read again.
func (c *capturedTask) testModelFile(t *testing.T) {
	for _, value := range c.mustRun(t, 1).Outputs {
		model, ok := value.(stages.Model)
		if !ok {
			continue
		}
		var first, second strings.Builder
		if err := c.def.WriteModel(&first, model, new(data.Schema)); err != nil {
			t.Fatal(err)
		}
		read, schema, err := stages.ReadModel(stagetest.NewFile("model.json", first.String()))
		if err == nil {
			err = c.def.WriteModel(&second, read, schema)
		}
		if err != nil || first.String() != second.String() {
			t.Fatalf("the model file differs after a round trip: %v", err)
		}
		if diff := cmp.Diff(model, read, cmpopts.EquateEmpty(), cmp.FilterPath(isUnexportedField, cmp.Ignore())); diff != "" {
			t.Errorf("the model differs after a round trip:\n%s", diff)
		}
	}
}

func isUnexportedField(path cmp.Path) bool {
	field, ok := path.Last().(cmp.StructField)
	return ok && !token.IsExported(field.Name())
}

// selectColumnsOf returns table without the pass-through columns that the engine added to own.
func selectColumnsOf(table, own *data.Table) *data.Table {
	kept := table.With()
	for _, c := range own.Columns {
		kept.Columns = append(kept.Columns, table.Column(c.Name))
	}
	return kept
}

// A countdownContext is cancelled after a given number of calls to Err.
type countdownContext struct {
	context.Context
	remaining atomic.Int64
}

func (f *countdownContext) Err() error {
	if f.remaining.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// testCancellation cancels the stage at several points of its execution, measured in calls to
// Context.Err and not in time. The stage must return within maxExtraPolls further calls.
func (c *capturedTask) testCancellation(t *testing.T) {
	const unlimited, maxExtraPolls = 1 << 60, 8
	counter := &countdownContext{Context: t.Context()}
	counter.remaining.Store(unlimited)
	if _, err := c.run(counter, 1); err != nil {
		t.Fatal(err)
	}
	pollCount := unlimited - counter.remaining.Load()
	if _, hasEstimator := c.stage.(stages.MemoryEstimator); hasEstimator && pollCount < 2 {
		t.Error("the stage estimates its memory, but never polls for cancellation")
	}
	for _, cancelAt := range slices.Compact([]int64{0, min(1, pollCount-1), pollCount / 3, pollCount * 2 / 3, pollCount - 1}) {
		f := &countdownContext{Context: t.Context()}
		f.remaining.Store(cancelAt)
		if _, err := c.run(f, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at poll %d of %d: error = %v, expected context.Canceled", cancelAt, pollCount, err)
		}
		if extraPolls := -f.remaining.Load(); extraPolls > maxExtraPolls {
			t.Errorf("cancelled at poll %d of %d: the stage continued for %d more polls", cancelAt, pollCount, extraPolls)
		}
	}
}

// testGolden fails if the output digest changes while the inputs and version do not, even with -update.
func testGolden(t *testing.T, def *stages.Definition, inputs, outputs cache.Digest) {
	const format = "version %d\ninputs %s\noutputs %s\n"
	path := filepath.Join("testdata", def.Name+".golden")
	var version int
	var oldInputs, oldOutputs string
	if golden, err := os.ReadFile(path); err == nil {
		if _, err := fmt.Sscanf(string(golden), format, &version, &oldInputs, &oldOutputs); err != nil {
			t.Fatal(err)
		}
	}
	switch unchanged := version == def.Version && oldInputs == inputs.String(); {
	case unchanged && oldOutputs != outputs.String():
		t.Error("the stage's output has changed; if intended, increment its version and run this test with -update")
	case unchanged:
	case *update:
		if err := os.WriteFile(path, fmt.Appendf(nil, format, def.Version, inputs, outputs), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s is for another version or other inputs; run this test with -update", path)
	}
}

func (c *capturedTask) digestInputs(t *testing.T) cache.Digest {
	h := cache.NewHasher()
	fmt.Fprint(h, c.seed)
	for _, f := range slices.Concat(c.def.Inputs, c.def.Params) {
		v := f.ValueIn(reflect.ValueOf(c.stage))
		if slices.Contains(c.def.Inputs, f) {
			h.Write(mustEncode(t, v.Interface()))
			continue
		}
		contract.Walk(v, func(v reflect.Value) {
			if file, ok := reflect.TypeAssert[stages.File](v); ok && file.IsSet() {
				copyFile(t, h, file)
			} else if !ok && contract.ParamKindOf(v.Type()) == contract.ScalarParam {
				fmt.Fprintln(h, f.Key, v)
			}
		})
	}
	return h.Digest()
}

func copyFile(t *testing.T, w io.Writer, file stages.File) {
	r, err := file.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if _, err := io.Copy(w, r); err != nil {
		t.Fatal(err)
	}
}

func digestResult(t *testing.T, result *stages.Result) cache.Digest {
	h := cache.NewHasher()
	for _, m := range result.Metrics {
		h.Write(mustEncode(t, m))
	}
	for _, value := range result.Outputs {
		table, ok := value.(*data.Table)
		if !ok {
			h.Write(mustEncode(t, value))
			continue
		}
		for i := range table.Len {
			fmt.Fprintln(h, table.RowNumber(i))
		}
		for _, column := range table.All() {
			h.Write(append(data.EncodeColumn(column), column.Name...))
		}
	}
	return h.Digest()
}

func digestExportedValue(t *testing.T, output *engine.Output, value data.Value) cache.Digest {
	h := cache.NewHasher()
	if err := output.WriteValue(h, value); err != nil {
		t.Fatal(err)
	}
	return h.Digest()
}

func mustEncode[T any](t testing.TB, v T) []byte {
	b, err := data.Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	return b
}
