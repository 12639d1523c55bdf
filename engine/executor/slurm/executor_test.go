package slurm

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phenoloom/phenoloom/cache"
)

func withFakeCluster(t *testing.T, test func(t *testing.T, c *fakeCluster)) {
	synctest.Test(t, func(t *testing.T) { test(t, newFakeCluster(t)) })
}

func assertErrorContains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, expected one with %q", err, text)
	}
}

func assertElementSizes(t *testing.T, c *fakeCluster, expected ...int) {
	t.Helper()
	if actual := c.listElementSizes(); !slices.Equal(actual, expected) {
		t.Errorf("the elements had %v tasks, expected %v", actual, expected)
	}
}

func TestBurstIsSubmittedAsOneArrayAndPollsAreRateLimited(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.profile.Partition, c.profile.Options = "long", []string{"--comment=a 'b' $c"}
		c.run = func(j *job) { time.Sleep(9 * time.Minute); j.executeTasks() }
		c.mustRunSweep(40)
		if arrays, polls := len(c.calls["sbatch"]), len(c.calls["squeue"]); arrays != 1 || polls > 21 {
			t.Errorf("%d arrays and %d polls in ten minutes", arrays, polls)
		}
		if args := c.calls["sbatch"][0]; findOption(args, "partition") != "long" || findOption(args, "comment") != "a 'b' $c" {
			t.Errorf("sbatch arguments are %q", args)
		}
	})
}

func TestShortStepsRunLocallyAndShortTasksShareElement(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		e, localCount := c.openExecutor(t.Context()), 0
		for attemptCtx, done := e.LocalDeadline(t.Context(), "fit", cache.Key{}); attemptCtx != nil; attemptCtx, done = e.LocalDeadline(t.Context(), "fit", cache.Key{}) {
			time.Sleep(999 * time.Millisecond)
			if attemptCtx.Err() == nil {
				localCount++
			}
			done()
		}
		if err := errors.Join(sendTasks(t.Context(), e, 60), e.Close(true)); err != nil || localCount != 5 {
			t.Fatalf("%d one-second tasks ran locally; %v", localCount, err)
		}
		assertElementSizes(t, c, 26, 26, 8)
		if _, err := os.Stat(e.shared.workPath); err == nil {
			t.Error("a complete run left its data in the shared directory")
		}
	})
}

func TestArraysRespectMaxArraySize(t *testing.T) {
	for config, maxSize := range map[string]int{
		"MaxArraySize            = 4": 4,
		"MaxArraySize = 1001\nSchedulerParameters = bf_continue,max_array_tasks=3": 3,
		"MaxArraySize = 0": 0,
	} {
		withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
			c.config = config
			c.mustRunSweep(10)
			expected := ""
			if maxSize > 0 {
				expected = "0-" + strconv.Itoa(maxSize-1)
			}
			if actual := findOption(c.calls["sbatch"][0], "array"); actual != expected || len(c.jobs) != 10 {
				t.Errorf("with config %q the first array is %q, and %d elements were submitted", config, actual, len(c.jobs))
			}
		})
	}
}

func TestSubmitLimitIsRetried(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.maxSubmit = 7
		c.mustRunSweep(50)
		if len(c.jobs) != 50 || len(c.calls["sbatch"]) > 20 {
			t.Errorf("%d elements in %d calls of sbatch", len(c.jobs), len(c.calls["sbatch"]))
		}
	})
}

func TestRejectionIsReturned(t *testing.T) {
	for rejection, calls := range map[string]int{"invalid partition specified: lnog": 1, "AssocMaxSubmitJobLimit": 1, "QOSMaxSubmitJobPerUserLimit": 21} {
		withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
			c.injectError = func(program string) error { return map[string]error{"sbatch": errors.New(rejection)}[program] }
			if assertErrorContains(t, c.runSweep(1), rejection); len(c.calls["sbatch"]) != calls {
				t.Errorf("sbatch was called %d times, expected %d", len(c.calls["sbatch"]), calls)
			}
		})
	}
}

func TestFailedElementIsResubmitted(t *testing.T) {
	for _, state := range []string{
		"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "PREEMPTED", "REVOKED", "TIMEOUT",
		"REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT", "COMPLETED", "",
	} {
		t.Run(state, func(t *testing.T) {
			withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
				c.profile.TasksPerElement = 2
				c.run = func(j *job) {
					if j.serial > 0 {
						j.executeTasks()
						return
					}
					j.writeResults(j.tasks()[:1])
					j.setState(state)
				}
				c.mustRunSweep(2)
				assertElementSizes(t, c, 2, 1)
			})
		})
	}
}

func TestHeldElementIsReportedAndResubmitted(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.run = func(j *job) {
			if j.serial != 1 {
				j.executeTasks()
				return
			}
			j.mu.Lock()
			defer j.mu.Unlock()
			j.state, j.reason = "PENDING", "JobHeldAdmin"
		}
		c.mustRunSweep(2)
		if assertElementSizes(t, c, 1, 1, 1); !strings.Contains(strings.Join(c.notices, "\n"), "is held as PENDING (JobHeldAdmin)") || c.jobs[1].state != "CANCELLED" {
			t.Errorf("the element is %s, with the notices %q", c.jobs[1].state, c.notices)
		}
	})
}

func TestTransientSubmitLimitDoesNotShrinkLaterArrays(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.injectError = func(program string) error {
			if program == "sbatch" && len(c.calls[program]) <= 3 {
				return errors.New("QOSMaxSubmitJobPerUserLimit")
			}
			return nil
		}
		if c.mustRunSweep(40); len(c.calls["sbatch"]) != 5 {
			t.Errorf("sbatch was called %d times, expected 3 rejections, a reduced array and the rest", len(c.calls["sbatch"]))
		}
	})
}

func TestJobsAreTrackedOnTheirCluster(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.profile.Options = []string{"-Mother"}
		if c.mustRunSweep(1); findOption(c.calls["squeue"][0], "clusters") != "other" {
			t.Errorf("squeue was called with %q", c.calls["squeue"][0])
		}
	})
}

func TestMemorySizes(t *testing.T) {
	for size, expected := range map[string]string{"": "", "500": "500", "8g": "8G", "8GB": "8G", "8GiB": "8192M", "1.5 GiB": "1536M", "lots": "error"} {
		actual, err := formatMemory(size)
		if err != nil {
			actual = "error"
		}
		if actual != expected {
			t.Errorf("%q is %q, expected %q", size, actual, expected)
		}
	}
}

func TestDriverAllocationIsNotInherited(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_NODE", "64")
	t.Setenv("SLURM_CONF", "slurm.conf")
	environment, err := execCommand(t.Context(), "", "env")
	if err != nil || strings.Contains(environment, "SLURM_MEM_PER_NODE") || !strings.Contains(environment, "SLURM_CONF=") {
		t.Errorf("error %v, or an unexpected environment", err)
	}
}

func TestActiveElementIsNotResubmitted(t *testing.T) {
	for _, state := range []string{"PENDING", "CONFIGURING", "SUSPENDED", "STOPPED", "REQUEUED", "REQUEUE_FED", "RESIZING", "SIGNALING", "YET_TO_BE_INVENTED"} {
		withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
			c.run = func(j *job) { j.setState(state); time.Sleep(10 * time.Minute); j.executeTasks() }
			c.mustRunSweep(1)
			assertElementSizes(t, c, 1)
		})
	}
}

func TestAResultMayAppearAfterItsJobHasLeftTheQueue(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.run = func(j *job) { time.Sleep(time.Minute); j.setState(""); j.executeTasks() }
		c.mustRunSweep(1)
		assertElementSizes(t, c, 1)
	})
}

func TestRetriesAreBounded(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.run = func(j *job) { j.writeLog("no such device"); j.setState("NODE_FAIL") }
		assertErrorContains(t, c.runSweep(1), "ended as NODE_FAIL (None) (attempt 4); its log ends:\nno such device")
		assertElementSizes(t, c, 1, 1, 1, 1)
	})
}

func TestOutOfMemoryIsReportedAfterIsolatedRetry(t *testing.T) {
	for state, log := range map[string]string{"OUT_OF_MEMORY": "", "CANCELLED": "error: Exceeded job memory limit"} {
		withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
			c.profile.TasksPerElement = 2
			c.run = func(j *job) { j.writeLog(log); j.setState(state) }
			assertErrorContains(t, c.runSweep(2), "killed for using too much memory; raise --job-memory")
			assertElementSizes(t, c, 2, 1, 1)
		})
	}
}

func TestSqueueFailureCausesNoResubmission(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.injectError = func(program string) error {
			return map[string]error{"squeue": errors.New("Unable to contact slurm controller")}[program]
		}
		c.run = func(j *job) { time.Sleep(10 * time.Minute); j.executeTasks() }
		c.mustRunSweep(1)
		assertElementSizes(t, c, 1)
	})
}

func TestTimedOutSubmissionIsRetriedIfNotQueued(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.injectError = func(program string) error {
			if program == "sbatch" && len(c.calls[program]) == 1 {
				return errors.New("Socket timed out on send/recv operation")
			}
			return nil
		}
		c.mustRunSweep(1)
		assertElementSizes(t, c, 1)
	})
}

func TestAnInterruptCancelsTheJobs(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		ctx, interrupt := context.WithTimeout(t.Context(), 10*time.Second)
		defer interrupt()
		e := c.openExecutor(ctx)
		if err := errors.Join(sendTasks(ctx, e, 3), e.Close(false)); !errors.Is(err, ctx.Err()) || c.countJobs("CANCELLED") != 3 {
			t.Errorf("%d of 3 elements were cancelled; %v", c.countJobs("CANCELLED"), err)
		}
	})
}

func TestTheNextDriverSubmitsNothingTwice(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.run = func(j *job) { time.Sleep(time.Duration(j.serial) * time.Minute); j.executeTasks() }
		ctx, kill := context.WithTimeout(t.Context(), 150*time.Second)
		defer kill()
		first := c.openExecutor(ctx)
		assertErrorContains(t, sendTasks(ctx, first, 4), "deadline")
		if err := first.shared.lock.Close(); err != nil { // as the operating system does for a killed process
			t.Fatal(err)
		}
		c.mustRunSweep(5)
		assertElementSizes(t, c, 1, 1, 1, 1, 1)
	})
}

func TestSharedDirectoryIsExclusive(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		e := c.openExecutor(t.Context())
		_, err := openWithRunner(t.Context(), c.runCommand, c.profile, nil)
		assertErrorContains(t, errors.Join(err, e.Close(true)), "another run is using")

		c.profile.Dir = t.TempDir()
		if err := os.WriteFile(filepath.Join(c.profile.Dir, "thesis.tex"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err = openWithRunner(t.Context(), c.runCommand, c.profile, nil)
		assertErrorContains(t, err, "is not empty")

		c.profile.Dir = `a\b`
		_, err = openWithRunner(t.Context(), c.runCommand, c.profile, nil)
		assertErrorContains(t, err, "backslash")
	})
}

func TestWorkerOfDifferentVersionIsRejected(t *testing.T) {
	withFakeCluster(t, func(t *testing.T, c *fakeCluster) {
		c.run = func(j *job) {
			j.array.Program[0]++
			if err := j.array.executeTasks(t.Context(), nil, j.store, j.tasks()); err != nil {
				t.Error(err)
			}
		}
		assertErrorContains(t, c.runSweep(1), "is a different version of Phenoloom")
		assertElementSizes(t, c, 1)
	})
}
