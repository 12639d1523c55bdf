package cache

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var killCount = flag.Int("kills", 12, "times to kill a writing process")

const roleVariable = "CACHE_TEST_ROLE"

// TestMain runs the test binary as a second process if roleVariable is set.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := runRole(role, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const batchSize = 20

// runRole uses the cache in dir until it is killed or fails.
func runRole(role, dir string) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	var first int
	if _, err := fmt.Sscanf(role, "%s %d", &role, &first); err != nil {
		return err
	}
	switch role {
	case "write": // prints the end of each batch once it is on disk
		for i := first; err == nil; i++ {
			if err = storeTask(s, i); err == nil && (i+1)%batchSize == 0 {
				if err = s.queue.flush(); err == nil {
					fmt.Println(i + 1)
				}
			}
		}
	case "read":
		fmt.Println(first)
		for err == nil {
			err = loadTask(s, first)
		}
	case "once":
		err = errors.Join(loadTask(s, 1), storeTask(s, first), s.Close())
	case "idle":
		err = storeTask(s, first)
		time.Sleep(time.Hour)
	}
	return err
}

// A process is a second run on the same cache.
type process struct {
	t   *testing.T
	cmd *exec.Cmd
	out *bufio.Reader
}

func startProcess(t *testing.T, dir, role string, first int) *process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], dir)
	cmd.Env = append(os.Environ(), fmt.Sprintf("%s=%s %d", roleVariable, role, first))
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	requireNoError(t, errors.Join(err, cmd.Start()))
	return &process{t, cmd, bufio.NewReader(out)}
}

// readProgress waits for the next number that the process prints.
func (p *process) readProgress() (n int) {
	p.t.Helper()
	_, err := fmt.Fscanln(p.out, &n)
	requireNoError(p.t, err)
	return n
}

// kill ends the process as kill -9 does, and returns the last number that it
// printed, or last if there was none left to read.
func (p *process) kill(last int) int {
	p.t.Helper()
	requireNoError(p.t, p.cmd.Process.Kill())
	for err := error(nil); err == nil; {
		_, err = fmt.Fscanln(p.out, &last)
	}
	if err := p.cmd.Wait(); p.cmd.ProcessState.Exited() && runtime.GOOS != "windows" {
		p.t.Fatalf("the process exited before it was killed: %v", err)
	}
	return last
}

func TestKilledWriterLosesOnlyItsLastBatch(t *testing.T) {
	dir, done := t.TempDir(), 0
	random := rand.New(rand.NewPCG(1, 2))
	for range *killCount {
		p := startProcess(t, dir, "write", done)
		done = p.readProgress()
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		done = p.kill(done)

		s := openStore(t, dir)
		for i := done; i < done+batchSize; i++ {
			if _, err := s.Record(makeKey(i)); !errors.Is(err, ErrMiss) {
				requireNoError(t, loadTask(s, i)) // a record implies its artifact
			}
		}
		requireNoError(t, s.Close())
	}
	assertTasksCached(t, dir, 0, done)
}

func TestWritesReachTheDiskWithoutClose(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startProcess(t, dir, "idle", 1)
	s := openStore(t, dir)
	for errors.Is(loadTask(s, 1), ErrMiss) {
		time.Sleep(50 * time.Millisecond)
	}
	p.kill(0)
	assertTasksCached(t, dir, 1, 2)
}

func TestBusyProcessesDoNotStarve(t *testing.T) {
	t.Parallel()
	const otherFirstTask, batchCount = 1_000_000, 4
	dir := t.TempDir()
	writer := startProcess(t, dir, "write", otherFirstTask)
	done := writer.readProgress()
	reader := startProcess(t, dir, "read", otherFirstTask)
	reader.readProgress()
	for i := range batchCount {
		storeTasks(t, dir, i*batchSize, (i+1)*batchSize)
		done = writer.readProgress()
	}
	reader.kill(0)
	assertTasksCached(t, dir, otherFirstTask, writer.kill(done))
	assertTasksCached(t, dir, 0, batchCount*batchSize)
}

// The test mounts a small tmpfs in a private mount namespace.
func TestFullDiskIsAClearError(t *testing.T) {
	newTmpfsCommand := func(size, dir, script string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c",
			`mount -t tmpfs -o size=$1 tmpfs "$2" && `+script, "sh", size, dir, os.Args[0])
	}
	if err := newTmpfsCommand("1m", t.TempDir(), "true").Run(); err != nil {
		t.Skipf("cannot mount a disk: %v", err)
	}
	for _, size := range []string{"4k", "100k", "600k"} {
		dir := t.TempDir()
		cmd := newTmpfsCommand(size, dir, `{ "$3" "$2"; cp -R "$2" "$2/../copy"; }`)
		cmd.Env = append(os.Environ(), roleVariable+"=write 0")
		var message strings.Builder
		cmd.Stderr = &message
		out, err := cmd.Output()
		if err != nil || !strings.Contains(message.String(), "is full: free some space") {
			t.Fatalf("on %s: %v\n%s", size, err, &message)
		}
		saved := filepath.Join(dir, "..", "copy")
		assertTasksCached(t, saved, 0, batchSize*strings.Count(string(out), "\n"))
		requireNoError(t, os.RemoveAll(saved))
	}
}
