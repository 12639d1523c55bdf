package executor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/phenoloom/phenoloom"
	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/stages/all"
)

// An inProcessExecutor is the smallest executor: its worker runs in the same process.
type inProcessExecutor struct{ store *cache.DirectoryStore }

func (e inProcessExecutor) SharedStore() *cache.DirectoryStore { return e.store }
func (inProcessExecutor) Capacity() int                        { return 1 }

func (inProcessExecutor) LocalDeadline(context.Context, string, cache.Key) (context.Context, func()) {
	return nil, nil
}

func (e inProcessExecutor) Dispatch(ctx context.Context, task executor.TaskRef) error {
	fmt.Println("dispatched", task.Step)
	return executor.Worker{Stages: all.Stages()}.ExecuteTask(ctx, e.store, task)
}

func ExampleExecutor() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	study := filepath.Join(dir, "study.yaml")
	store, err := cache.OpenDirectoryStore(ctx, dir, 0)
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(dir, "labs.csv"), []byte("bili\n0.6\n3.4\n"), 0o600),
		os.WriteFile(study, []byte("version: 1\nsteps:\n  labs: {stage: read, path: labs.csv}\n  high: {stage: filter, data: labs, where: bili > 1.2}\n"), 0o600),
	); err != nil {
		panic(err)
	}
	result, err := phenoloom.Run(ctx, study, engine.Options{Executor: inProcessExecutor{store}})
	if err != nil {
		panic(err)
	}
	defer result.Close()
	// Output: dispatched high
}
