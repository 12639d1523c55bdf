package slurm

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

// pollQueue runs squeue for the pending elements, at most once per PollSeconds.
func (d *driver) pollQueue(ctx context.Context) {
	const squeueFailureTimeout = 30 * time.Minute
	if len(d.pending) == 0 || time.Since(d.lastPollTime) < secondsToDuration(d.profile.PollSeconds) {
		return
	}
	d.lastPollTime = time.Now()
	queue, err := d.runCommand.listQueue(ctx, d.listJobNames())
	switch {
	case ctx.Err() != nil:
		return
	case err != nil && d.squeueFailingSince.IsZero():
		d.squeueFailingSince = time.Now()
		d.notify(fmt.Sprintf("squeue failed; the jobs may still be running: %v", err))
		return
	case err != nil && time.Since(d.squeueFailingSince) < squeueFailureTimeout:
		return
	case err == nil:
		d.squeueFailingSince = time.Time{}
	}
	// Collect first, so that results written before an element was listed as ended are counted.
	d.collectResults()
	for e, p := range d.pending {
		status, listed := queue[e]
		if wait := [2]string{e.jobName, status.reason}; status.state == "PENDING" && needsAttention(status.reason) && !d.reportedWaits[wait] {
			d.reportedWaits[wait] = true
			d.notify(fmt.Sprintf("%s is waiting: %s", e.jobName, status.reason))
		}
		if class := p.updateStatus(status, listed, secondsToDuration(d.profile.LatencySeconds)); class != classActive {
			d.retryOrFail(ctx, e, p, class)
		}
	}
}

// needsAttention reports whether a job is pending for a reason other than cluster load.
func needsAttention(reason string) bool {
	return reason != "None" && reason != "Priority" && reason != "Resources"
}

// updateStatus records the element's queue status. It returns classActive while results may still arrive.
func (p *pendingElement) updateStatus(status jobStatus, listed bool, latency time.Duration) jobStateClass {
	if listed {
		p.lastStatus, p.unlistedCount = status, 0
	} else {
		p.unlistedCount++
	}
	class := p.lastStatus.classify()
	switch {
	case listed || class != classActive:
	case p.lastStatus.state == "" || p.lastStatus.state == "PENDING":
		// It was never observed running. Allow one more poll for a submission that is still in transit.
		if p.unlistedCount > 1 {
			return classFailed
		}
	default:
		class = classFinished
	}
	if class != classFinished {
		return class
	}
	if p.finishTime.IsZero() {
		p.finishTime = time.Now()
	}
	if time.Since(p.finishTime) < latency {
		return classActive
	}
	return classFailed
}

// retryOrFail resubmits or fails the pending tasks of an element that has ended or is held.
func (d *driver) retryOrFail(ctx context.Context, e element, p *pendingElement, class jobStateClass) {
	delete(d.pending, e)
	if class == classHeld {
		_, _ = d.runCommand(ctx, "", "scancel", p.lastStatus.id) // on failure the job merely remains held
	}
	log := readLogTail(d.shared.logPath(e))
	// Without cgroups, Slurm reports a job killed for its memory use as cancelled, and logs the cause.
	if lower := strings.ToLower(log); strings.Contains(lower, "memory limit") || strings.Contains(lower, "oom-kill") ||
		strings.Contains(lower, "oom_kill") || strings.Contains(lower, "out of memory") {
		class = classOutOfMemory
	}
	cause := describeFailure(e, p.lastStatus, class)
	d.notify(cause)
	isOnlyTask := len(p.array.Elements[e.index]) == 1
	for _, r := range p.pendingTasks {
		if r == nil {
			continue
		}
		r.isolated = r.isolated || class == classTimeout || class == classOutOfMemory
		if r.failureCount++; r.failureCount > d.profile.Retries || isOnlyTask && class == classOutOfMemory {
			r.done <- fmt.Errorf("%s (attempt %d)%s", cause, r.failureCount, log)
		} else {
			d.ready = append(d.ready, r)
		}
	}
}

func describeFailure(e element, last jobStatus, class jobStateClass) string {
	name := fmt.Sprintf("element %d of %s", e.index, e.jobName)
	switch {
	case class == classOutOfMemory:
		return name + " was killed for using too much memory; raise --job-memory"
	case class == classTimeout:
		return name + " reached its time limit; raise --time"
	case class == classHeld:
		return fmt.Sprintf("%s is held as %s (%s)", name, last.state, last.reason)
	case last.classify() == classActive:
		return name + " left the queue without a result"
	case last.classify() == classFinished:
		return name + " ended without a result; check that the nodes can access the shared directory, or raise latency_seconds"
	}
	return fmt.Sprintf("%s ended as %s (%s)", name, last.state, last.reason)
}

// readLogTail returns the end of a log as a suffix for an error message, or "" if the log is empty.
func readLogTail(path string) string {
	const maxBytes = 2000
	content, _ := os.ReadFile(path) // a job that never started has no log
	text := strings.TrimSpace(string(content[max(0, len(content)-maxBytes):]))
	if text == "" {
		return ""
	}
	return "; its log ends:\n" + text
}
