package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/stages"
)

// RunWorker executes one element of an array. A program that uses an [Executor] must call it when started as
// PROGRAM worker ARGS…. A task's failure is stored as its result; the returned error is for the entire element.
func RunWorker(ctx context.Context, definitions []*stages.Definition, args []string) error {
	if len(args) != 4 {
		return fmt.Errorf("a worker is started by run --executor slurm: expected 4 arguments, found %d", len(args))
	}
	digest, isDigest := cache.ParseDigest(args[1])
	latency, latencyErr := strconv.Atoi(args[2])
	index, indexErr := strconv.Atoi(args[3])
	if errors.Join(latencyErr, indexErr) != nil || !isDigest {
		return fmt.Errorf("invalid worker arguments %q: expected an array digest, a latency and an element index", args[1:])
	}
	store, err := cache.OpenDirectoryStore(ctx, args[0], secondsToDuration(float64(latency)))
	if err != nil {
		return err
	}
	content, err := store.Get(digest)
	if err != nil {
		return fmt.Errorf("this node cannot read the driver's files in %s: %w", args[0], err)
	}
	a, err := decodeArray(content)
	if err != nil || index < 0 || index >= len(a.Elements) {
		return errors.Join(fmt.Errorf("the array has no element %d", index), err)
	}
	return a.executeTasks(ctx, definitions, store, a.Elements[index])
}

func (a *array) executeTasks(ctx context.Context, definitions []*stages.Definition, store *cache.DirectoryStore, tasks []executor.TaskRef) error {
	self, err := identifyExecutable()
	if err != nil {
		return err
	}
	for _, t := range tasks {
		var failure error
		if self.digest != a.Program {
			failure = fmt.Errorf("the worker %s is a different version of Phenoloom from the one that runs the study; "+
				"install the same version there, or remove program from the profile", self.path)
		} else {
			failure = newWorker(definitions).ExecuteTask(ctx, store, t)
		}
		if ctx.Err() != nil {
			return ctx.Err() // Slurm is terminating the job, and the driver will resubmit the task
		}
		if failure != nil {
			if err := store.SetRecord(a.failureKey(t.Key), []byte(failure.Error())); err != nil {
				return errors.Join(failure, err)
			}
		}
	}
	return nil
}

// newWorker returns a worker with the CPU count and memory that Slurm has allocated to this job.
func newWorker(definitions []*stages.Definition) executor.Worker {
	getInt := func(name string) int64 {
		n, _ := strconv.ParseInt(os.Getenv(name), 10, 64) // zero if unset, which means no limit
		return n
	}
	cpus := max(getInt("SLURM_CPUS_PER_TASK"), 1)
	megabytes := max(getInt("SLURM_MEM_PER_NODE"), getInt("SLURM_MEM_PER_CPU")*cpus)
	return executor.Worker{Stages: definitions, Jobs: int(cpus), Memory: megabytes << 20}
}
