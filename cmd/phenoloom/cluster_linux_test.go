package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const specialCharacters = `it's "$HOME" 100%j ` + "`x`"

const clusterStudy = `version: 1
seed: 3
steps:
  cohort: {stage: simulate, kind: trajectories, subjects: 40}
  marked:
    stage: derive
    data: cohort
    columns: {mark: '"it''s \"$HOME\" $PATH"'}
  marks: {stage: aggregate, data: marked, first: [mark]}
  fits: {stage: gmm, data: cohort, columns: [X, Y], sweep: {components: 1..6}}
  best: {stage: select, from: fits, maximize: bic}
`

// gateScript wraps the worker: it logs its node and ids, and starts the worker once the file open exists.
const gateScript = `#!/bin/sh
cd "$(dirname "$0")"
echo "$SLURMD_NODENAME ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID $$ $PPID" >>started
while [ "$SLURM_ARRAY_JOB_ID" != "${first:=$(head -1 started | cut -d' ' -f2 | cut -d_ -f1)}" ] && [ ! -e open ]; do sleep 0.1; done
exec phenoloom "$@"
`

// A clusterRun is one directory in which the study is run on the cluster.
type clusterRun struct {
	testing.TB
	cluster *slurmCluster
	dir     string
	log     bytes.Buffer
}

// A workerStart is a line that gateScript has logged.
type workerStart struct {
	node, id        string
	process, parent int
}

func newClusterRun(t testing.TB, s *slurmCluster, gated bool) *clusterRun {
	run := &clusterRun{TB: t, cluster: s, dir: filepath.Join(t.TempDir(), specialCharacters)}
	profile := "local_seconds: 0\npoll_seconds: 0.5\nlatency_seconds: 1\ntasks_per_element: 2\n"
	if gated {
		profile += "program: " + strconv.Quote(filepath.Join(run.dir, "gate")) + "\n"
	}
	must(t, os.Mkdir(run.dir, 0o700))
	run.writeFile("study.yaml", clusterStudy)
	run.writeFile("profile.yaml", profile)
	run.writeFile("gate", gateScript)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(run.log.String())
		}
	})
	return run
}

func (run *clusterRun) writeFile(name, text string) {
	must(run, os.WriteFile(filepath.Join(run.dir, name), []byte(text), 0o700))
}

func (run *clusterRun) readFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(run.dir, name)) // a missing file fails the comparison, or is polled again
	return string(content)
}

func (run *clusterRun) start(args ...string) *exec.Cmd {
	cmd := run.cluster.newCommand("phenoloom", append([]string{"run", "study.yaml"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = run.dir, &run.log, &run.log
	must(run, cmd.Start())
	run.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // in case the test fails first
	return cmd
}

func (run *clusterRun) startDriver() *exec.Cmd {
	return run.start("--executor", "slurm", "--profile", "profile.yaml", "--sbatch", "--comment="+specialCharacters)
}

func (run *clusterRun) readWorkerStarts() (starts []workerStart) {
	for line := range strings.Lines(run.readFile("started")) {
		f := strings.Fields(line)
		process, _ := strconv.Atoi(f[2])
		parent, _ := strconv.Atoi(f[3])
		starts = append(starts, workerStart{f[0], f[1], process, parent})
	}
	return starts
}

// waitForSweep waits until the first array is done and both nodes are blocked in gateScript, and returns those two.
func (run *clusterRun) waitForSweep() []workerStart {
	waitUntil(run, "both nodes are in the sweep", func() bool { return len(run.readWorkerStarts()) == 3 })
	return run.readWorkerStarts()[1:]
}

// finishAndCompare unblocks the workers, and compares the results with those of a local run.
func (run *clusterRun) finishAndCompare(driver *exec.Cmd, local *clusterRun) {
	run.writeFile("open", "")
	must(run, driver.Wait())
	for _, name := range []string{"study.lock", "results/marks/table.csv", "results/best/clusters.csv"} {
		if actual, expected := run.readFile(name), local.readFile(name); actual != expected || expected == "" {
			run.Errorf("%s on the cluster:\n%s\nexpected, as in the local run:\n%s", name, actual, expected)
		}
	}
	if fileExists(filepath.Join(run.dir, ".phenoloom-slurm", "work")) {
		run.Error("the run did not remove its data from the shared directory")
	}
	waitUntil(run, "the queue is empty", func() bool { return len(run.cluster.listQueued(run)) == 0 })
}

var submissionPattern = regexp.MustCompile(`submitted \S+ tasks (\d+)`)

func (run *clusterRun) countSubmittedTasks() (tasks int) {
	for _, match := range submissionPattern.FindAllStringSubmatch(run.log.String(), -1) {
		n, _ := strconv.Atoi(match[1])
		tasks += n
	}
	return tasks
}

func (run *clusterRun) assertLogContains(text string) {
	if !strings.Contains(run.log.String(), text) {
		run.Errorf("the log does not contain %q", text)
	}
}

func TestOnSlurm(t *testing.T) {
	if testing.Short() {
		t.Skip("Slurm is too slow for -short")
	}
	t.Parallel()
	s := startSlurmCluster(t)
	local := newClusterRun(t, s, false)
	must(t, local.start().Wait())
	const tasks = 9 // select is not submitted

	t.Run("special characters in paths", func(t *testing.T) {
		run := newClusterRun(t, s, false)
		if run.finishAndCompare(run.startDriver(), local); run.countSubmittedTasks() != tasks {
			t.Errorf("%d tasks were submitted, expected %d", run.countSubmittedTasks(), tasks)
		}
	})
	t.Run("element cancelled", func(t *testing.T) {
		run := newClusterRun(t, s, true)
		driver := run.startDriver()
		blocked := run.waitForSweep()
		comment, err := s.newCommand("squeue", "--noheader", "--jobs="+blocked[0].id, "--format=%k").Output()
		if must(t, err); string(comment) != specialCharacters+"\n" || blocked[0].node == blocked[1].node {
			t.Errorf("comment = %q, sweep workers = %v; expected the original comment and two nodes", comment, blocked)
		}
		must(t, s.newCommand("scancel", blocked[0].id).Run())
		waitUntil(t, "the element has left the queue", func() bool { return !slices.Contains(s.listQueued(t), blocked[0].id) })
		run.finishAndCompare(driver, local)
		run.assertLogContains("ended as CANCELLED")
	})
	t.Run("driver killed", func(t *testing.T) {
		run := newClusterRun(t, s, true)
		driver := run.startDriver()
		run.waitForSweep()
		must(t, driver.Process.Kill())
		_ = driver.Wait()
		if run.finishAndCompare(run.startDriver(), local); run.countSubmittedTasks() != tasks {
			t.Errorf("%d tasks were submitted by both drivers, expected %d", run.countSubmittedTasks(), tasks)
		}
	})
	t.Run("interrupted", func(t *testing.T) {
		run := newClusterRun(t, s, true)
		driver := run.startDriver()
		run.waitForSweep()
		must(t, driver.Process.Signal(os.Interrupt))
		if _ = driver.Wait(); driver.ProcessState.ExitCode() != exitInterrupted {
			t.Errorf("driver exit state = %v, expected interrupted", driver.ProcessState)
		}
		waitUntil(t, "the jobs are cancelled", func() bool { return len(s.listQueued(t)) == 0 })
	})
	t.Run("node failure", func(t *testing.T) {
		run := newClusterRun(t, s, true)
		driver := run.startDriver()
		failed := run.waitForSweep()[0]
		// Killing only the daemon would leave its job running.
		must(t, s.nodes[failed.node].Process.Kill())
		must(t, syscall.Kill(failed.parent, syscall.SIGKILL))
		must(t, syscall.Kill(failed.process, syscall.SIGKILL))
		run.finishAndCompare(driver, local)
		run.assertLogContains("NODE_FAIL")
	})
}

// BenchmarkOnSlurm measures the overheads in docs/cluster.md, from sweeps of trivial tasks.
func BenchmarkOnSlurm(b *testing.B) {
	s := startSlurmCluster(b)
	measureSeconds := func(tasks, perElement int) float64 {
		run := newClusterRun(b, s, false)
		run.writeFile("profile.yaml", fmt.Sprintf("local_seconds: 0\ntasks_per_element: %d\n", perElement))
		run.writeFile("rows.csv", "x\n1\n2\n")
		run.writeFile("study.yaml", fmt.Sprintf("version: 1\nsteps:\n  rows: {stage: read, path: rows.csv}\n"+
			"  sums: {stage: derive, data: rows, columns: {y: x + sweep.i}, sweep: {i: 1..%d}}\n", tasks))
		waitUntil(b, "the queue is empty", func() bool { return len(s.listQueued(b)) == 0 })
		startTime := time.Now()
		must(b, run.startDriver().Wait())
		return time.Since(startTime).Seconds()
	}
	var array, element, task float64
	for b.Loop() {
		one := measureSeconds(1, 1)
		array, element, task = array+one, element+(measureSeconds(4, 1)-one)/3, task+(measureSeconds(5001, 5001)-one)/5000
	}
	b.ReportMetric(array/float64(b.N), "s/array")
	b.ReportMetric(element/float64(b.N), "s/element")
	b.ReportMetric(1000*task/float64(b.N), "ms/task")
}
