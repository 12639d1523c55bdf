package runrecord

import (
	"fmt"
	"strings"
)

// Status is the state of a task.
type Status uint8

// The statuses.
const (
	Pending   Status = iota // its key depends on a task without a result
	CacheMiss               // it is not cached, and its step is lookup-only
	Computed                // in this run
	Cached                  // by an earlier run or task
	Unfit                   // its method could not be fitted, or that of a point that it reads
	Failed                  // it has an error
	Blocked                 // a dependency failed
	Skipped                 // by when
	statusCount
)

var statusNames = [statusCount]string{"may run", "will run", "computed", "cached", "unfit", "failed", "blocked", "skipped"}

func (s Status) String() string { return statusNames[s] }

// StatusCounts counts tasks by status.
type StatusCounts [statusCount]int

// Format returns "9 computed, 72 cached" for a swept step, and otherwise only the status.
func (counts StatusCounts) Format(isSwept bool) string {
	var parts []string
	for status := range statusCount {
		if counts[status] > 0 && !isSwept {
			return status.String()
		} else if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}
