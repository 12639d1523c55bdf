package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
	"github.com/phenoloom/phenoloom/schema"
)

// A fakeCluster simulates Slurm's command-line programs. Its tests use the clock of testing/synctest.
type fakeCluster struct {
	t       *testing.T
	profile Profile
	config  string
	// maxSubmit is the maximum number of queued elements; 0 means no limit.
	maxSubmit int
	// run executes an element, which is then COMPLETED unless run has set another state.
	run func(j *job)
	// injectError returns the error with which a program fails, or nil.
	injectError func(identifyExecutable string) error

	mu      sync.Mutex
	jobs    []*job
	calls   map[string][][]string // the arguments, by program
	notices []string
	running sync.WaitGroup
}

// A job is an element in the simulated queue.
type job struct {
	*fakeCluster
	element
	serial        int // in order of submission
	array         *array
	store         *cache.DirectoryStore
	workPath      string
	state, reason string // it is not listed if the state is empty
	cancelled     chan struct{}
}

func newFakeCluster(t *testing.T) *fakeCluster {
	c := &fakeCluster{t: t, config: "MaxArraySize = 1001", run: (*job).executeTasks, calls: map[string][][]string{}}
	c.injectError = func(string) error { return nil }
	if err := schema.ReadSettings("", &c.profile); err != nil {
		t.Fatal(err)
	}
	c.profile.Dir, c.profile.Program = t.TempDir(), "phenoloom"
	t.Cleanup(c.running.Wait)
	return c
}

func (c *fakeCluster) runCommand(_ context.Context, _, program string, args ...string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls[program] = append(c.calls[program], args)
	if err := c.injectError(program); err != nil {
		return "", err
	}
	var out strings.Builder
	switch program {
	case "scontrol":
		return c.config, nil
	case "sbatch":
		return "", c.sbatch(args)
	case "squeue":
		for _, j := range c.jobs {
			if j.state != "" && slices.Contains(strings.Split(findOption(args, "name"), ","), j.jobName) {
				fmt.Fprintf(&out, "%s|%d|%d|%s|%s\n", j.jobName, j.index, j.serial, j.state, j.reason)
			}
		}
	case "scancel":
		for _, j := range c.jobs {
			if (j.jobName == findOption(args, "name") || strconv.Itoa(j.serial) == args[0]) && j.state != "CANCELLED" {
				j.state = "CANCELLED"
				close(j.cancelled)
			}
		}
	}
	return out.String(), nil
}

func findOption(args []string, name string) (value string) {
	for _, arg := range args {
		if v, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			value = v
		}
	}
	return value
}

func (c *fakeCluster) sbatch(args []string) error {
	last, _ := strconv.Atoi(strings.TrimPrefix(findOption(args, "array"), "0-"))
	if c.maxSubmit > 0 && c.countJobs("RUNNING")+last+1 > c.maxSubmit {
		return errors.New("sbatch: error: QOSMaxSubmitJobPerUserLimit")
	}
	work, name := args[len(args)-3], findOption(args, "job-name")
	content, readErr := os.ReadFile(filepath.Join(work, journalDir, name))
	a, decodeErr := decodeArray(content)
	exchange, openErr := cache.OpenDirectoryStore(context.Background(), work, 0)
	if err := errors.Join(readErr, decodeErr, openErr); err != nil {
		return err
	}
	for index := range last + 1 {
		j := &job{
			fakeCluster: c, element: element{name, index}, serial: len(c.jobs), array: a, store: exchange, workPath: work,
			state: "RUNNING", reason: "None", cancelled: make(chan struct{}),
		}
		c.jobs = append(c.jobs, j)
		c.running.Go(func() {
			c.run(j)
			j.setState("COMPLETED")
		})
	}
	return nil
}

func (c *fakeCluster) countJobs(state string) (n int) {
	for _, j := range c.jobs {
		if j.state == state {
			n++
		}
	}
	return n
}

// setState changes the state of a running element.
func (j *job) setState(state string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.state == "RUNNING" {
		j.state = state
	}
}

func (j *job) tasks() []executor.TaskRef { return j.array.Elements[j.index] }

// executeTasks stores the results of the element's tasks after one minute.
func (j *job) executeTasks() {
	select {
	case <-time.After(time.Minute):
		j.writeResults(j.tasks())
	case <-j.cancelled:
	}
}

func (j *job) writeResults(tasks []executor.TaskRef) {
	for _, t := range tasks {
		if err := j.store.SetRecord(t.Key, []byte("result")); err != nil {
			j.t.Error(err)
		}
	}
}

func (j *job) writeLog(text string) {
	if err := os.WriteFile((&sharedDirectory{workPath: j.workPath}).logPath(j.element), []byte(text), 0o600); err != nil {
		j.t.Error(err)
	}
}

func (c *fakeCluster) openExecutor(ctx context.Context) *Executor {
	e, err := openWithRunner(ctx, c.runCommand, c.profile, func(message string) { c.notices = append(c.notices, message) })
	if err != nil {
		c.t.Fatal(err)
	}
	return e
}

// sendTasks sends taskCount tasks concurrently, and returns their errors.
func sendTasks(ctx context.Context, e *Executor, taskCount int) error {
	errs := make([]error, taskCount)
	var sent sync.WaitGroup
	for i := range taskCount {
		sent.Go(func() {
			key := cache.Key(cache.Sum([]byte(strconv.Itoa(i))))
			if errs[i] = e.Dispatch(ctx, executor.TaskRef{Key: key, Step: "fit"}); errs[i] == nil {
				_, errs[i] = e.SharedStore().Record(key)
			}
		})
	}
	sent.Wait()
	return errors.Join(errs...)
}

// runSweep simulates a run of taskCount tasks.
func (c *fakeCluster) runSweep(taskCount int) error {
	e := c.openExecutor(c.t.Context())
	err := sendTasks(c.t.Context(), e, taskCount)
	return errors.Join(err, e.Close(false))
}

func (c *fakeCluster) mustRunSweep(taskCount int) {
	c.t.Helper()
	if err := c.runSweep(taskCount); err != nil {
		c.t.Fatal(err)
	}
}

// listElementSizes returns the task count of each submitted element.
func (c *fakeCluster) listElementSizes() (sizes []int) {
	for _, j := range c.jobs {
		sizes = append(sizes, len(j.tasks()))
	}
	return sizes
}
