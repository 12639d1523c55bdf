package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
)

// A driver is the only goroutine that calls Slurm. No other goroutine accesses its state while it runs.
type driver struct {
	*Executor
	maxArraySize  int
	queueCapacity int // maximum queued elements: MaxJobs, or less after Slurm has rejected a submission
	// acceptedCapacity is the reduced queueCapacity at which Slurm last accepted a submission, or 0.
	acceptedCapacity int
	nextProbeTime    time.Time // earliest time at which queueCapacity returns to MaxJobs

	ready              []*request // waiting to be submitted
	pending            map[element]*pendingElement
	rejectionCount     int       // consecutive, while none of this run's elements is queued
	nextSubmitTime     time.Time // earliest time of the next submission
	lastPollTime       time.Time
	reportedWaits      map[[2]string]bool // by job name and reason
	squeueFailingSince time.Time          // zero while squeue succeeds
}

// A request is a task that the engine waits for.
type request struct {
	executor.TaskRef
	done         chan error
	failureCount int
	isolated     bool // an element ran out of time or memory, so the task gets its own
}

// A pendingElement is an array element with tasks whose results have not arrived.
type pendingElement struct {
	array *array
	// pendingTasks maps each such task to its request, or to nil if it was adopted and not yet requested.
	pendingTasks  map[cache.Key]*request
	lastStatus    jobStatus
	unlistedCount int       // consecutive polls that did not list the element
	finishTime    time.Time // when it was first observed as finished
}

// adoptArrays resumes tracking the arrays of earlier drivers, and returns the tasks that need no local attempt.
func (d *driver) adoptArrays() (map[cache.Key]bool, error) {
	stored, err := d.shared.ListKeys()
	if err != nil {
		return nil, err
	}
	arrays, err := d.shared.readJournal()
	inherited := maps.Clone(stored)
	for _, a := range arrays {
		for index, tasks := range a.Elements {
			p := &pendingElement{array: a, pendingTasks: map[cache.Key]*request{}}
			for _, t := range tasks {
				if !stored[t.Key] && !stored[a.failureKey(t.Key)] {
					p.pendingTasks[t.Key], inherited[t.Key], d.pending[element{a.name(), index}] = nil, true, p
				}
			}
		}
	}
	return inherited, err
}

// run polls for results, at an interval that grows with the time since the last activity.
func (d *driver) run(ctx context.Context) {
	const minInterval, maxInterval = 100 * time.Millisecond, 5 * time.Second
	lastActivity := time.Now()
	timer := time.NewTimer(minInterval)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case r := <-d.requests:
			d.acceptRequest(r)
			// Tasks become ready in bursts; delay so that one array contains the entire burst.
			if lastActivity = time.Now(); len(d.ready) < d.Capacity() && len(d.ready) > 0 {
				timer.Reset(2 * minInterval)
			}
		case <-timer.C:
			if d.collectResults() {
				lastActivity = time.Now()
			}
			d.pollQueue(ctx)
			d.submitReady(ctx)
			timer.Reset(min(max(time.Since(lastActivity)/10, minInterval), maxInterval, secondsToDuration(d.profile.PollSeconds)))
		}
	}
}

func (d *driver) acceptRequest(r *request) {
	if d.inherited[r.Key] {
		if _, err := d.shared.Record(r.Key); err == nil {
			r.done <- nil
			return
		}
	}
	// The task may also be pending from an aborted execution attempt of this run.
	for _, p := range d.pending {
		if _, isPending := p.pendingTasks[r.Key]; isPending {
			p.pendingTasks[r.Key] = r
			return
		}
	}
	d.ready = append(d.ready, r)
}

// collectResults completes the requests whose result or failure has arrived, and reports whether there were any.
func (d *driver) collectResults() (found bool) {
	if len(d.pending) == 0 {
		return false
	}
	keys, _ := d.shared.ListKeys() // a failed listing is treated as empty
	for e, p := range d.pending {
		for key, r := range p.pendingTasks {
			arrived, failure := d.readResult(keys, p.array, key)
			if !arrived {
				continue
			}
			if delete(p.pendingTasks, key); r != nil {
				r.done <- failure
			}
			found = true
		}
		if len(p.pendingTasks) == 0 {
			delete(d.pending, e)
		}
	}
	return found
}

func (d *driver) readResult(listed map[cache.Key]bool, a *array, key cache.Key) (arrived bool, failure error) {
	for _, candidate := range []cache.Key{key, a.failureKey(key)} {
		if !listed[candidate] {
			continue
		}
		if content, err := d.shared.Record(candidate); err == nil {
			if candidate != key {
				failure = errors.New(string(content))
			}
			return true, failure
		}
	}
	return false, nil
}

// listJobNames returns the names of the arrays with pending tasks.
func (d *driver) listJobNames() []string {
	names := map[string]bool{}
	for e := range d.pending {
		names[e.jobName] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// cancelAll cancels every job with pending tasks. It also runs after Ctrl-C, so it uses its own context.
func (d *driver) cancelAll() error {
	var failed []string
	cancelled := map[string]bool{}
	for e, p := range d.pending {
		if cancelled[e.jobName] {
			continue
		}
		cancelled[e.jobName] = true
		if _, err := d.runCommand(context.Background(), "", "scancel", "--name="+e.jobName); err != nil || d.shared.removeJournalEntry(p.array) != nil {
			failed = append(failed, e.jobName)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("cannot cancel jobs %s; cancel each with scancel --name", strings.Join(failed, ", "))
	}
	return nil
}
