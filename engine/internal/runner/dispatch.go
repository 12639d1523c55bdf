package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/scheduler"
	"github.com/phenoloom/phenoloom/stages/data"
)

// computeOrDispatch computes the task on this host or through the executor.
func (e *execution) computeOrDispatch(components []compute.KeyComponent) (_ *artifact.Entry, err error) {
	r := e.r
	for _, s := range e.Sources {
		if r.budget.ReleaseCoreWhile(func() { err = s.Prepare(r.computeCtx, r.resolver) }); err != nil {
			return nil, err
		}
	}
	switch {
	case r.Executor == nil:
		return e.computeLocally(r.computeCtx, components)
	case e.Step.Definition.RunsScripts: // its cost is unknown, and its interpreter may be only on the nodes
		return e.dispatchWithRetry(components)
	case len(e.Sources) > 0 && len(e.Inputs) == 0, e.streamsLargeInput(): // transferring the data takes as long as the task
		return e.computeLocally(r.computeCtx, components)
	}
	if attempt, done := r.Executor.LocalDeadline(r.computeCtx, e.Step.Name, e.task.Key); attempt != nil {
		e.session.Workers = r.budget.Cores.Workers(attempt)
		entry, err := e.computeLocally(attempt, components)
		e.session.Workers = r.budget.Cores.Workers(r.computeCtx)
		timedOut := attempt.Err() != nil && r.computeCtx.Err() == nil
		if done(); err == nil || !timedOut && !errors.As(err, new(*scheduler.MemoryError)) {
			return entry, err
		}
	}
	e.session.Reset()
	return e.dispatchWithRetry(components)
}

// streamsLargeInput reports whether the task streams a table that a worker would have to load.
func (e *execution) streamsLargeInput() bool {
	const maxTransferredBytes = 256 << 20
	return e.Step.Definition.Streams && slices.ContainsFunc(e.Inputs, func(input *plan.Input) bool {
		return slices.ContainsFunc(e.listArtifacts(input.Values[0]), func(a *artifact.Artifact) bool {
			return a.IsTable() && a.TableBytes(a.ColumnNames()) > maxTransferredBytes
		})
	})
}

func (e *execution) computeLocally(ctx context.Context, components []compute.KeyComponent) (*artifact.Entry, error) {
	task, err := e.loadTask(e.session, components)
	if err != nil {
		return nil, err
	}
	return task.Run(ctx, e.r.budget, e.session)
}

// dispatchWithRetry dispatches the task again if its result is missing or corrupt in the shared store.
func (e *execution) dispatchWithRetry(components []compute.KeyComponent) (entry *artifact.Entry, err error) {
	const maxAttempts = 3
	r, shared := e.r, e.r.Executor.SharedStore()
	for attempt := 1; ; attempt++ {
		ref := executor.TaskRef{Key: e.task.Key, Step: e.Step.Name}
		if ref.Spec, err = e.writeSpec(shared, components); err != nil {
			return nil, err
		}
		r.Logger.Debug().Str("task", e.task.Name()).Int("attempt", attempt).Msg("dispatching")
		isMissing := false
		r.budget.ReleaseCoreWhile(func() {
			if err = r.Executor.Dispatch(r.computeCtx, ref); err == nil {
				entry, err = r.importResult(shared, ref.Key)
				isMissing = errors.Is(err, cache.ErrMiss) || errors.As(err, new(*artifact.MissingBlobError))
			}
		})
		if !isMissing {
			return entry, err
		} else if attempt == maxAttempts {
			return nil, fmt.Errorf("the result of task %s is missing or corrupt in the shared directory after %d attempts", e.task.Name(), attempt)
		}
		if err := shared.DeleteRecord(ref.Key); err != nil {
			return nil, err
		}
	}
}

// writeSpec uses a session of its own, so that the inputs are not retained while the task waits.
func (e *execution) writeSpec(shared cache.Backend, components []compute.KeyComponent) (cache.Digest, error) {
	session := e.r.store.NewSession(e.session.Workers)
	task, err := e.loadTask(session, components)
	if err != nil {
		return cache.Digest{}, err
	}
	return task.WriteSpec(session, &artifact.Store{Backend: shared})
}

// importResult copies a result from the shared store, which verifies every digest, into the cache.
func (r *runner) importResult(shared cache.Backend, key cache.Key) (*artifact.Entry, error) {
	entry := new(artifact.Entry)
	content, err := shared.Record(key)
	if err == nil {
		err = data.Decode(content, entry)
	}
	if err == nil {
		err = r.store.CopyFrom(&artifact.Store{Backend: shared}, entry.Outputs)
	}
	return entry, err
}
