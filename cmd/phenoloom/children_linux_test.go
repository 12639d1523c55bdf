package main

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

// The child ignores INT, TERM and HUP. Both processes exit after 90 s if they are not killed.
const signalIgnoringScript = `(trap '' INT TERM HUP; exec sleep 90) &
echo $$ $! >"$1.new" && mv "$1.new" "$1"
`

func TestScriptChildProcessesAreKilled(t *testing.T) {
	for name, c := range map[string]struct {
		lastCommand string
		signal      os.Signal
		code        int
	}{
		"interrupted": {"wait", os.Interrupt, exitInterrupted},
		"killed":      {"wait", syscall.SIGKILL, -1},
		"finished":    {"echo x >out/table.csv", nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			d := newWorkspace(t)
			d.writeFile("own.yaml", "version: 1\nsteps:\n  a: {stage: script, path: a.sh}\n")
			d.writeFile("a.sh", "set -- '"+d.path("pids")+"'\n"+signalIgnoringScript+c.lastCommand)
			run := d.start("", "run own.yaml --allow-scripts")
			waitUntil(t, "the script starts", func() bool { return fileExists(d.path("pids")) })
			if c.signal != nil {
				must(t, run.Process.Signal(c.signal))
			}
			run.assertExit(c.code)
			pids, err := os.ReadFile(d.path("pids"))
			must(t, err)
			for pid := range strings.FieldsSeq(string(pids)) {
				waitUntil(t, "process "+pid+" ends", func() bool {
					stat, err := os.ReadFile("/proc/" + pid + "/stat")
					return err != nil || strings.Contains(string(stat), ") Z ")
				})
			}
		})
	}
}
