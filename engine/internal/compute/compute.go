// Package compute runs one stage on this host. The runner and the workers of an executor share it.
package compute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/scheduler"
	"github.com/phenoloom/phenoloom/internal/spill"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// ErrScriptsNotAllowed is returned for a stage that runs a script without the user's consent.
var ErrScriptsNotAllowed = errors.New("this step runs a script, which has all of your permissions")

// A KeyComponent is one value that a task's key covers. A change to a component explains a rerun.
type KeyComponent struct {
	_     struct{} `cbor:",toarray"`
	Kind  ComponentKind
	Key   string // the input or parameter that it belongs to
	Name  string // distinguishes the components of one kind
	Value string
}

// ComponentKind classifies a [KeyComponent]. Its values are stored.
type ComponentKind uint8

// The kinds of key component.
const (
	StageComponent ComponentKind = iota
	ParamComponent
	SeedComponent
	SourceComponent
	InputComponent // the rows of a table, or an entire value of another type
	ColumnComponent
)

func (k ComponentKind) String() string {
	return [...]string{"stage", "param", "seed", "source", "input", "column"}[k]
}

// A Task is a stage whose inputs and parameters are set.
type Task struct {
	Definition   *stages.Definition
	Stage        stages.Stage
	Env          *stages.Env
	Components   []KeyComponent
	AllowScripts bool
	Logger       zerolog.Logger
}

// Run runs the task within the budget, and saves its outputs. The caller holds a core, and session has loaded the inputs.
func (t Task) Run(ctx context.Context, budget *scheduler.Budget, session *artifact.Session) (_ *artifact.Entry, err error) {
	if t.Definition.RunsScripts && !t.AllowScripts {
		return nil, ErrScriptsNotAllowed
	}
	env := t.Env
	env.Workers, env.MakeTempDir = session.Workers, session.Backend.CreateTempDir
	var activeMemoCount atomic.Int32
	env.Memo = func(memo stages.MemoKey, compute func() ([]byte, error)) ([]byte, error) {
		activeMemoCount.Add(1)
		defer activeMemoCount.Add(-1)
		components := slices.DeleteFunc(slices.Clone(t.Components), func(c KeyComponent) bool {
			return slices.Contains(memo.Ignores, c.Key) || memo.IgnoresFiles && c.Kind == SourceComponent
		})
		decision := "hit"
		defer func() { t.Logger.Debug().Str("name", memo.Name).Msg("memo " + decision) }()
		return session.Memoize(artifact.NewKey("part "+memo.Name, components), budget.ReleaseCoreWhile, func() ([]byte, error) {
			decision = "miss"
			return compute()
		})
	}
	reservation := budget.NewReservation()
	defer reservation.Release()
	env.MemoryLimit = budget.MemoryLimit()
	env.CheckMemory = func(size int64, hint string) error {
		if activeMemoCount.Load() > 0 { // the tasks that wait for the memo hold memory, so waiting for theirs could deadlock
			return budget.CheckMemory(size, hint)
		}
		return reservation.Grow(ctx, size, hint)
	}
	size, hint := t.estimateMemory(session.LoadedBytes())
	if t.Definition.Streams {
		size = min(size, env.MemoryLimit)
	}
	if err := reservation.Grow(ctx, size, hint); err != nil {
		return nil, err
	}

	env.Spill = spill.NewStore(min(env.MemoryLimit/spillMemoryDivisor, maxSpillMemory), env.MakeTempDir, budget.CheckMemory)
	defer func() { err = cmp.Or(err, env.Spill.Close()) }()
	result, err := t.runStage()
	if failure, ok := errors.AsType[*stages.FitError](err); ok {
		return &artifact.Entry{FitFailure: failure.Message, Warnings: env.Messages}, ctx.Err()
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	entry := &artifact.Entry{Outputs: make([]*artifact.Artifact, len(result.Outputs)), Metrics: result.Metrics, Warnings: env.Messages}
	if env.Observations != [32]byte{} {
		entry.ObservationDigest = env.Observations[:]
	}
	for i, value := range result.Outputs {
		if value == nil {
			continue
		}
		if entry.Outputs[i], err = session.Save(value); err != nil {
			return nil, fmt.Errorf("output %s: %w", t.Definition.Outputs[i].Key, err)
		}
	}
	// A stage that ignored the error of a cancelled loop returns a partial result, which must not be cached.
	return entry, ctx.Err()
}

// The cells of lazy outputs stay in memory up to this fraction of the budget, and up to this size.
const spillMemoryDivisor, maxSpillMemory = 5, 1 << 30

// runStage runs the stage, unless it requires rows and its first input has none.
func (t Task) runStage() (*stages.Result, error) {
	if inputs := t.Definition.Inputs; len(inputs) > 0 && !t.Definition.AcceptsEmptyTable {
		if table, _ := reflect.TypeAssert[*data.Table](inputs[0].ValueIn(reflect.ValueOf(t.Stage))); table != nil && table.Len == 0 {
			return nil, stages.FitErrorf("the table in %s has no rows, and %s requires some; check the conditions of the steps above it", inputs[0].Key, t.Definition.Name)
		}
	}
	return t.Definition.Run(t.Stage, t.Env)
}

// DefaultMemoryHint is the advice for a stage that has none of its own.
const DefaultMemoryHint = "use fewer rows or columns"

func (t Task) estimateMemory(inputBytes int64) (size int64, hint string) {
	if estimator, ok := t.Stage.(stages.MemoryEstimator); ok {
		size, hint = estimator.Memory()
		return size + inputBytes, hint
	}
	return stages.WorkingSetFactor * inputBytes, DefaultMemoryHint
}

// NewPanicError returns the error for a value recovered from a stage's panic, with the stack.
func NewPanicError(recovered any) error {
	return fmt.Errorf("internal error in the stage; please report it: %v\n%s", recovered, debug.Stack())
}
