package stages

import (
	"fmt"

	"github.com/zeebo/blake3"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/internal/spill"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// Env is the execution environment of a running stage. The zero value uses one core and memoizes nothing.
type Env struct {
	// Workers runs loops on idle cores, and stops them when the run is cancelled.
	Workers parallel.Workers
	// Seed seeds [Env.Rand]. It is zero unless the stage is a [Randomizer] whose Random returns true.
	Seed uint64
	// Memo returns the bytes cached under key, or computes and caches them. Stages call [Memoize] instead.
	Memo func(key MemoKey, compute func() ([]byte, error)) ([]byte, error)
	// MakeTempDir creates a private directory in the cache, which may hold patient data. The stage removes it.
	// It is nil outside a run.
	MakeTempDir func() (string, error)
	// MemoryLimit is the memory budget in bytes, or 0 for none. It must not affect a result.
	// CheckMemory returns an error if a size exceeds it; stages call [Env.RequireMemory] instead.
	MemoryLimit int64
	CheckMemory func(size int64, advice string) error
	// Spill holds the cells of lazy outputs until the engine has saved them. It is nil outside a run.
	Spill *spill.Store

	// Warnings and Observations are set by the stage through methods. Messages holds each warning in maskable form.
	Warnings     []string
	Messages     []figure.Text
	Observations [32]byte

	metricSupport map[string]int // by metric name
}

// Rand returns the task's random stream at its initial state. Use Split for independent streams.
func (e *Env) Rand() *num.Rand { return num.NewRand(e.Seed) }

// Warnf adds a warning to the task's result. A warning may be published, so it may contain counts and column
// names, but no id or cell value. Integer arguments are masked as counts of people, so pass other numbers as
// floats or text; see [figure.Messagef]. It must be called from Run's goroutine.
func (e *Env) Warnf(format string, args ...any) {
	e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
	e.Messages = append(e.Messages, figure.Messagef(format, args...))
}

// RecordObservationDigest hashes the observations from which the stage's likelihoods are computed.
// Two likelihoods are compared only if their digests are equal.
func (e *Env) RecordObservationDigest(observations ...[]float64) {
	for _, values := range observations {
		sum := blake3.Sum256(data.EncodeColumn(data.Numbers("", values)))
		e.Observations = blake3.Sum256(append(e.Observations[:], sum[:]...))
	}
}

// A MemoKey identifies an intermediate result that several tasks of a stage have in common.
type MemoKey struct {
	// Name distinguishes the intermediate results of one task.
	Name string
	// Ignores lists the inputs and parameters that the result does not depend on, and "seed" if it is
	// deterministic. The other components of the task's key form the cache key.
	Ignores []string
	// IgnoresFiles omits the content of all files from the key. Name then includes the [File.Digest] of those that it depends on.
	IgnoresFiles bool
}

// Memoize returns the result of compute, which runs once for all tasks that have the same key, in
// this run and later ones. Only exported fields of the result are stored; compute must not call Warnf.
func Memoize[T any](env *Env, key MemoKey, compute func() (T, error)) (T, error) {
	if env.Memo == nil {
		return compute()
	}
	var result T
	b, err := env.Memo(key, func() ([]byte, error) {
		computed, err := compute()
		if err != nil {
			return nil, err
		}
		return data.Encode(computed)
	})
	if err == nil {
		err = data.Decode(b, &result)
	}
	return result, err
}

// A FitError reports that a method cannot be fitted to its data with its parameters.
// In a sweep it is recorded as a row with its reason, and the other points continue.
type FitError struct {
	Reason  string
	Message figure.Text // Reason in maskable form
}

func (e *FitError) Error() string { return e.Reason }

// FitErrorf returns a [FitError]. As for a warning, its reason must contain no id or cell value.
func FitErrorf(format string, args ...any) error {
	return &FitError{fmt.Sprintf(format, args...), figure.Messagef(format, args...)}
}
