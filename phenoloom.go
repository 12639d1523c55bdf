// Package phenoloom runs and verifies studies from a Go program, which may add stages of its own.
//
// Package [stages] documents how to write a stage, and package [engine] has the complete API.
package phenoloom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/engine/lock"
	"github.com/phenoloom/phenoloom/pipelines"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/all"
)

// New returns an engine with the built-in stages and pipelines, and the custom stages.
// It panics if two stages have the same name, because they would share cache keys.
func New(custom ...*stages.Definition) *engine.Engine {
	e := engine.New(slices.Concat(all.Stages(), custom), pipelines.FS)
	names := e.StageNames()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			panic(fmt.Sprintf("phenoloom: two stages are named %s", name))
		}
	}
	return e
}

// Run checks and runs the study at a path, and writes its results and its lock.
// A failed step or expectation is an error. Otherwise the caller closes the result.
func Run(ctx context.Context, study string, options engine.Options, custom ...*stages.Definition) (*engine.Result, error) {
	plan, err := New(custom...).Load(study, engine.Overrides{})
	if err != nil {
		return nil, err
	}
	result, err := plan.Run(ctx, options)
	if err != nil {
		return nil, err
	}
	if err = result.Err(); !result.LockUpdate.IsReadOnly() {
		err = errors.Join(err, result.LockUpdate.Err)
	}
	if err != nil {
		return nil, errors.Join(err, result.Close())
	}
	return result, nil
}

// Verify recomputes the study at a path without its cache, and returns an error unless every result matches its lock.
func Verify(ctx context.Context, study string, options engine.Options, custom ...*stages.Definition) error {
	plan, err := New(custom...).Load(study, engine.Overrides{})
	if err != nil {
		return err
	}
	recorded, err := lock.Read(cmp.Or(options.Lock, lock.DefaultPath(study)))
	if err != nil {
		return err
	}
	verification, err := plan.Verify(ctx, recorded, options)
	if err != nil {
		return err
	}
	return verification.Err()
}
