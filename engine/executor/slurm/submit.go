package slurm

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/executor"
)

// submitReady submits as many ready tasks as the queue has capacity for, as one array.
func (d *driver) submitReady(ctx context.Context) {
	capacity := min(d.queueCapacity-len(d.pending), max(d.maxArraySize, 1))
	if len(d.ready) == 0 || capacity <= 0 || time.Now().Before(d.nextSubmitTime) {
		return
	}
	groups := d.groupReady(capacity)
	a, err := d.newArray(groups)
	if err == nil {
		err = d.submitArray(ctx, a)
	}
	d.nextSubmitTime = time.Now().Add(min(time.Second, secondsToDuration(d.profile.PollSeconds)))
	// If the controller did not respond, later polls determine whether it accepted the array.
	if err == nil || ctx.Err() != nil || noResponsePattern.MatchString(err.Error()) {
		d.trackArray(a, groups)
		return
	}
	_ = d.shared.removeJournalEntry(a) // if the entry remains, the next run finds that the job is not queued
	d.handleRejection(ctx, groups, err)
}

// groupReady removes ready tasks for at most maxElements elements. The tasks of one element belong to one
// step and are adjacent in its sweep, so they are likely to share memoized values.
func (d *driver) groupReady(maxElements int) [][]*request {
	slices.SortStableFunc(d.ready, func(a, b *request) int { return strings.Compare(a.Step, b.Step) })
	var groups [][]*request
	for len(d.ready) > 0 && len(groups) < maxElements {
		first, n := d.ready[0], 1
		for maxTasks := d.estimateTasksPerElement(first.Step); n < min(maxTasks, len(d.ready)); n++ {
			if next := d.ready[n]; first.isolated || next.isolated || next.Step != first.Step {
				break
			}
		}
		groups, d.ready = append(groups, d.ready[:n:n]), d.ready[n:]
	}
	return groups
}

func (d *driver) newArray(groups [][]*request) (*array, error) {
	self, err := identifyExecutable()
	a := &array{Program: self.digest, Nonce: rand.Text(), Elements: make([][]executor.TaskRef, len(groups))}
	for i, group := range groups {
		for _, r := range group {
			a.Elements[i] = append(a.Elements[i], r.TaskRef)
		}
	}
	if err != nil {
		return a, err
	}
	return a, d.shared.addJournalEntry(a)
}

func (d *driver) submitArray(ctx context.Context, a *array) (err error) {
	worker := d.profile.Program
	if worker == "" {
		if worker, err = d.shared.installExecutable(); err != nil {
			return err
		}
	}
	// These arguments come last, so that the user's options cannot override what the driver tracks jobs by.
	args := append(d.profile.buildResourceArgs(), "--parsable", "--no-requeue", "--job-name="+a.name(), "--chdir="+d.shared.workPath)
	logPrefix := strings.ReplaceAll(filepath.Join(d.shared.workPath, logDir, a.name()), "%", "%%") // Slurm reads it as a pattern
	if d.maxArraySize > 0 {
		args = append(args, "--array=0-"+strconv.Itoa(len(a.Elements)-1), "--output="+logPrefix+".%a.log")
	} else {
		args = append(args, "--output="+logPrefix+".0.log")
	}
	latency := strconv.Itoa(int(math.Ceil(d.profile.LatencySeconds)))
	_, err = d.runCommand(ctx, batchScript, "sbatch", append(args, "/dev/stdin", worker, d.shared.workPath, a.digest.String(), latency)...)
	return err
}

func (d *driver) trackArray(a *array, groups [][]*request) {
	taskCount := 0
	for index, group := range groups {
		p := &pendingElement{array: a, pendingTasks: map[cache.Key]*request{}}
		for _, r := range group {
			p.pendingTasks[r.Key] = r
		}
		d.pending[element{a.name(), index}], taskCount = p, taskCount+len(group)
	}
	d.rejectionCount = 0
	// A submit limit may have been transient, so the full capacity is tried again from time to time.
	if d.queueCapacity < d.profile.MaxJobs && !time.Now().Before(d.nextProbeTime) {
		const pollsPerProbe = 10
		d.acceptedCapacity, d.queueCapacity = d.queueCapacity, d.profile.MaxJobs
		d.nextProbeTime = time.Now().Add(pollsPerProbe * secondsToDuration(d.profile.PollSeconds))
	}
	d.notify(fmt.Sprintf("submitted %s: tasks %d, elements %d", a.name(), taskCount, len(groups)))
}

// handleRejection retries with fewer elements after a submit limit. Any other rejection is permanent, so the tasks fail.
func (d *driver) handleRejection(ctx context.Context, groups [][]*request, err error) {
	const maxRejections = 20
	if len(d.pending) == 0 && len(groups) == 1 {
		d.rejectionCount++
	}
	// An association whose limit admits no job at all is how sites reject a missing or expired account.
	isAccountBlocked := d.rejectionCount > 0 && strings.Contains(err.Error(), "AssocMaxSubmit") && !d.runCommand.hasQueuedJobs(ctx)
	if !submitLimitPattern.MatchString(err.Error()) || isAccountBlocked || d.rejectionCount > maxRejections {
		for _, r := range slices.Concat(groups...) {
			r.done <- fmt.Errorf("the job was not submitted: %w", err)
		}
		return
	}
	d.queueCapacity, d.ready = max(min(len(d.pending)+len(groups)/2, cmp.Or(d.acceptedCapacity, math.MaxInt)), 1), append(slices.Concat(groups...), d.ready...)
	if d.acceptedCapacity = 0; len(groups) == 1 {
		d.nextSubmitTime = time.Now().Add(secondsToDuration(d.profile.PollSeconds))
	}
	d.notify(fmt.Sprintf("submit limit reached; queueing at most %d elements: %v", d.queueCapacity, err))
}
